#include "contact/host_problem.hpp"

#include <cmath>
#include <utility>

#include "contact/host_operator.hpp"

namespace stiction {
namespace {

using kernels::math::Block;
using kernels::math::ConstraintLaw;
using kernels::math::RowLayout;
using methods::System;
using methods::Values;

template <class Form>
class HostProblemOf final : public HostProblem {
  using T = typename HostOperator<Form>::Operator::Scalar;

 public:
  HostProblemOf(const Form& form, std::size_t impulse_count)
      : host_(form, impulse_count), places_(constraint_count()) {}

  [[nodiscard]] int constraint_count() const override { return host_.op.constraints(); }

  [[nodiscard]] double most_entries(Constraints some) const override {
    double entries = 0;
    for (const int constraint : some) entries += host_.op.most_entries(constraint);
    return entries;
  }

  System assemble(Constraints some) override {
    int rows = 0;
    for (const int constraint : some) {
      places_[constraint] = std::exchange(rows, rows + layout_.width_of(constraint));
    }
    System system;
    is_noise_.clear();
    for (const int constraint : some) add_law(system, host_.law(constraint));
    linear::ColumnBuilder builder(system.w, rows);
    for (const int constraint : some) add_lines(builder, constraint);
    if (host_.op.has_row_lines()) system.w = system.w.transposed();
    return system;
  }

  [[nodiscard]] Values impulses(Constraints some) const override {
    Values x;
    for_each_impulse(some, [&](const T& impulse) { x.push_back(impulse); });
    return x;
  }

  void set_impulses(Constraints some, const Values& x) override {
    auto next = x.begin();
    for_each_impulse(some, [&](T& impulse) { impulse = static_cast<T>(*next++); });
  }

  std::span<std::byte> impulse_bytes() override {
    return std::as_writable_bytes(std::span(host_.impulses));
  }

 private:
  template <class Visit>
  void for_each_impulse(Constraints some, const Visit& visit) const {
    for (const int constraint : some) {
      for (int k = 0; k < layout_.width_of(constraint); ++k) {
        visit(host_.op.impulse(layout_.first_row_of(constraint) + k));
      }
    }
  }

  void add_law(System& system, ConstraintLaw law) {
    const int first = system.rows();
    for (int k = 0; k < (law.is_contact ? 3 : 1); ++k) {
      system.q.push_back(law.q[k]);
      is_noise_.push_back(law.diagonal[k] > 0 &&
                          law.diagonal[k] <= kernels::kZeroDiagonal<T> * host_.largest_diagonal());
    }
    system.rounding.push_back(law.rounding);
    if (law.is_contact) {
      system.mu.push_back(law.mu);
      law.bounds = {0, HUGE_VAL};
    } else {
      if (law.bounds.scaled_by >= 0) {
        law.bounds.scaled_by = places_[layout_.constraint_of(law.bounds.scaled_by)];
      }
      system.bounds.push_back(law.bounds);
    }
    // The q of a row that counts as zero must not drive its impulse on without bound.
    const bool unbounded = std::isinf(law.q[0] > 0 ? law.bounds.lower : law.bounds.upper);
    if (law.void_drive || (is_noise_[first] && unbounded)) system.q[first] = 0;
  }

  void add_lines(linear::ColumnBuilder& builder, int constraint) {
    const double noise = std::sqrt(kernels::kZeroDiagonal<T>) * host_.largest_diagonal();
    blocks_.clear();
    host_.op.for_each_block(
        constraint, [this](int other, const Block& block) { blocks_.emplace_back(other, block); });
    for (int k = 0; k < layout_.width_of(constraint); ++k) {
      for (const auto& [other, block] : blocks_) {
        for (int j = 0; j < layout_.width_of(other); ++j) {
          const double value = block[k][j];
          if (value == 0) continue;
          const bool dropped = std::abs(value) <= noise && (is_noise_[places_[constraint] + k] ||
                                                            is_noise_[places_[other] + j]);
          if (!dropped) builder.add(places_[other] + j, value);
        }
      }
      builder.end_column();
    }
  }

  HostOperator<Form> host_;
  RowLayout layout_{host_.op.contacts()};
  /// Of each constraint: its first row in the system that is being assembled.
  std::vector<int> places_;
  /// Of each of that system's rows: whether it is zero but for rounding.
  std::vector<bool> is_noise_;
  std::vector<std::pair<int, Block>> blocks_;
};

}  // namespace

template <class Form>
std::unique_ptr<HostProblem> make_host_problem(const Form& form, std::size_t impulse_count) {
  return std::make_unique<HostProblemOf<Form>>(form, impulse_count);
}

template std::unique_ptr<HostProblem> make_host_problem(const kernels::DenseProblem<float>&,
                                                        std::size_t);
template std::unique_ptr<HostProblem> make_host_problem(const kernels::DenseProblem<double>&,
                                                        std::size_t);
template std::unique_ptr<HostProblem> make_host_problem(const kernels::SparseProblem<float>&,
                                                        std::size_t);
template std::unique_ptr<HostProblem> make_host_problem(const kernels::SparseProblem<double>&,
                                                        std::size_t);
template std::unique_ptr<HostProblem> make_host_problem(const kernels::BodyForm<float>&,
                                                        std::size_t);
template std::unique_ptr<HostProblem> make_host_problem(const kernels::BodyForm<double>&,
                                                        std::size_t);

}  // namespace stiction
