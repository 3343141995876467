#pragma once

// An island solved for its velocities, by Cholesky factors of M + JᵀG J.
//
// The give makes each impulse a function of the velocities, x(v) = Π(x₀ - (J v - target)/give).
// With the radius of each friction disc held fixed, the answer then minimises the convex
//
//   φ(v) = ½ ‖v - v_free‖²_M + Σ ψ(J v),   where ψ' = -x
//
// as in Castro et al. (2023). Every step descends, and meets the joints however far the contacts
// are from settled. That suits a budget, where the methods on impulses are of use only once they
// end.

#include <memory>
#include <vector>

#include "step/budget.hpp"
#include "step/kept_factors.hpp"

namespace stiction::step {

/// Both of its solves leave the island measured, and no worse than it was. It keeps its memory.
class PrimalSolver {
 public:
  static bool suits(Problem& problem, const Island& island);

  /// For a calm island: conjugate gradients, which the factors of an earlier step precondition. Old
  /// factors would not do for Newton's method on the impulses, where 1/give magnifies their error.
  void solve_at_rest(Problem& problem, Island& island, double allowance, int threads);

  /// For any other: Newton's method. Stiff constraints that change their state would cut its steps
  /// short, so they start soft, and harden as in the method of multipliers (Hestenes 1969).
  void solve_in_motion(Problem& problem, Island& island, const Spending& spending, int threads);

 private:
  struct Node {
    MassRoot root;
    Scaled y;  ///< v = v_free + L y
    Scaled gradient;
    Scaled descent;  ///< The last preconditioned gradient.
    Scaled direction;
  };

  /// A constraint's x = Π(stiffness (softness multiplier - u)).
  struct Term {
    Triple u;     ///< J v, less the target and give x₀.
    Triple rate;  ///< J along the direction.
    Triple stiffness;
    Triple multiplier;
    double softness;
    Triple first;  ///< Its impulse on entry.
    bool is_bilateral;

    [[nodiscard]] Triple trial(double step = 0) const;
  };

  void start(Problem& problem, Island& island, int threads);
  /// Returns the speed by which the forces are out of balance.
  double find_gradient();
  /// Returns the speed by which the softness lets a constraint go.
  double find_violation();
  void harden();
  /// Returns the nominal cost of factorise().
  double analyse();
  /// Adds the terms of the bilateral constraints, or of the others.
  void assemble(const Group& group, bool bilateral, bool is_kept);
  bool factorise(bool is_kept);
  /// Returns the length of the step, or 0 if there is no descent.
  double descend(KeptFactors& factors, bool afresh);
  /// Returns the slope of φ along it.
  double find_direction(KeptFactors& factors, bool afresh);
  double search_line(double slope);
  [[nodiscard]] bool is_roughly_balanced();
  void take_velocities();
  void take_back_unless_better(double error_before);

  template <class Visit>
  void for_each_term(const Visit& visit);

  Problem* problem_ = nullptr;
  Island* island_ = nullptr;
  std::span<Body> bodies_;
  int threads_ = 1;
  std::vector<Node> nodes_;
  std::vector<Term> terms_;
  std::vector<Scaled> work_;
  std::vector<double> loads_;
  BodyMatrix matrix_;
  bool has_bilateral_part_ = false;
  std::shared_ptr<KeptFactors> factors_;
  double last_product_ = 0;
};

}  // namespace stiction::step
