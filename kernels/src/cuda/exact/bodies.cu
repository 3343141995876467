#include "cuda/exact/queued_islands.cuh"

namespace stiction::kernels::cuda {

template <class T>
using BodiesByBlocks = IslandsByBlocks<math::BodyOperator<T>>;

STICTION_PROVIDE(BodyIslands, automatic, BodiesByBlocks)

}  // namespace stiction::kernels::cuda
