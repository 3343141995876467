#pragma once

// One island with a dense Y. A Linearisation at each constraint gives dx = x̂ - G du, where du is
// what the change of the velocities adds to the rows'. With du = Y dw and dw = Yᵀdx, that leaves
//
//   (I + YᵀG Y) dw = Yᵀx̂
//
// whose size is the number of freedoms, however many contacts there are.

#include <span>
#include <vector>

#include "joint_space/whitening.hpp"
#include "spaces/linearisation.hpp"

namespace stiction::joint_space {

using kernels::math::ConstraintLaw;
using kernels::math::Linearisation;
using kernels::math::Triple;

/// Vectors have a Triple for each constraint, of which a bounded row uses the first entry.
class DenseIsland {
 public:
  /// The constraints ascend.
  void gather(const Problem& problem, Whitening& whitening, std::span<const int> constraints);

  /// Takes the laws of the whole problem's constraints, and their compliances.
  void set_laws(const Problem& problem, std::span<const ConstraintLaw> all);

  /// Multiplies a constraint's rows of J by a factor, and so its compliance by the square. A later
  /// solve must gather again.
  void scale(int index, double factor);

  [[nodiscard]] int count() const { return static_cast<int>(laws_.size()); }
  [[nodiscard]] int contacts() const { return layout_.contacts; }
  /// Its `scaled_by` names one of the island's contacts.
  [[nodiscard]] const ConstraintLaw& law(int index) const { return laws_[index]; }

  /// u = W x
  void multiply(const Triple* x, Triple* u);

  /// Returns false if the equations are singular.
  [[nodiscard]] bool factor(const Linearisation* lines);
  void solve(const Linearisation* lines, const Triple* f, Triple* dx);

 private:
  using GainRow = kernels::cpu::joint_space::GainRow;

  [[nodiscard]] Rows y() { return {y_.data(), padded(freedoms_)}; }
  [[nodiscard]] Rows y_transposed() { return {y_transposed_.data(), padded(rows_)}; }

  kernels::cpu::joint_space::Kernels kernels_ = kernels::cpu::joint_space::dense_kernels();
  std::span<const int> constraints_;
  kernels::math::RowLayout layout_;
  int rows_ = 0;
  int freedoms_ = 0;
  /// Where each block of the problem starts among the island's freedoms. Between calls all are -1.
  std::vector<int> first_freedoms_;
  std::vector<ConstraintLaw> laws_;
  std::vector<Triple> compliance_;
  std::vector<double> y_;
  std::vector<double> y_transposed_;

  std::vector<Triple> inverse_pivots_;
  std::vector<GainRow> gain_;
  std::vector<double> scratch_;
  std::vector<double> factors_;
  std::vector<int> pivots_;
  std::vector<double> impulses_;
  std::vector<double> whitened_;
  std::vector<double> rates_;
};

}  // namespace stiction::joint_space
