// Hands each kind of work to its device's back end.

#include <utility>

#include "backends.hpp"
#include "pdhg/packed_program.hpp"

namespace stiction::kernels {

template <class T>
std::unique_ptr<Assigner<T>> make_assigner(const Device& device) {
  return device.backend() == Backend::cuda ? cuda::make_assigner<T>(device)
                                           : cpu::make_assigner<T>(device);
}

template std::unique_ptr<Assigner<float>> make_assigner(const Device&);
template std::unique_ptr<Assigner<double>> make_assigner(const Device&);

template <class T>
std::unique_ptr<FrameMatcher<T>> make_frame_matcher(const Device& device) {
  return device.backend() == Backend::cuda ? cuda::make_frame_matcher<T>(device)
                                           : cpu::make_frame_matcher<T>(device);
}

template std::unique_ptr<FrameMatcher<float>> make_frame_matcher(const Device&);
template std::unique_ptr<FrameMatcher<double>> make_frame_matcher(const Device&);

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device) {
  return device.backend() == Backend::cuda ? cuda::make_dense_sweeper<T>(device)
                                           : cpu::make_dense_sweeper<T>(device);
}

template std::unique_ptr<DenseSweeper<float>> make_dense_sweeper(const Device&);
template std::unique_ptr<DenseSweeper<double>> make_dense_sweeper(const Device&);

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& device) {
  return device.backend() == Backend::cuda ? cuda::make_dense_batch_sweeper<T>(device)
                                           : cpu::make_dense_batch_sweeper<T>(device);
}

template std::unique_ptr<DenseBatchSweeper<float>> make_dense_batch_sweeper(const Device&);
template std::unique_ptr<DenseBatchSweeper<double>> make_dense_batch_sweeper(const Device&);

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& device) {
  return device.backend() == Backend::cuda ? cuda::make_sparse_sweeper<T>(device)
                                           : cpu::make_sparse_sweeper<T>(device);
}

template std::unique_ptr<SparseSweeper<float>> make_sparse_sweeper(const Device&);
template std::unique_ptr<SparseSweeper<double>> make_sparse_sweeper(const Device&);

template <class T>
std::unique_ptr<PdhgEngine> make_pdhg_engine(const Device& device,
                                             std::shared_ptr<PackedProgram>& memory) {
  if (!memory) memory = std::make_shared<PackedProgram>(device);
  return device.backend() == Backend::cuda ? cuda::make_pdhg_engine<T>(device, memory)
                                           : cpu::make_pdhg_engine<T>(device, memory);
}

template std::unique_ptr<PdhgEngine> make_pdhg_engine<float>(const Device&,
                                                             std::shared_ptr<PackedProgram>&);
template std::unique_ptr<PdhgEngine> make_pdhg_engine<double>(const Device&,
                                                              std::shared_ptr<PackedProgram>&);

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device) {
  return device.backend() == Backend::cuda ? cuda::make_body_sweeper<T>(device)
                                           : cpu::make_body_sweeper<T>(device);
}

template std::unique_ptr<BodySweeper<float>> make_body_sweeper(const Device&);
template std::unique_ptr<BodySweeper<double>> make_body_sweeper(const Device&);

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& device,
                                                       GradientProblem problem) {
  return device.backend() == Backend::cuda ? cuda::make_gradient_sweeper(device, problem)
                                           : cpu::make_gradient_sweeper(device, std::move(problem));
}

}  // namespace stiction::kernels
