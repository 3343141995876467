#include "cuda/method.cuh"
#include "methods/gradient.hpp"
#include "operators/bodies.hpp"

namespace stiction::kernels::cuda {

template <class T>
using BodyGradient = MethodSolver<math::Gradient<math::BodyOperator<T>>>;

STICTION_PROVIDE(BodySolver, gradient, BodyGradient)

}  // namespace stiction::kernels::cuda
