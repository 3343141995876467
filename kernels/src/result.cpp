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

constexpr auto kMethodNames = std::to_array<std::string_view>(
    {"auto", "pgs", "admm", "newton", "lemke", "gradient", "interior-point", "pdhg", "hungarian"});

template <class Enum, class Names>
std::optional<Enum> named(const Names& names, std::string_view name) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view to_string(Status status) {
  return kStatusNames.at(static_cast<std::size_t>(status));
}

std::string_view to_string(Variant variant) {
  return kVariantNames.at(static_cast<std::size_t>(variant));
}

std::string_view to_string(Method method) {
  return kMethodNames.at(static_cast<std::size_t>(method));
}

std::optional<Variant> variant_named(std::string_view name) {
  return named<Variant>(kVariantNames, name);
}

std::optional<Method> method_named(std::string_view name) {
  return named<Method>(kMethodNames, name);
}

}  // namespace stiction
