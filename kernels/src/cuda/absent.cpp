// The CUDA back end of a build without CUDA. No Device can then be a GPU.

#include "algebra_backends.hpp"
#include "backends.hpp"
#include "reduce_backend.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/current_device.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr const char* kReason = "this build has no CUDA back end";

[[noreturn]] void refuse() { throw DeviceError(kReason); }

}  // namespace

int device_count(const char*& why_none) noexcept {
  why_none = kReason;
  return 0;
}

std::string probe(const Device& /*device*/) { refuse(); }
std::string name(const Device& /*device*/) { refuse(); }
void synchronize(const Device& /*device*/) { refuse(); }
void* allocate(const Device& /*device*/, std::size_t /*bytes*/) { refuse(); }
void release(const Device& /*device*/, void* /*data*/) noexcept {}
void enqueue_copy(const Device& /*device*/, const void* /*from*/, void* /*to*/,
                  const Lines& /*shape*/) {
  refuse();
}

void enqueue_fill(const Device& /*device*/, void* /*data*/, int /*byte*/, std::size_t /*bytes*/) {
  refuse();
}

std::shared_ptr<void> make_current(const Device& /*device*/) { refuse(); }

double free_bytes(const Device& /*device*/) { refuse(); }

template <class T>
std::unique_ptr<DenseAlgebra<T>> make_dense_algebra(const Device& /*device*/, MemoryCheck /*check*/,
                                                    const Crossovers& /*crossovers*/) {
  refuse();
}

template std::unique_ptr<DenseAlgebra<float>> make_dense_algebra(const Device&, MemoryCheck,
                                                                 const Crossovers&);
template std::unique_ptr<DenseAlgebra<double>> make_dense_algebra(const Device&, MemoryCheck,
                                                                  const Crossovers&);

template <class T>
std::unique_ptr<Assigner<T>> make_assigner(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<Assigner<float>> make_assigner(const Device&);
template std::unique_ptr<Assigner<double>> make_assigner(const Device&);

template <class T>
std::unique_ptr<FrameMatcher<T>> make_frame_matcher(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<FrameMatcher<float>> make_frame_matcher(const Device&);
template std::unique_ptr<FrameMatcher<double>> make_frame_matcher(const Device&);

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<DenseSweeper<float>> make_dense_sweeper(const Device&);
template std::unique_ptr<DenseSweeper<double>> make_dense_sweeper(const Device&);

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<DenseBatchSweeper<float>> make_dense_batch_sweeper(const Device&);
template std::unique_ptr<DenseBatchSweeper<double>> make_dense_batch_sweeper(const Device&);

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<SparseSweeper<float>> make_sparse_sweeper(const Device&);
template std::unique_ptr<SparseSweeper<double>> make_sparse_sweeper(const Device&);

template <class T>
std::unique_ptr<PdhgEngine> make_pdhg_engine(const Device& /*device*/,
                                             const std::shared_ptr<PackedProgram>& /*memory*/) {
  refuse();
}

template std::unique_ptr<PdhgEngine> make_pdhg_engine<float>(const Device&,
                                                             const std::shared_ptr<PackedProgram>&);
template std::unique_ptr<PdhgEngine> make_pdhg_engine<double>(
    const Device&, const std::shared_ptr<PackedProgram>&);

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<BodySweeper<float>> make_body_sweeper(const Device&);
template std::unique_ptr<BodySweeper<double>> make_body_sweeper(const Device&);

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& /*device*/,
                                                       const GradientProblem& /*problem*/) {
  refuse();
}

template <class T>
std::unique_ptr<ReduceBackend<T>> make_reduce_backend(const Device& /*device*/) {
  refuse();
}

template std::unique_ptr<ReduceBackend<float>> make_reduce_backend(const Device&);
template std::unique_ptr<ReduceBackend<double>> make_reduce_backend(const Device&);

}  // namespace stiction::kernels::cuda
