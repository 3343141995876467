#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "contact/host_operator.hpp"
#include "contact/methods/system.hpp"
#include "graph/block_pattern.hpp"

namespace stiction::methods {

/// Makes a System of some whole islands of an operator.
template <class Operator>
class SystemAssembler {
  using T = typename Operator::Scalar;
  using Block = kernels::math::Block;

 public:
  /// The constraints ascend.
  SystemAssembler(const HostOperator<Operator>& host, std::span<const int> constraints)
      : host_(&host), constraints_(constraints) {
    for (const int constraint : constraints) {
      first_rows_.push_back(std::exchange(rows_, rows_ + layout_.width_of(constraint)));
    }
  }

  /// At least as many as its W has nonzeros.
  [[nodiscard]] double most_entries() const {
    double entries = 0;
    for (const int constraint : constraints_) entries += host_->op.most_entries(constraint);
    return entries;
  }

  [[nodiscard]] System assemble() {
    System system;
    for (const int constraint : constraints_) add_law(system, host_->law(constraint));
    linear::ColumnBuilder builder(system.w, rows_);
    for (const int constraint : constraints_) add_lines(builder, constraint);
    if (host_->op.has_row_lines()) system.w = system.w.transposed();
    return system;
  }

 private:
  [[nodiscard]] int place_of(int constraint) const {
    const auto count = static_cast<int>(constraints_.size());
    const bool all = count == host_->op.constraints();
    return first_rows_[all ? constraint
                           : kernels::math::index_in(constraints_.data(), count, constraint)];
  }

  void add_law(System& system, kernels::math::ConstraintLaw law) {
    const int first = system.rows();
    for (int k = 0; k < (law.is_contact ? 3 : 1); ++k) {
      system.q.push_back(law.q[k]);
      is_noise_.push_back(law.diagonal[k] > 0 &&
                          law.diagonal[k] <= kernels::kZeroDiagonal<T> * largest_diagonal());
    }
    if (law.is_contact) {
      system.mu.push_back(law.mu);
    } else {
      if (law.bounds.scaled_by >= 0) {
        law.bounds.scaled_by = place_of(layout_.constraint_of(law.bounds.scaled_by));
      }
      system.bounds.push_back(law.bounds);
    }
    if (law.has_no_drive(is_noise_[first])) system.q[first] = 0;
  }

  void add_lines(linear::ColumnBuilder& builder, int constraint) {
    const double noise = std::sqrt(kernels::kZeroDiagonal<T>) * largest_diagonal();
    blocks_.clear();
    host_->op.for_each_block(
        constraint, [this](int other, const Block& block) { blocks_.emplace_back(other, block); });
    for (int k = 0, own = place_of(constraint); k < layout_.width_of(constraint); ++k) {
      for (const auto& [other, block] : blocks_) {
        for (int j = 0, first = place_of(other); j < layout_.width_of(other); ++j) {
          const double value = block[k][j];
          const bool of_noise = is_noise_[own + k] || is_noise_[first + j];
          if (std::abs(value) > (of_noise ? noise : 0)) builder.add(first + j, value);
        }
      }
      builder.end_column();
    }
  }

  [[nodiscard]] double largest_diagonal() const { return host_->state.largest_diagonal; }

  const HostOperator<Operator>* host_;
  std::span<const int> constraints_;
  kernels::math::RowLayout layout_{host_->op.contacts()};
  int rows_ = 0;
  std::vector<int> first_rows_;
  /// Of each row: whether it is zero but for rounding.
  std::vector<bool> is_noise_;
  std::vector<std::pair<int, Block>> blocks_;
};

}  // namespace stiction::methods
