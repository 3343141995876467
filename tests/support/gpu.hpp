#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include "stiction/kernels/device.hpp"

namespace stiction::testing {

/// A test with a stream of its own. It skips where there is no GPU.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }

  void TearDown() override {
    if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  [[nodiscard]] Device device() const { return Device::cuda(0, stream_); }

  /// Records what `work` queues. Capture fails if it allocates or waits.
  template <class Work>
  void capture(Work work) {
    ASSERT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    work();
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&graph_, graph), cudaSuccess);
    cudaGraphDestroy(graph);
  }

  void replay() { ASSERT_EQ(cudaGraphLaunch(graph_, stream_), cudaSuccess); }

 private:
  cudaStream_t stream_ = nullptr;
  cudaGraphExec_t graph_ = nullptr;
};

}  // namespace stiction::testing
