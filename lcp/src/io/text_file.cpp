#include "io/text_file.hpp"

#include <zlib.h>

#include <cerrno>
#include <memory>
#include <string_view>
#include <system_error>

#include "available_memory.hpp"
#include "io/refuse.hpp"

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

void require_text(std::string_view start) {
  if (start.starts_with(kHdf5Signature)) {
    refuse("holds HDF5 data, which is read only as a problem, from a whole file without gzip");
  }
  if (!is_utf16(start) && start.find('\0') != std::string_view::npos) {
    refuse("holds binary data in no format that stiction reads");
  }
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

/// A text is at least as long as its file. Pipes have no size.
std::size_t expected_bytes(const std::filesystem::path& path) {
  constexpr std::uintmax_t kMostReserved = 1U << 28U;
  std::error_code failure;
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  return failure || size > kMostReserved ? 0 : size;
}

/// zlib passes a file that is not gzip through unchanged.
std::string read_unpacked(const std::filesystem::path& path, std::size_t max_unpacked_bytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) refuse("cannot be opened: {}", std::generic_category().message(errno));

  std::string text;
  text.reserve(expected_bytes(path));
  std::string chunk(kChunkBytes, '\0');
  for (int count = 0; (count = gzread(file.get(), chunk.data(), kChunkBytes)) > 0;) {
    const std::string_view bytes(chunk.data(), static_cast<std::size_t>(count));
    if (text.empty()) require_text(bytes);
    const std::size_t size = text.size() + bytes.size();
    if (size > max_unpacked_bytes && gzdirect(file.get()) == 0) {
      refuse("expands to more than {}, the limit for gzip files; unpack it first",
             format_bytes(static_cast<double>(max_unpacked_bytes)));
    }
    if (size > text.capacity()) require_memory(2 * static_cast<double>(size), "the text");
    text += bytes;
  }
  require_intact(file.get());
  return text;
}

/// Windows PowerShell saves text as UTF-16. Each unit becomes UTF-8, so that names stay distinct.
std::string narrow_utf16(std::string_view wide) {
  const std::size_t low = wide.starts_with(kUtf16LittleMark) ? 0 : 1;
  std::string text;
  for (std::size_t unit = 2; unit + 1 < wide.size(); unit += 2) {
    const unsigned code = static_cast<unsigned char>(wide[unit + low]) +
                          256U * static_cast<unsigned char>(wide[unit + 1 - low]);
    if (code >= 0x800) text += static_cast<char>(0xE0U | code >> 12U);
    if (code >= 0x80) {
      text += static_cast<char>((code < 0x800 ? 0xC0U : 0x80U) | (code >> 6U & 0x3FU));
    }
    text += static_cast<char>(code < 0x80 ? code : 0x80U | (code & 0x3FU));
  }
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

}  // namespace stiction::io
