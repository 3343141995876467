#include "cuda/method.cuh"
#include "methods/gradient.hpp"
#include "operators/sparse.hpp"

namespace stiction::kernels::cuda {

template <class T>
using SparseGradient = MethodSolver<math::Gradient<math::SparseOperator<T>>>;

STICTION_PROVIDE(SparseSolver, gradient, SparseGradient)

}  // namespace stiction::kernels::cuda
