#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "exec/thread_team.hpp"
#include "io/global_form.hpp"
#include "operators/law.hpp"

namespace stiction::io {

// W's diagonal, which scales the error, would take a product for each contact. The residual never
// falls as ρ grows, so with this many times its bound in its place the error is an upper bound.
inline constexpr double kRoomForEstimate = 4;

/// A global problem as an operator of operators/law.hpp, for one CPU thread.
struct GlobalOperator {
  using Scalar = double;

  struct Form {
    const StoredProblem* problem = nullptr;
    const GlobalSystem* system = nullptr;
    const Parts* parts = nullptr;
    /// Where the entries of each contact begin in H, and those of each freedom in M.
    std::span<const std::size_t> h_starts{};
    std::span<const std::size_t> mass_starts{};
    /// A diagonal P with rᵀW r ≤ rᵀP r.
    std::span<const double> bound{};
    std::span<const double> mu{};
    std::span<double> products{};
    double* impulses = nullptr;
  };

  Form form{};

  static GlobalOperator allocate(kernels::Arena& /*arena*/, const Form& given) { return {given}; }

  static int worlds() { return 1; }
  static double size() { return 0; }
  [[nodiscard]] kernels::math::WorldOf<GlobalOperator> world(int /*index*/) const {
    return {*this};
  }
  [[nodiscard]] int contacts() const { return static_cast<int>(form.mu.size()); }
  [[nodiscard]] int constraints() const { return contacts(); }
  [[nodiscard]] int nodes() const { return contacts(); }
  static int node_of(int contact, const kernels::math::Islands& /*islands*/) { return contact; }
  [[nodiscard]] double& impulse(int row) const { return form.impulses[row]; }

  static kernels::math::Validation validate(const kernels::cpu::ThreadTeam& /*team*/) { return {}; }
  static void prepare(const kernels::cpu::ThreadTeam& /*team*/) {}
  static void deliver(const kernels::cpu::ThreadTeam& /*team*/,
                      const kernels::math::Islands& /*islands*/) {}

  void link(const kernels::cpu::ThreadTeam& /*team*/, const kernels::math::Islands& islands) const {
    const kernels::UnionFind sets{islands.roots};
    for (const std::vector<int>& at_part : form.parts->contacts) {
      for (const int contact : at_part) sets.unite(contact, at_part.front());
    }
  }

  [[nodiscard]] kernels::math::ConstraintLaw law(int contact,
                                                 const kernels::SolveState& /*state*/) const {
    const kernels::math::RowLayout layout{contacts()};
    return {
        .q = layout.read(form.system->q().data(), contact),
        .mu = form.mu[contact],
        .diagonal = kernels::math::times(layout.read(form.bound.data(), contact), kRoomForEstimate),
        .is_contact = true};
  }

  /// About as many as it adds to M + H G Hᵀ, or fewer.
  [[nodiscard]] double most_entries(int contact) const {
    const auto terms = static_cast<double>(form.h_starts[contact + 1] - form.h_starts[contact]);
    return terms * terms / 9;
  }

  template <class Value, class Map, class Take>
  Value apply(const kernels::cpu::ThreadTeam& team, const kernels::math::Islands& islands,
              const double* x, Map /*map*/, Take take) const {
    if constexpr (std::is_same_v<Map, kernels::math::Identity>) {
      form.system->multiply({x, form.products.size()}, form.products);
    } else {
      std::transform(form.bound.begin(), form.bound.end(), x, form.products.begin(),
                     std::multiplies());
    }
    return team.accumulate<Value>(contacts(), [&](Value& value, int contact) {
      if (!islands.is_open(contact)) return;
      take(value, contact,
           kernels::math::RowLayout{contacts()}.read(form.products.data(), contact));
    });
  }
};

}  // namespace stiction::io
