#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "stiction/kernels/result.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::cli {

/// How a file's W is held while it is solved.
enum class Form : std::uint8_t { automatic, dense, sparse };

inline constexpr std::array kFormNames{"auto", "dense", "sparse"};

using stiction::to_string;
std::string_view to_string(Form form);

/// For one of kFormNames.
Form form_named(std::string_view name);

/// Resolves `automatic`.
Form choose_form(const io::ContactFile& file, Form asked, const Device& device, Variant variant);

}  // namespace stiction::cli
