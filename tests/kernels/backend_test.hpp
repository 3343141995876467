#pragma once

#include <gtest/gtest.h>

#include <string>

#include "stiction/kernels/device.hpp"

namespace stiction::testing {

/// A test that runs once on each back end. That of the GPU skips where there is none.
class BackendTest : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (on_gpu() && Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  }

  static bool on_gpu() { return GetParam() == Backend::cuda; }
  static Device device() { return on_gpu() ? Device::cuda() : Device::cpu(); }
};

inline auto every_backend() { return ::testing::Values(Backend::cpu, Backend::cuda); }

inline std::string backend_label(const ::testing::TestParamInfo<Backend>& info) {
  return std::string(to_string(info.param));
}

}  // namespace stiction::testing
