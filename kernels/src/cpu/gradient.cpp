#include "methods/gradient.hpp"

#include "cpu/dense/product.hpp"
#include "cpu/method.hpp"
#include "operators/bodies.hpp"
#include "operators/dense.hpp"
#include "operators/sparse.hpp"

namespace stiction::kernels::cpu {

template <class T>
using DenseGradient = MethodSolver<math::Gradient<math::DenseOperator<T>>>;
template <class T>
using SparseGradient = MethodSolver<math::Gradient<math::SparseOperator<T>>>;
template <class T>
using BodyGradient = MethodSolver<math::Gradient<math::BodyOperator<T>>>;

STICTION_PROVIDE(DenseSolver, gradient, DenseGradient)
STICTION_PROVIDE(SparseSolver, gradient, SparseGradient)
STICTION_PROVIDE(BodySolver, gradient, BodyGradient)

}  // namespace stiction::kernels::cpu
