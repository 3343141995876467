#pragma once

// With M = LᵀL, the whitened Jacobian Y = J L⁻¹ gives W = Y Yᵀ + C. In the velocities w = L v the
// mass matrix is the identity. Each block of M keeps only the rows of Y that act on it.

#include <span>
#include <vector>

#include "cpu/joint_space/simd.hpp"
#include "exec/summation.hpp"
#include "joint_space/problem.hpp"

namespace stiction::joint_space {

using kernels::cpu::joint_space::padded;
using kernels::cpu::joint_space::Rows;
using kernels::math::CompensatedSum;

class Whitening {
 public:
  /// A constraint's rows in one block.
  struct Touch {
    int block = 0;
    int place = 0;
  };

  /// Throws InputError if M is not positive definite.
  void factor(const Problem& problem);

  [[nodiscard]] std::span<const Touch> touches(int constraint) const {
    return {touches_.data() + touch_starts_[constraint],
            touches_.data() + touch_starts_[constraint + 1]};
  }

  [[nodiscard]] int size_of(int block) const { return blocks_[block].size; }

  /// Yᵀ within a block: a row for each of its freedoms, and a column for each `place`.
  [[nodiscard]] Rows transposed(int block) {
    const Rows both = augmented(block);
    return {both.data + padded(size_of(block)), both.stride};
  }

  /// J M⁻¹ Jᵀ's entry on the diagonal. It is 0 for a row of J that is zero but for rounding.
  [[nodiscard]] double diagonal(int row) const { return diagonal_[row]; }

  /// change = M⁻¹ Jᵀ x, refined in the blocks whose rounding could matter at this tolerance.
  /// Returns an estimate of its error where refinement has failed, and otherwise nothing.
  std::span<const double> respond(const Problem& problem, const double* x, double tolerance,
                                  double* change);

  /// v ← M⁻¹ v
  void solve_mass(double* v);

 private:
  struct Block {
    std::size_t offset = 0;
    int size = 0;
    int places = 0;
    /// The last constraint to have touched it.
    int constraint = -1;
    /// At least the largest Mᵢᵢ (M⁻¹)ᵢᵢ.
    double condition = 1;
  };

  [[nodiscard]] Rows augmented(int block) {
    const Block& own = blocks_[block];
    return {storage_.data() + own.offset, padded(own.size) + padded(own.places)};
  }

  void find_touches(const Problem& problem);
  void load(const Problem& problem);
  void find_diagonal(const Problem& problem);
  [[nodiscard]] double bound_condition(int block, const double* mass);
  void solve_block(int block, double* v);
  /// Returns whether it has converged. `correction` gets the last one.
  bool refine(int block, const double* mass, const CompensatedSum* forces, double* v,
              double* correction);

  kernels::cpu::joint_space::Kernels kernels_ = kernels::cpu::joint_space::dense_kernels();
  std::vector<Block> blocks_;
  std::vector<int> block_of_;
  std::vector<Touch> touches_;
  std::vector<int> touch_starts_;
  /// [L | Yᵀ] of each block, and then a row for the sums of the squares of its columns.
  std::vector<double> storage_;
  /// Of each row, the largest entry of J, or 0 if that is rounding.
  std::vector<double> sizes_;
  std::vector<double> diagonal_;
  /// These have an entry for each freedom.
  std::vector<CompensatedSum> forces_;
  std::vector<double> doubts_;
};

}  // namespace stiction::joint_space
