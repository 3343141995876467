#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "stiction/lcp/io.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::cli {

/// How a file's W is held while it is solved.
enum class Form : std::uint8_t { automatic, dense, sparse, matrix_free };

inline constexpr std::array kFormNames{"auto", "dense", "sparse", "matrix-free"};

using stiction::to_string;
std::string_view to_string(Form form);

/// For one of kFormNames.
Form form_named(std::string_view name);

/// Whether the options ask for what only a solve with a matrix has: a GPU, a named schedule, or a
/// method that factorises.
bool asks_for_matrix(const Device& device, const Settings& settings);

/// Resolves `automatic`.
Form choose_form(const io::ContactFile& file, Form asked, const Device& device,
                 const Settings& settings);

}  // namespace stiction::cli
