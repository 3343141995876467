#pragma once

#include <vector>

#include "exec/thread_team.hpp"
#include "operators/bodies.hpp"
#include "operators/dense.hpp"
#include "operators/sparse.hpp"

namespace stiction {

template <class T>
kernels::math::DenseOperator<T> operator_type(const kernels::DenseProblem<T>&);
template <class T>
kernels::math::SparseOperator<T> operator_type(const kernels::SparseProblem<T>&);
template <class T>
kernels::math::BodyOperator<T> operator_type(const kernels::BodyForm<T>&);

/// The operator of a valid form's first world, in host memory and ready for its laws and blocks.
template <class Form>
class HostOperator {
 public:
  using Operator = decltype(operator_type(Form{}));

  /// It has `impulse_count` impulses of its own, in the caller's layout, which start as zeros.
  HostOperator(Form form, std::size_t impulse_count) : impulses(impulse_count) {
    form.impulses = impulses.data();
    op = Operator::allocate(arena_, form).world(0).op;
    const kernels::cpu::ThreadTeam team;
    const kernels::math::Validation found = op.validate(team);
    state_.largest_diagonal = found.largest_diagonal;
    state_.largest_need = found.largest_need;
    op.prepare(team);
  }
  HostOperator(const HostOperator&) = delete;
  HostOperator& operator=(const HostOperator&) = delete;
  ~HostOperator() = default;

  [[nodiscard]] kernels::math::ConstraintLaw law(int constraint) const {
    return op.law(constraint, state_);
  }
  [[nodiscard]] double largest_diagonal() const { return state_.largest_diagonal; }

  std::vector<typename Operator::Scalar> impulses;
  Operator op;

 private:
  kernels::Arena arena_{Device::cpu(1)};
  kernels::SolveState state_;
};

}  // namespace stiction
