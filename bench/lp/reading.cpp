#include "bench/lp/reading.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include "bench/timing.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::bench {
namespace {

std::string as_mps(const LinearProgram<double>& program) {
  const SparseMatrixView<double>& matrix = program.matrix;
  const auto row = [](std::size_t i) { return " ROW" + std::to_string(i); };
  const auto value = [](double number) { return ' ' + std::to_string(number) + '\n'; };
  std::string text = "NAME\nROWS\n N COST\n";
  for (std::size_t i = 0; i < matrix.rows; ++i) text += " E" + row(i) + '\n';
  text += "COLUMNS\n";
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    const std::string column = " COL" + std::to_string(j);
    text += column + " COST" + value(program.cost.data()[j]);
    for (int k = matrix.starts.data()[j]; k < matrix.starts.data()[j + 1]; ++k) {
      text += column + row(matrix.indices.data()[k]) + value(matrix.values.data()[k]);
    }
  }
  text += "RHS\n";
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    text += " RHS" + row(i) + value(program.row_lower.data()[i]);
  }
  return text + "ENDATA\n";
}

class ScratchFile {
 public:
  ScratchFile() {
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path_);
    close(descriptor);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "stiction-XXXXXX";
};

}  // namespace

Row time_reading(const char* name, const LinearProgram<double>& program) {
  const ScratchFile file;
  std::string text = as_mps(program);
  const auto bytes = static_cast<double>(text.size());
  io::write_text(file.path(), [&] { return std::exchange(text, {}); });
  const double seconds =
      median_of([&] { return cpu_seconds_of([&] { io::read_program(file.path()); }); });
  return {.name = name,
          .size = static_cast<std::int64_t>(program.matrix.values.size()),
          .method = "read-mps",
          .seconds = seconds,
          .more = {{"megabytes_per_second", 1e-6 * bytes / seconds}}};
}

}  // namespace stiction::bench
