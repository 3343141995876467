#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace stiction::io {

/// The text of a file or pipe, plain or gzip, with "\n" line ends and no byte order mark. UTF-16
/// becomes UTF-8. Refuses binary data.
std::string load_text(const std::filesystem::path& path, std::size_t max_unpacked_bytes);

/// Whether the name ends so, in any case, before any ".gz".
bool has_extension(const std::filesystem::path& path, std::string_view extension);

}  // namespace stiction::io
