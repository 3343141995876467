#pragma once

#include <array>
#include <span>
#include <vector>

#include "contact/methods/system.hpp"

namespace stiction::derivative {

using methods::Values;

/// Distances from the edge between two states, in units of velocity.
struct Margins {
  double tie = 0;    ///< Within this, a constraint takes the state that keeps its velocity at 0.
  double doubt = 0;  ///< Within this, it is reported as a kink. It is no less than `tie`.
};

/// The laws of a solved system, linearised with every constraint held in its state.
///
/// The impulses x can then change only by dx = B y + E dθ, where θ is μ or the bounds. Each unknown
/// y has one condition on the velocities, Cᵀ du + D y = 0. With du = W dx + dW x + dq,
///
///     A y = -Cᵀ(dq + dW x + W E dθ),  where A = Cᵀ W B + D.
///
/// B and C carry a factor 1/√ρ, so that A has no units and a diagonal near 1.
class ActiveSet {
 public:
  /// Each constraint has the margins of its island.
  ActiveSet(const methods::System& system, std::span<const double> x,
            std::span<const Margins> margins);

  [[nodiscard]] int size() const { return static_cast<int>(unknowns_.size()); }
  [[nodiscard]] int kinks() const { return kinks_; }

  /// A
  [[nodiscard]] linear::SparseColumns reduce(const linear::SparseColumns& w) const;

  /// Bᵀ g
  [[nodiscard]] Values gather(std::span<const double> g) const;

  /// ‖|B|ᵀ |g|‖, which is the size of Bᵀ g before any cancellation.
  [[nodiscard]] double gathered_size(std::span<const double> g) const;

  /// -C λ
  [[nodiscard]] Values scatter(std::span<const double> lambda) const;

  /// Eᵀ h, in its three parts.
  struct LawGradients {
    Values mu{};
    Values lower{};
    Values upper{};
  };
  [[nodiscard]] LawGradients law_gradients(Values h) const;

 private:
  struct Term {
    int index = -1;
    double weight = 0;
  };

  struct Unknown {
    std::vector<Term> motion{};  ///< Its column of B.
    double diagonal = 0;         ///< Its entry of D.
  };

  /// A contact that slides, and the derivative of its friction by μ.
  struct Slide {
    int contact = 0;
    std::array<double, 2> by_mu{};
  };

  /// A row that stays at a bound, and its derivatives by that bound and by the scaling impulse.
  struct Pin {
    int row = 0;
    bool upper = false;
    double by_bound = 1;
    Term by_leader{};
  };

  struct Point;

  void add_contact(const Point& at, int contact);
  void add_bounded_row(const Point& at, int row);
  void add_free_row(int row, double unit);
  void chain_pins();

  std::vector<Unknown> unknowns_;
  std::vector<Term> conditions_;  ///< The one entry, if any, in each row of C.
  std::vector<Slide> slides_;
  std::vector<Pin> pins_;  ///< Each comes before the one that scales it.
  int contacts_;
  int kinks_ = 0;
};

}  // namespace stiction::derivative
