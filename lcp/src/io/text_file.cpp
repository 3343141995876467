#include "io/text_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <locale>
#include <memory>
#include <string_view>
#include <system_error>

#include "available_memory.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {
namespace {

constexpr unsigned kChunkBytes = 1U << 16U;

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kUtf16LittleMark = "\xFF\xFE";
constexpr std::string_view kUtf16BigMark = "\xFE\xFF";
constexpr std::string_view kHdf5Signature = "\x89HDF\r\n";

bool is_utf16(std::string_view text) {
  return text.starts_with(kUtf16LittleMark) || text.starts_with(kUtf16BigMark);
}

void require_no_zeros(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    refuse("holds binary data in no format that stiction reads");
  }
}

/// Checks each piece as it comes, so that little of a foreign file is read.
void require_text(std::string_view start, std::string_view piece) {
  if (start.starts_with(kHdf5Signature)) {
    refuse("holds HDF5 data, which is read only as a problem, from a whole file without gzip");
  }
  if (!is_utf16(start)) require_no_zeros(piece);
}

void require_intact(gzFile file) {
  const int system_code = errno;
  int code = Z_OK;
  gzerror(file, &code);
  if (code == Z_ERRNO) refuse("cannot be read: {}", std::generic_category().message(system_code));
  if (code == Z_BUF_ERROR) refuse("is truncated: its gzip stream ends too early");
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  if (code != Z_OK) refuse("is damaged: its gzip stream does not decode");
}

/// A text is about as long as its file, or longer. Pipes have no size.
std::size_t expected_bytes(const std::filesystem::path& path) {
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  return failure ? 0 : size;
}

gzFile open_with_zlib(const std::filesystem::path& path) {
#ifdef _WIN32
  return gzopen_w(path.c_str(), "rb");
#else
  return gzopen(path.c_str(), "rbe");
#endif
}

/// zlib passes a file that is not gzip through unchanged.
std::string read_unpacked(const std::filesystem::path& path, std::size_t max_unpacked_bytes) {
  // Windows would call this a lack of permission.
  if (std::error_code absent; std::filesystem::is_directory(path, absent)) {
    refuse("cannot be read: {}", std::generic_category().message(EISDIR));
  }
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(open_with_zlib(path), gzclose);
  if (!file) refuse("cannot be opened: {}", std::generic_category().message(errno));

  std::string text;
  std::string chunk(kChunkBytes, '\0');
  for (int count = 0; (count = gzread(file.get(), chunk.data(), kChunkBytes)) > 0;) {
    // From zlib 1.3.2 on, the next read forgets that the stream ended too early.
    require_intact(file.get());
    const std::string_view bytes(chunk.data(), static_cast<std::size_t>(count));
    require_text(text.empty() ? bytes : text, bytes);
    const std::size_t size = text.size() + bytes.size();
    if (size > max_unpacked_bytes && gzdirect(file.get()) == 0) {
      refuse("expands to more than {}, the limit for gzip files; unpack it first",
             format_bytes(static_cast<double>(max_unpacked_bytes)));
    }
    if (size > text.capacity()) {
      const std::size_t room = std::max({size, 2 * text.capacity(), expected_bytes(path)});
      require_memory(static_cast<double>(room), "the text");
      text.reserve(room);
    }
    text += bytes;
  }
  require_intact(file.get());
  return text;
}

std::u16string units_of(std::string_view wide) {
  if (wide.size() % 2 != 0) refuse("is truncated: its UTF-16 text ends within a character");
  const std::size_t low = wide.starts_with(kUtf16LittleMark) ? 0 : 1;
  const auto byte = [wide](std::size_t at) { return static_cast<unsigned char>(wide[at]); };
  std::u16string units(wide.size() / 2, 0);
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    units[unit] = static_cast<char16_t>(byte(2 * unit + low) + 256 * byte(2 * unit + 1 - low));
  }
  return units;
}

/// Windows PowerShell saves text as UTF-16.
std::string narrow_utf16(std::string_view wide) {
  constexpr std::size_t kMostBytesOfUnit = 3;
  require_memory((1 + kMostBytesOfUnit / 2.0) * static_cast<double>(wide.size()), "the text");
  const std::u16string units = units_of(wide);
  std::string text(kMostBytesOfUnit * units.size(), '\0');

  using Converter = std::codecvt<char16_t, char8_t, std::mbstate_t>;
  std::mbstate_t state{};
  auto* const start = reinterpret_cast<char8_t*>(text.data());
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::use_facet<Converter>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, start, start + text.size(),
           written);
  if (read != units.data() + units.size()) {
    refuse("is damaged: byte {} begins no UTF-16 character", 2 * (read - units.data()));
  }
  text.resize(static_cast<std::size_t>(written - start));
  require_no_zeros(text);
  return text;
}

void unify_line_ends(std::string& text) {
  if (text.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  bool after_return = false;
  for (const char c : text) {
    if (c != '\n' || !after_return) text[kept++] = c == '\r' ? '\n' : c;
    after_return = c == '\r';
  }
  text.resize(kept);
}

}  // namespace

std::string load_text(const std::filesystem::path& path, std::size_t max_unpacked_bytes) {
  std::string text = read_unpacked(path, max_unpacked_bytes);
  if (is_utf16(text)) text = narrow_utf16(text);
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  unify_line_ends(text);
  return text;
}

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  const std::filesystem::path plain =
      is_keyword(text_of(path.extension()), ".gz") ? path.stem() : path;
  return is_keyword(text_of(plain.extension()), extension);
}

}  // namespace stiction::io
