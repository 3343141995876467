#include <zlib.h>

#include <optional>
#include <string>

#include "fuzz/harness.hpp"
#include "fuzz/targets.hpp"
#include "io/refuse.hpp"
#include "io/text_file.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::fuzz {
namespace {

std::optional<std::string> text_of(const std::filesystem::path& path) {
  return unless_refused([&] {
    return io::naming_file(path, [&] { return io::load_text(path, kMaxUnpackedBytes); });
  });
}

/// In two members, as `cat a.gz b.gz` makes.
std::filesystem::path packed_in_halves(std::string_view bytes) {
  std::filesystem::path path = scratch_file("text.gz", "");
  gzFile file = gzopen(path.c_str(), "ab1");
  for (const auto half : {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
    gzfwrite(half.data(), 1, half.size(), file);
    gzflush(file, Z_FINISH);
  }
  require(gzclose(file) == Z_OK, "a file can be written");
  return path;
}

}  // namespace

bool text(std::string_view input) {
  const std::filesystem::path path = scratch_file("text", input);
  const std::optional<std::string> read = text_of(path);
  if (!input.starts_with("\x1F\x8B") && input.size() <= kMaxUnpackedBytes) {
    require(text_of(packed_in_halves(input)) == read, "gzip changes nothing");
  }
  if (!read) return false;
  require(read->find_first_of(std::string_view("\r\0", 2)) == std::string::npos,
          "text has neither a carriage return nor a zero byte");

  constexpr std::size_t kLength = 3;
  const auto vector = unless_refused([&] { return io::read_vector(path, kLength); });
  if (!vector) return false;
  require(vector->size() == kLength, "a vector has the length that was asked for");
  require_finite<double>(*vector);
  return true;
}

}  // namespace stiction::fuzz
