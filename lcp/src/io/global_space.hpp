#pragma once

// An island of a global problem as a space of spaces/linearisation.hpp. As for bodies, the impulses
// are eliminated, but the unknowns are the file's own velocities:
//
//   dx = x̂ - G Hᵀy,   (M + H G Hᵀ) y = H x̂,   with [x̂, G] = A⁻¹ [f, B]

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/host_system.hpp"
#include "io/global_operator.hpp"

namespace stiction::io {

class GlobalSpace {
  using Triple = kernels::math::Triple;
  using Linearisation = kernels::math::Linearisation;
  using ThreadTeam = kernels::cpu::ThreadTeam;
  using Interruption = kernels::cpu::Interruption;

 public:
  kernels::math::ScaledIsland island{};
  kernels::math::BlockPattern pattern{};

  [[nodiscard]] bool plan(kernels::Arena& arena, const GlobalOperator& op,
                          const kernels::math::Members& members, const kernels::SolveState& state,
                          int* places, const Interruption& interruption);
  void fill(const ThreadTeam& team, const GlobalOperator& op, const kernels::SolveState& state,
            const Interruption& interruption) const;

  template <class Take>
  void multiply(const ThreadTeam& team, const Triple* x, const Take& take) const {
    gather(x, velocities_);
    mass_factors_.solve(team, velocities_);
    for (int index = 0; index < island.constraints(); ++index) {
      take(index, rows_of(index, velocities_));
    }
  }

  [[nodiscard]] bool is_symmetric(const ThreadTeam& /*team*/) const { return symmetric_; }
  bool assemble(const ThreadTeam& team, const Linearisation* lines, double* values,
                const Interruption& interruption) const;
  void reduce(const ThreadTeam& team, const Linearisation* lines, const Triple* f, Triple* dx,
              double* y) const;
  void expand(const ThreadTeam& team, const double* y, Triple* dx, Triple* du) const;

 private:
  /// A contact's three entries of H at one freedom.
  struct Term {
    int freedom = 0;
    Triple weights{};
  };

  [[nodiscard]] std::span<const Term> terms_of(int index) const {
    return std::span(terms_).subspan(starts_[index], starts_[index + 1] - starts_[index]);
  }
  [[nodiscard]] int place_of(std::uint32_t freedom) const;
  void list_freedoms(const GlobalOperator& op);
  void list_terms(const GlobalOperator& op);
  [[nodiscard]] bool factor_mass(kernels::Arena& arena, const GlobalOperator& op,
                                 const Interruption& interruption);

  /// y = H x
  void gather(const Triple* x, double* y) const;
  /// A contact's rows of Hᵀy.
  [[nodiscard]] Triple rows_of(int index, const double* y) const;

  /// Those of the file that the island moves, in ascending order.
  std::vector<int> freedoms_;
  std::vector<Term> terms_;
  std::vector<std::size_t> starts_;
  kernels::math::BlockPattern mass_pattern_{};
  double* mass_ = nullptr;
  bool symmetric_ = true;
  std::unique_ptr<kernels::cpu::SparseFactors> sparse_mass_;
  kernels::cpu::HostFactors mass_factors_{};
  kernels::math::Block* g_ = nullptr;
  double* velocities_ = nullptr;
};

}  // namespace stiction::io
