#pragma once

// The laws of joint_space/step_laws.hpp, for the present island of a World. Its q is J v - target,
// so whatever is added to a target is taken from q.

#include "joint_space/step_laws.hpp"
#include "joint_space/world_island.hpp"

namespace stiction::kernels::joint {

template <class Team, class Real>
class IslandStep {
 public:
  STICTION_HD IslandStep(const Team& team, const SolvedWorld<Real>& world)
      : team_(team), world_(world), input_(world.input), system_(world.system), at_(world.at) {}

  /// Lets open contacts and limits close, and gives each constraint its give.
  STICTION_HD_RARE void aim() const {
    team_.for_each(system_.count, [this](int index) {
      double scale = mobility(index);
      for (int other = index; continues_joint(other); --other) {
        scale = math::larger(mobility(other - 1), scale);
      }
      for (int other = index + 1; other < system_.count && continues_joint(other); ++other) {
        scale = math::larger(mobility(other), scale);
      }
      world_.gives[index] = scale;
    });
    team_.for_each(system_.count, [this](int index) {
      ConstraintLaw& law = system_.laws[index];
      law.q[0] += position(index).opening(law) / input_.step.seconds;
      add_give(index, kGiveOfDiagonal, input_.remembered(world_.slots[index]));
    });
  }

  /// For an island that has not been solved. Returns its largest residual afterwards.
  [[nodiscard]] STICTION_HD_RARE double guard_energy(double accuracy) const {
    scale_within_bounds(1);
    const double residual = world_.check(team_, accuracy);
    const auto add = [this](EnergyChange& found, int index) {
      const Triple& x = at_.best[index];
      const Triple& q = system_.laws[index].q;
      found.merge({math::dot(x, q), math::dot(x, math::minus(miss_of_target(index), q))});
    };
    const double share = team_.template reduce<EnergyChange>(system_.count, add).safe_share();
    if (share == 1) return residual;
    scale_within_bounds(share);
    return world_.check(team_, accuracy);
  }

  /// After a check, turns the laws into those that remove overlaps. Returns false if there are
  /// none.
  [[nodiscard]] STICTION_HD_RARE bool aim_correction() const {
    const double seconds = input_.step.seconds;
    const auto add = [&](Largest& found, int index) {
      found.add(position(index).depth(system_.laws[index], seconds * miss_of_target(index)[0]));
    };
    const double deepest = team_.template reduce<Largest>(system_.count, add).value;
    if (deepest == 0) return false;
    const double rate = share_of_recovery(deepest) / seconds;
    team_.for_each(system_.count, [&](int index) {
      ConstraintLaw& law = system_.laws[index];
      law.q[0] += rate * position(index).closed_error(law);
      for (int k = 0; k < 3; ++k) {
        if (keeps_sliding(law, k)) law.q[k] -= at_.u[index][k];
      }
      add_give(index, kGiveOfCorrection, at_.best[index]);
    });
    return true;
  }

 private:
  [[nodiscard]] STICTION_HD Position position(int index) const {
    const int slot = world_.slots[index];
    return {input_.step.gaps[slot], input_.size_of(slot)};
  }

  [[nodiscard]] STICTION_HD bool continues_joint(int index) const {
    if (index <= system_.layout.contacts) return false;
    const int id = input_.id_of(world_.slots[index]);
    return id >= 0 && id == input_.id_of(world_.slots[index - 1]);
  }

  /// J M⁻¹ Jᵀ's entry on the diagonal, for a constraint's first row.
  [[nodiscard]] STICTION_HD double mobility(int index) const {
    const int row = system_.layout.first_row_of(index);
    return system_.algebra.y.dot(row, system_.algebra.y.packed(row));
  }

  /// J v - target, by the last check.
  [[nodiscard]] STICTION_HD Triple miss_of_target(int index) const {
    return math::minus(at_.u[index], math::each_times(system_.compliance[index], at_.best[index]));
  }

  STICTION_HD void add_give(int index, double share, const Triple& centre) const {
    const double give = share * world_.gives[index];
    ConstraintLaw& law = system_.laws[index];
    for (int k = 0; k < system_.layout.width_of(index); ++k) {
      system_.compliance[index][k] += give;
      law.diagonal[k] += give;
      law.q[k] -= give * centre[k];
    }
  }

  /// Contacts come before the rows that they scale.
  STICTION_HD void scale_within_bounds(double share) const {
    const auto scale = [&](int index) {
      const ConstraintLaw& law = system_.laws[index];
      const int anchor = law.bounds.scaled_by;
      at_.best[index] = admissible(law, math::times(at_.best[index], share),
                                   anchor < 0 ? 0 : at_.best[anchor][0]);
    };
    const int contacts = system_.layout.contacts;
    team_.for_each(contacts, scale);
    team_.for_each(system_.count - contacts, [&](int row) { scale(contacts + row); });
  }

  const Team& team_;
  const SolvedWorld<Real>& world_;
  const WorldInput& input_;
  const System<SmallAlgebra<Real>>& system_;
  const WarmArrays& at_;
};

}  // namespace stiction::kernels::joint
