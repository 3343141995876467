#include "support/files.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace stiction::testing {

namespace fs = std::filesystem;

void FileTest::SetUp() {
  std::random_device random;
  fs::path name;
  while (name.empty() || !fs::create_directory(name)) {
    name = fs::temp_directory_path() / ("stiction-test-" + std::to_string(random()));
  }
  directory_ = name;
}

void FileTest::TearDown() { fs::remove_all(directory_); }

std::string FileTest::write(std::string_view name, std::string_view contents) const {
  const fs::path file = path(name);
  fs::create_directories(file.parent_path());
  fs::remove(file);  // Truncating it instead makes some file systems flush to the disk.
  std::ofstream(file, std::ios::binary) << contents;
  return file.string();
}

std::vector<std::string> FileTest::listing() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(directory_)) {
    names.push_back(entry.path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string contents_of(const fs::path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return contents.str();
}

std::string gzipped(std::string_view text) {
  constexpr int kGzipWrapper = 16;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper, MAX_MEM_LEVEL,
               Z_DEFAULT_STRATEGY);
  std::vector<Bytef> plain(text.begin(), text.end());
  std::vector<Bytef> packed(deflateBound(&stream, plain.size()));
  stream.next_in = plain.data();
  stream.avail_in = plain.size();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  deflateEnd(&stream);
  return {packed.data(), stream.next_out};
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (auto at = result.find(from); at != std::string::npos;
       at = result.find(from, at + to.size())) {
    result.replace(at, from.size(), to);
  }
  return result;
}

std::vector<fs::path> outside_files(std::string_view folder, std::string_view extension) {
  const char* root = std::getenv("STICTION_DATA_DIR");
  std::vector<fs::path> files;
  if (root == nullptr || !fs::is_directory(fs::path(root) / folder)) return files;
  for (const auto& entry : fs::directory_iterator(fs::path(root) / folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string refusal_of_file(const std::string& file, const io::ReadOptions& options) {
  return refusal_of([&] { return io::read_contact_problem(file, options).dense<double>(); });
}

void PrintTo(const Tableau& tableau, std::ostream* out) {
  using ::testing::PrintToString;
  *out << "rows " << PrintToString(tableau.rows) << ", q " << PrintToString(tableau.q) << ", mu "
       << PrintToString(tableau.mu);
}

Tableau tableau_of(const std::string& file, const io::ReadOptions& options) {
  const auto dense = io::read_contact_problem(file, options).dense<double>();
  Tableau tableau;
  std::visit(
      [&](const auto& problem) {
        const std::size_t size = problem.q.size();
        tableau.rows.resize(size);
        for (std::size_t k = 0; k < size * size; ++k) {
          tableau.rows[k % size].push_back(problem.matrix.data()[k]);
        }
        tableau.q.assign(problem.q.data(), problem.q.data() + size);
      },
      dense.view());
  if (const auto* friction = std::get_if<FrictionProblem<double>>(&dense.view())) {
    tableau.mu.assign(friction->mu.data(), friction->mu.data() + friction->mu.size());
  }
  return tableau;
}

}  // namespace stiction::testing
