// All of the engine that is particular to CUDA.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <stiction/kernels/errors.hpp>
#include <string>

#include "broad_phase.hpp"
#include "dynamics.hpp"
#include "narrow_phase.hpp"
#include "queue.hpp"

namespace device_boxes {
namespace {

constexpr int kBlockSize = 128;

void require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The exception reports it, so the next call should not.
  throw stiction::DeviceError(std::string("CUDA could not ") + action + ": " +
                              cudaGetErrorString(status));
}

template <class Stage>
__global__ void run_stage(int count, Stage stage) {
  const unsigned i = blockIdx.x * kBlockSize + threadIdx.x;
  if (i < static_cast<unsigned>(count)) stage(static_cast<int>(i));
}

template <class Handle, cudaError_t (*destroy)(Handle*)>
struct Destroy {
  void operator()(Handle* handle) const { destroy(handle); }
};

using Stream = std::unique_ptr<CUstream_st, Destroy<CUstream_st, cudaStreamDestroy>>;
using Graph = std::unique_ptr<CUgraph_st, Destroy<CUgraph_st, cudaGraphDestroy>>;
using GraphExec = std::unique_ptr<CUgraphExec_st, Destroy<CUgraphExec_st, cudaGraphExecDestroy>>;

/// The default stream cannot be captured.
Stream make_stream(int card) {
  require(cudaSetDevice(card), "select the device");
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

GraphExec capture(cudaStream_t stream, const std::function<void()>& work) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "begin a capture");
  cudaGraph_t captured = nullptr;
  try {
    work();
  } catch (...) {
    cudaStreamEndCapture(stream, &captured);  // Otherwise the stream would stay unusable.
    const Graph discarded(captured);
    throw;
  }
  require(cudaStreamEndCapture(stream, &captured), "capture a step");
  const Graph graph(captured);
  cudaGraphExec_t executable = nullptr;
  require(cudaGraphInstantiate(&executable, graph.get()), "instantiate a graph");
  return GraphExec(executable);
}

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(int card)
      : stream_(make_stream(card)), scratch_(Device::cuda(card, stream_.get())) {}

  [[nodiscard]] Device device() const override { return scratch_.device(); }

  void inclusive_scan(Vector<std::int64_t>& numbers) override {
    with_scratch("scan", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSum(scratch, bytes, numbers.data(), numbers.data(),
                                           static_cast<int>(numbers.size()), stream_.get());
    });
  }

  void sort(const KeyedBodies& unsorted, KeyedBodies& sorted) override {
    with_scratch("sort", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(
          scratch, bytes, unsorted.keys.data(), sorted.keys.data(), unsorted.bodies.data(),
          sorted.bodies.data(), static_cast<int>(unsorted.keys.size()),
          /*begin_bit=*/0, /*end_bit=*/64, stream_.get());
    });
  }

  void run_as_graph(const std::function<void()>& work) override {
    if (!has_allocated_) {
      work();
      has_allocated_ = true;
      return;
    }
    if (!graph_) graph_ = capture(stream_.get(), work);
    require(cudaGraphLaunch(graph_.get(), stream_.get()), "launch a graph");
  }

  void forget_graph() override {
    graph_.reset();
    has_allocated_ = false;
  }

 private:
  /// Without scratch memory, a call of CUB only says how much it needs.
  template <class Call>
  void with_scratch(const char* action, Call call) {
    std::size_t bytes = 0;
    require(call(nullptr, bytes), action);
    scratch_.reset(bytes);
    require(call(scratch_.data(), bytes), action);
  }

  Stream stream_;
  Vector<std::byte> scratch_;
  GraphExec graph_;
  bool has_allocated_ = false;
};

}  // namespace

std::unique_ptr<Queue> make_cuda_queue(int card) { return std::make_unique<CudaQueue>(card); }

template <class Stage>
void launch(const Device& device, int count, const Stage& stage) {
  run_stage<<<count / kBlockSize + 1, kBlockSize, 0, device.stream()>>>(count, stage);
  require(cudaGetLastError(), "launch a stage");
}

template void launch(const Device&, int, const BoundBody&);
template void launch(const Device&, int, const CountPairs&);
template void launch(const Device&, int, const WritePairs&);
template void launch(const Device&, int, const CollidePair&);
template void launch(const Device&, int, const WriteContacts&);
template void launch(const Device&, int, const DescribeBody&);
template void launch(const Device&, int, const MoveBody&);
template void launch(const Device&, int, const ReplaceBody&);

}  // namespace device_boxes
