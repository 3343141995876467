#pragma once

#include <memory>

#include "stiction/kernels/internal/algebra.hpp"

namespace stiction::kernels {

namespace cpu {

template <class T>
std::unique_ptr<DenseAlgebra<T>> make_dense_algebra(const Device& device, MemoryCheck check);

}  // namespace cpu

namespace cuda {

template <class T>
std::unique_ptr<DenseAlgebra<T>> make_dense_algebra(const Device& device, MemoryCheck check,
                                                    const Crossovers& crossovers);

double free_bytes(const Device& device);

}  // namespace cuda

}  // namespace stiction::kernels
