#pragma once

// What the shared code calls in each back end. Without CUDA, cuda/absent.cpp stands in.

#include <cstddef>
#include <memory>
#include <string>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/assignment.hpp"
#include "stiction/kernels/internal/body_form.hpp"
#include "stiction/kernels/internal/contact_matching.hpp"
#include "stiction/kernels/internal/dense.hpp"
#include "stiction/kernels/internal/dense_batch.hpp"
#include "stiction/kernels/internal/gradient.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"
#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/kernels/internal/transfer.hpp"

namespace stiction::kernels {

namespace cpu {

int core_count();
std::string name();
void* allocate(std::size_t bytes);
void release(void* data) noexcept;

template <class T>
std::unique_ptr<Assigner<T>> make_assigner(const Device& device);

template <class T>
std::unique_ptr<FrameMatcher<T>> make_frame_matcher(const Device& device);

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device);

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& device);

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& device);

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device);

template <class T>
std::unique_ptr<PdhgEngine> make_pdhg_engine(const Device& device,
                                             const std::shared_ptr<PackedProgram>& memory);

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& device,
                                                       GradientProblem problem);

}  // namespace cpu

namespace cuda {

/// The number of cards. If that is 0, `why_none` gets the reason.
int device_count(const char*& why_none) noexcept;
/// Tries whether this build can run on a card. Returns why not, or nothing.
std::string probe(const Device& device);
std::string name(const Device& device);
void synchronize(const Device& device);
void* allocate(const Device& device, std::size_t bytes);
void release(const Device& device, void* data) noexcept;
void enqueue_copy(const Device& device, const void* from, void* to, const Lines& shape);
void enqueue_fill(const Device& device, void* data, int byte, std::size_t bytes);

template <class T>
std::unique_ptr<Assigner<T>> make_assigner(const Device& device);

template <class T>
std::unique_ptr<FrameMatcher<T>> make_frame_matcher(const Device& device);

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device);

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& device);

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& device);

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device);

template <class T>
std::unique_ptr<PdhgEngine> make_pdhg_engine(const Device& device,
                                             const std::shared_ptr<PackedProgram>& memory);

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& device,
                                                       const GradientProblem& problem);

}  // namespace cuda

}  // namespace stiction::kernels
