// The memory that dense algebra takes on each back end.

#include <cmath>

#include "stiction/kernels/internal/algebra.hpp"

#include "backends.hpp"
#include "cpu/algebra/tiles.hpp"
#include "cuda/algebra/launches.hpp"

namespace stiction::kernels {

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
