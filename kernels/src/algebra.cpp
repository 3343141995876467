// Hands dense algebra to its device's back end.

#include <cmath>

#include "algebra_backends.hpp"
#include "cpu/algebra/tiles.hpp"
#include "cuda/algebra/launches.hpp"

namespace stiction::kernels {

template <class T>
std::unique_ptr<DenseAlgebra<T>> make_dense_algebra(const Device& device, MemoryCheck check,
                                                    const Crossovers& crossovers) {
  return device.backend() == Backend::cuda ? cuda::make_dense_algebra<T>(device, check, crossovers)
                                           : cpu::make_dense_algebra<T>(device, check);
}

template std::unique_ptr<DenseAlgebra<float>> make_dense_algebra(const Device&, MemoryCheck,
                                                                 const Crossovers&);
template std::unique_ptr<DenseAlgebra<double>> make_dense_algebra(const Device&, MemoryCheck,
                                                                  const Crossovers&);

template <class T>
double factor_bytes(double rows, Backend backend) {
  if (backend == Backend::cpu) {
    // The tiles of the lower triangle, and one vector.
    const double padded = std::ceil(rows / cpu::kTile<T>) * cpu::kTile<T>;
    return sizeof(T) * (padded * (padded + cpu::kTile<T>) / 2 + padded);
  }
  // A square with one more column of tiles, and the signals.
  const double tiles = std::ceil(rows / cuda::kTileSize);
  return sizeof(T) * cuda::kTileSize * cuda::kTileSize * tiles * (tiles + 1) +
         sizeof(std::uint64_t) * cuda::Dataflow<T>::kSignalWords * tiles;
}

template double factor_bytes<float>(double, Backend);
template double factor_bytes<double>(double, Backend);

double free_gpu_bytes(const Device& device) { return cuda::free_bytes(device); }

}  // namespace stiction::kernels
