#pragma once

#include <type_traits>

#include "spaces/body_space.hpp"
#include "spaces/contact_space.hpp"

namespace stiction::kernels::math {

/// The space in which an operator's islands are factorised.
template <class Operator>
using SpaceOf =
    std::conditional_t<std::is_same_v<Operator, BodyOperator<typename Operator::Scalar>>, BodySpace,
                       ContactSpace>;

}  // namespace stiction::kernels::math
