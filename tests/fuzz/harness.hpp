#pragma once

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::fuzz {

/// Lets gzip files expand a little, and keeps each run short.
inline constexpr std::size_t kMaxUnpackedBytes = std::size_t{1} << 16;

/// A name in a directory that lasts as long as the process.
std::filesystem::path scratch_path(std::string_view name);

std::filesystem::path scratch_file(std::string_view name, std::string_view contents);

/// Throws std::logic_error unless the promise holds.
void require(bool holds, std::string_view promise);

template <class T>
void require_finite(std::span<const T> values) {
  for (const T value : values) require(std::isfinite(value), "every value is finite");
}

/// Messages go to a terminal, so a file must not be able to flood or control it.
void require_printable(std::span<const std::string> messages);

/// Also requires that the error names its file.
void require_well_formed(const InputError& error);

/// What `read` returns, or nothing if it refuses its input as it should.
template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const InputError& error) {
    require_well_formed(error);
    return std::nullopt;
  }
}

template <class T>
std::span<const T> span_of(VectorView<const T> view) {
  return {view.data(), view.size()};
}

}  // namespace stiction::fuzz
