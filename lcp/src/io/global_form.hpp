#pragma once

#include <functional>
#include <span>
#include <vector>

#include "io/factored_mass.hpp"
#include "io/stored_problem.hpp"

namespace stiction::io {

/// The freedoms of a global problem, in sets that M does not couple: a rigid body, a mechanism, a
/// mesh. W has a block for each two contacts that touch the same part, and for no others.
struct Parts {
  std::vector<int> of_freedom{};
  std::vector<std::vector<int>> freedoms{};    ///< Those of each part, ascending.
  std::vector<std::vector<int>> contacts{};    ///< Those at each part, ascending.
  std::vector<std::vector<int>> at_contact{};  ///< The parts that each contact touches.
};

Parts find_parts(const StoredProblem& problem);

/// Eliminates v from M v = H r + f and u = Hᵀv + w, which leaves u = W r + q with
///
///     W = HᵀM⁻¹H,    q = HᵀM⁻¹f + w.
///
/// It holds M's factors and H, and never W. Everything is in the solver's rows.
class GlobalSystem {
 public:
  using Interruption = kernels::cpu::Interruption;

  /// Refuses a singular M. It and diagonal_bound() throw FactoredMass::Interrupted if broken off.
  explicit GlobalSystem(const StoredProblem& problem,
                        const Interruption& interruption = kernels::cpu::NoInterruption());

  [[nodiscard]] const std::vector<double>& q() const { return q_; }

  /// An estimate of the relative error in W and q.
  [[nodiscard]] double uncertainty() const;

  /// Passes terms that add up to W to `add(row, column, value)`.
  void for_each_term(const std::function<void(std::size_t, std::size_t, double)>& add) const;

  void multiply(std::span<const double> r, std::span<double> product) const;

  /// A diagonal P with rᵀW r ≤ rᵀP r, up to the error of an estimated eigenvalue.
  [[nodiscard]] std::vector<double> diagonal_bound(const Interruption& interruption) const;

 private:
  /// Parts with about equally many contacts, as one system. Since M does not couple them, one solve
  /// serves a contact of each; a part with far more would make the others pay for its solves.
  ///
  /// A port is one row of one contact at one part, and has a column of H to itself.
  struct Group {
    FactoredMass mass;
    std::vector<std::size_t> rows;    // of each port
    std::vector<std::size_t> starts;  // of each part among the ports, and the end of the last
  };

  std::vector<Group> groups_;
  std::vector<double> q_;
};

}  // namespace stiction::io
