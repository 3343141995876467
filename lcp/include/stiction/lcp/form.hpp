#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "stiction/kernels/device.hpp"
#include "stiction/lcp/io.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::io {

/// How a file's W is held while it is solved.
enum class Form : std::uint8_t { automatic, dense, sparse, matrix_free };

/// "auto", "dense", "sparse" or "matrix-free", and back.
std::string_view to_string(Form form);
std::optional<Form> form_named(std::string_view name);

/// Whether the options ask for what only a solve with a matrix has: a GPU, or a named schedule.
bool asks_for_matrix(const Device& device, const Settings& settings);

/// The form that suits the file and the options, which is never `automatic`. docs/cli.md lists the
/// rules. Link `stiction::io`.
Form choose_form(const ContactFile& file, const Device& device, const Settings& settings);

}  // namespace stiction::io
