#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace stiction::io {

/// The text of a file or pipe, plain or gzip, with "\n" line ends and no byte order mark. UTF-16
/// becomes UTF-8. Refuses binary data.
std::string load_text(const std::filesystem::path& path, std::size_t max_unpacked_bytes);

}  // namespace stiction::io
