#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace stiction::io {

/// The public read_vector, with the caller's limit on gzip files.
std::vector<double> read_vector(const std::filesystem::path& path, std::size_t size,
                                std::size_t max_unpacked_bytes);

}  // namespace stiction::io
