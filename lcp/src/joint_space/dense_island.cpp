#include "joint_space/dense_island.hpp"

#include <algorithm>

namespace stiction::joint_space {

namespace math = kernels::math;

void DenseIsland::gather(const Problem& problem, Whitening& whitening,
                         std::span<const int> constraints) {
  const auto size = static_cast<int>(constraints.size());
  constraints_ = constraints;
  layout_.contacts = static_cast<int>(std::ranges::lower_bound(constraints, problem.contacts()) -
                                      constraints.begin());
  rows_ = size + 2 * layout_.contacts;
  freedoms_ = 0;
  first_freedoms_.resize(problem.blocks(), -1);
  for (const int constraint : constraints) {
    for (const Whitening::Touch touch : whitening.touches(constraint)) {
      if (first_freedoms_[touch.block] >= 0) continue;
      first_freedoms_[touch.block] = freedoms_;
      freedoms_ += whitening.size_of(touch.block);
    }
  }

  const std::size_t stride = padded(freedoms_);
  assign_zeros(y_, rows_ * stride);
  assign_zeros(y_transposed_, std::size_t{1} * freedoms_ * padded(rows_));
  const Rows by_rows = y();
  const Rows by_columns = y_transposed();
  for (int index = 0; index < size; ++index) {
    for (const auto [block, place] : whitening.touches(constraints[index])) {
      const Rows own = whitening.transposed(block);
      const int first = first_freedoms_[block];
      const int freedoms = whitening.size_of(block);
      for (int k = 0; k < layout_.width_of(index); ++k) {
        const int row = layout_.first_row_of(index) + k;
        for (int j = 0; j < freedoms; ++j) {
          by_rows[row][first + j] = by_columns[first + j][row] = own[j][place + k];
        }
      }
    }
  }
  for (const int constraint : constraints) {
    for (const Whitening::Touch touch : whitening.touches(constraint)) {
      first_freedoms_[touch.block] = -1;
    }
  }

  laws_.resize(size);
  compliance_.resize(size);
  inverse_pivots_.resize(size);
  gain_.reserve(rows_);
  scratch_.resize(rows_ * stride);
  factors_.resize(2 * stride * stride);
  pivots_.resize(freedoms_);
  impulses_.resize(rows_);
  whitened_.resize(stride);
  rates_.resize(padded(rows_));
}

void DenseIsland::set_laws(const Problem& problem, std::span<const ConstraintLaw> all) {
  for (int index = 0; index < count(); ++index) {
    laws_[index] = all[constraints_[index]];
    compliance_[index] = problem.layout().read(problem.compliance.data(), constraints_[index]);
    int& anchor = laws_[index].bounds.scaled_by;
    if (anchor < 0) continue;
    anchor =
        static_cast<int>(std::ranges::lower_bound(constraints_, anchor) - constraints_.begin());
  }
}

void DenseIsland::scale(int index, double factor) {
  compliance_[index] = math::times(compliance_[index], factor * factor);
  for (int k = 0; k < layout_.width_of(index); ++k) {
    const int row = layout_.first_row_of(index) + k;
    for (int j = 0; j < freedoms_; ++j) y_transposed()[j][row] = y()[row][j] *= factor;
  }
}

void DenseIsland::multiply(const Triple* x, Triple* u) {
  for (int index = 0; index < count(); ++index) layout_.write(impulses_.data(), index, x[index]);
  kernels_.combine(y(), rows_, impulses_.data(), whitened_.data());
  kernels_.combine(y_transposed(), freedoms_, whitened_.data(), rates_.data());
  for (int index = 0; index < count(); ++index) {
    u[index] = math::plus(layout_.read(rates_.data(), index),
                          math::each_times(compliance_[index], x[index]));
  }
}

bool DenseIsland::factor(const Linearisation* lines) {
  gain_.clear();
  for (int index = 0; index < count(); ++index) {
    const Linearisation& line = lines[index];
    const int row = layout_.first_row_of(index);
    Triple& inverse = inverse_pivots_[index];
    if (index < contacts()) {
      inverse = line.inverse_pivots(compliance_[index]);
      if (line.b == Triple{}) continue;
      const math::Block block = line.gain(inverse);
      for (int k = 0; k < 3; ++k) gain_.push_back({row + k, {row, row + 1, row + 2}, block[k]});
      continue;
    }
    inverse[0] = 1 / (line.a[0] + line.b[0] * compliance_[index][0]);
    GainRow own{row, {row, row, row}, {line.b[0] * inverse[0], 0, 0}};
    if (const int anchor = laws_[index].bounds.scaled_by; anchor >= 0) {
      own.columns[1] = layout_.first_row_of(anchor);
      own.values[1] = line.k * inverse[0] * lines[anchor].b[0] * inverse_pivots_[anchor][0];
    }
    if (own.values != Triple{}) gain_.push_back(own);
  }
  const int stride = padded(freedoms_);
  return kernels_.factor(y(), gain_, freedoms_, {scratch_.data(), stride},
                         {factors_.data(), stride}, pivots_.data());
}

void DenseIsland::solve(const Linearisation* lines, const Triple* f, Triple* dx) {
  double* const change = impulses_.data();
  for (int index = 0; index < contacts(); ++index) {
    layout_.write(change, index, lines[index].change_at_rest(inverse_pivots_[index], f[index]));
  }
  for (int index = contacts(); index < count(); ++index) {
    const int anchor = laws_[index].bounds.scaled_by;
    const double carried = anchor < 0 ? 0 : lines[index].k * change[layout_.first_row_of(anchor)];
    change[layout_.first_row_of(index)] = (f[index][0] + carried) * inverse_pivots_[index][0];
  }
  kernels_.combine(y(), rows_, change, whitened_.data());
  kernels_.solve({factors_.data(), padded(freedoms_)}, freedoms_, pivots_.data(), whitened_.data());
  kernels_.combine(y_transposed(), freedoms_, whitened_.data(), rates_.data());
  for (const auto& [row, columns, values] : gain_) {
    change[row] -=
        math::dot(values, Triple{rates_[columns[0]], rates_[columns[1]], rates_[columns[2]]});
  }
  for (int index = 0; index < count(); ++index) dx[index] = layout_.read(change, index);
}

}  // namespace stiction::joint_space
