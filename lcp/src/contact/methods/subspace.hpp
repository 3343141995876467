#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "contact/methods/system.hpp"
#include "linear/factorisation.hpp"

namespace stiction::methods {

/// A linear system in fewer unknowns s than W has rows. With diagonal σ and D, it finds d = Q s in
///
///   (Pᵀ(W + σ) Q + D) s = Pᵀb
///
/// A column of P is the equation of an unknown, and its column of Q holds the rows that it moves.
/// Unknowns are eliminated in the order in which they are added.
class Subspace {
 public:
  explicit Subspace(const ScaledSystem& system) : system_(&system), equation_of_(system.rows()) {}

  void clear() {
    unknowns_.clear();
    moves_.clear();
    std::fill(equation_of_.begin(), equation_of_.end(), Share{});
    symmetric_ = system_->symmetric();
  }

  /// Returns the new unknown, whose entry of D is `damping`.
  int add_unknown(double damping = 0) {
    unknowns_.push_back({damping});
    return static_cast<int>(unknowns_.size()) - 1;
  }

  /// An entry of both P and Q. A row may have only one.
  void own(int row, int unknown, double weight) {
    equation_of_[row] = {unknown, weight};
    add_move(row, unknown, weight);
  }

  /// An entry of Q alone: the row is dragged along, and has no say.
  void follow(int row, int unknown, double weight) {
    add_move(row, unknown, weight);
    symmetric_ = symmetric_ && weight == 0;
  }

  /// Gives a row an unknown to itself.
  int free(int row) {
    const int unknown = add_unknown();
    own(row, unknown, 1);
    return unknown;
  }

  /// The unknown that owns a row, or -1.
  [[nodiscard]] int unknown_of(int row) const { return equation_of_[row].unknown; }

  /// Returns false if the system is singular.
  [[nodiscard]] bool factor(std::span<const double> sigma) {
    const linear::SparseColumns& w = system_->w;
    linear::ColumnBuilder builder(matrix_, size());
    const auto add = [&](int row, double term) {
      const Share& share = equation_of_[row];
      if (share.weight != 0) builder.add(share.unknown, share.weight * term);
    };
    for (int unknown = 0; unknown < size(); ++unknown) {
      builder.add(unknown, unknowns_[unknown].damping);
      for (int at = unknowns_[unknown].last_move; at >= 0; at = moves_[at].previous) {
        const Move move = moves_[at];
        add(move.row, sigma[move.row] * move.weight);
        for (int k = w.starts[move.row]; k < w.starts[move.row + 1]; ++k) {
          add(w.rows[k], w.values[k] * move.weight);
        }
      }
      builder.end_column();
    }
    return factorisation_.factor(matrix_, symmetric_);
  }

  /// Turns b into d.
  void solve(std::span<double> b) {
    reduced_.assign(size(), 0);
    for (int row = 0; row < system_->rows(); ++row) {
      const Share& share = equation_of_[row];
      if (share.unknown >= 0) reduced_[share.unknown] += share.weight * b[row];
      b[row] = 0;
    }
    factorisation_.solve(reduced_);
    for (const Move& move : moves_) b[move.row] += move.weight * reduced_[move.unknown];
  }

 private:
  struct Unknown {
    double damping = 0;
    int last_move = -1;
  };
  /// An entry of P.
  struct Share {
    int unknown = -1;
    double weight = 0;
  };
  /// An entry of Q, linked to the one before it in its column.
  struct Move {
    int row = 0;
    int unknown = 0;
    int previous = -1;
    double weight = 0;
  };

  [[nodiscard]] int size() const { return static_cast<int>(unknowns_.size()); }

  void add_move(int row, int unknown, double weight) {
    if (weight == 0) return;
    moves_.push_back({row, unknown, unknowns_[unknown].last_move, weight});
    unknowns_[unknown].last_move = static_cast<int>(moves_.size()) - 1;
  }

  const ScaledSystem* system_;
  std::vector<Unknown> unknowns_;
  std::vector<Share> equation_of_;
  std::vector<Move> moves_;
  bool symmetric_ = false;
  linear::SparseColumns matrix_;
  linear::Factorisation factorisation_;
  Values reduced_;
};

}  // namespace stiction::methods
