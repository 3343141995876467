#pragma once

// The reader of each format of problem, and the test by which read_problem() chooses it.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "io/scanner.hpp"
#include "io/stored_problem.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::io {

/// These are values of an FCLIB matrix's `nz`. From 0 on, it counts triplets.
inline constexpr std::int32_t kCompressedColumns = -1;
inline constexpr std::int32_t kCompressedRows = -2;

/// Whether `path` is a regular file with HDF5's signature. It takes nothing from a pipe.
bool is_hdf5(const std::filesystem::path& path);

StoredProblem read_fclib(const std::filesystem::path& path);

/// Reads the text form of an LCP that Siconos writes, with a dense or a block matrix.
StoredProblem read_siconos_lcp(Scanner& text);

/// Whether the next word is the Matrix Market banner.
bool at_matrix_market(const Scanner& text);

/// Reads a real matrix from its banner to the end of the file. A symmetric one gets both triangles.
SparseMatrix read_matrix_market(Scanner& text, std::int64_t longest_side = kMaxDimension);

/// The public read_vector, with the caller's limit on gzip files.
std::vector<double> read_vector(const std::filesystem::path& path, std::size_t size,
                                std::size_t max_unpacked_bytes);

/// Whether a text begins as MPS does, or else has the name of an MPS or QPS file and begins as no
/// other format does.
bool is_mps(const std::filesystem::path& path, std::string_view text);

/// The program keeps `path` for its later errors.
std::shared_ptr<const StoredProgram> read_mps(const std::filesystem::path& path,
                                              std::string_view text, const ReadOptions& options);

}  // namespace stiction::io
