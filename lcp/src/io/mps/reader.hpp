#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "stiction/lcp/program_file.hpp"

namespace stiction::io {

/// Whether a text begins as MPS does, or else has the name of an MPS or QPS file and begins as no
/// other format does.
bool is_mps(const std::filesystem::path& path, std::string_view text);

/// `path` names the text in errors.
std::shared_ptr<const StoredProgram> read_mps(const std::filesystem::path& path,
                                              std::string_view text, const ReadOptions& options);

}  // namespace stiction::io
