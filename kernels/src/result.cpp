#include "stiction/kernels/result.hpp"

#include <algorithm>
#include <array>

namespace stiction {
namespace {

constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"solved", "infeasible", "unbounded", "unchecked", "iteration_limit", "time_limit",
     "interrupted", "stalled", "diverged", "invalid_input"});

constexpr auto kVariantNames = std::to_array<std::string_view>(
    {"auto", "reference", "simd", "per-row", "single-block", "block-dependent", "independent",
     "full-kernel", "per-colour"});

}  // namespace

std::string_view to_string(Status status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}

std::string_view to_string(Variant variant) {
  return kVariantNames.at(static_cast<std::size_t>(variant));
}

std::optional<Variant> variant_named(std::string_view name) {
  const auto* found = std::find(kVariantNames.begin(), kVariantNames.end(), name);
  if (found == kVariantNames.end()) return std::nullopt;
  return static_cast<Variant>(found - kVariantNames.begin());
}

}  // namespace stiction
