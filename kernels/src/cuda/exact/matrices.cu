#include "cuda/exact/queued_islands.cuh"
#include "operators/dense.hpp"
#include "operators/sparse.hpp"

namespace stiction::kernels::cuda {

template <class T>
using DenseByBlocks = IslandsByBlocks<math::DenseOperator<T>>;
template <class T>
using SparseByBlocks = IslandsByBlocks<math::SparseOperator<T>>;

STICTION_PROVIDE(DenseIslands, automatic, DenseByBlocks)
STICTION_PROVIDE(SparseIslands, automatic, SparseByBlocks)

}  // namespace stiction::kernels::cuda
