#pragma once

#include <filesystem>
#include <string_view>

namespace stiction::io {

/// Gives `path` these contents, or throws and leaves it as it was. A symbolic link is followed and
/// kept. A pipe, a device or an open descriptor such as /dev/stdout is written in place.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace stiction::io
