#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "stiction/lcp/contact_solver.hpp"

namespace stiction {

inline void PrintTo(Status status, std::ostream* out) { *out << to_string(status); }
inline void PrintTo(Method method, std::ostream* out) { *out << to_string(method); }
inline void PrintTo(Variant variant, std::ostream* out) { *out << to_string(variant); }

namespace testing {

inline bool needs_gpu(Variant variant) {
  return variant != Variant::reference && variant != Variant::simd;
}

/// A test that runs once for each variant. Those of the GPU skip where there is none.
class VariantTest : public ::testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (needs_gpu(GetParam()) && Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  }

  static Device device() { return needs_gpu(GetParam()) ? Device::cuda() : Device::cpu(); }

  template <class T>
  static ContactSolver<T> solver(Settings settings = {}) {
    settings.variant = GetParam();
    return ContactSolver<T>(device(), settings);
  }
};

inline auto every_variant() {
  return ::testing::Values(Variant::reference, Variant::simd, Variant::per_row,
                           Variant::single_block, Variant::block_dependent, Variant::independent,
                           Variant::full_kernel);
}

inline auto every_body_variant() {
  return ::testing::Values(Variant::reference, Variant::simd, Variant::per_colour,
                           Variant::full_kernel);
}

inline auto every_batch_variant() {
  return ::testing::Values(Variant::reference, Variant::simd, Variant::full_kernel);
}

/// GoogleTest allows no hyphen in a test's name.
inline std::string test_label(std::string_view name) {
  std::string label(name);
  std::ranges::replace(label, '-', '_');
  return label;
}

inline std::string method_label(const ::testing::TestParamInfo<Method>& info) {
  return test_label(to_string(info.param));
}

inline std::string variant_label(const ::testing::TestParamInfo<Variant>& info) {
  return test_label(to_string(info.param));
}

/// Calls `body` with a float and with a double.
template <class Body>
void in_both_precisions(Body body) {
  {
    SCOPED_TRACE("f32");
    body(float{});
  }
  SCOPED_TRACE("f64");
  body(double{});
}

}  // namespace testing
}  // namespace stiction
