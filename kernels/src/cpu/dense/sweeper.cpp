#include "cpu/dense/sweeper.hpp"

#include "backends.hpp"

namespace stiction::kernels::cpu {

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device) {
  return std::make_unique<CpuDenseSweeper<T>>(device);
}

template std::unique_ptr<DenseSweeper<float>> make_dense_sweeper(const Device&);
template std::unique_ptr<DenseSweeper<double>> make_dense_sweeper(const Device&);

}  // namespace stiction::kernels::cpu
