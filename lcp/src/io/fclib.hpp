#pragma once

#include <cstdint>
#include <filesystem>

#include "io/stored_problem.hpp"

namespace stiction::io {

/// Values of a matrix's `nz`. From 0 on, it counts triplets.
inline constexpr std::int32_t kCompressedColumns = -1;
inline constexpr std::int32_t kCompressedRows = -2;

/// Whether `path` is a regular file with HDF5's signature. It takes nothing from a pipe.
bool is_hdf5(const std::filesystem::path& path);

StoredProblem read_fclib(const std::filesystem::path& path);

}  // namespace stiction::io
