#include "cuda/method.cuh"
#include "methods/gradient.hpp"
#include "operators/dense.hpp"

namespace stiction::kernels::cuda {

template <class T>
using DenseGradient = MethodSolver<math::Gradient<math::DenseOperator<T>>>;

STICTION_PROVIDE(DenseSolver, gradient, DenseGradient)

}  // namespace stiction::kernels::cuda
