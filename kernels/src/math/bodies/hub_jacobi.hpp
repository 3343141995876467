#pragma once

// A hub, such as a tray of grains, has too many groups to give each a colour. They take
// one damped Jacobi step together, with every body whole and at its true mass.
//
// Each group i proposes the change Δ_i that it would make alone, with the wrenches p_i = J_iᵀΔ_i.
// Alone it would lower the energy ½xᵀWx + qᵀx, so its gradient term is at most -½ Δ_iᵀWΔ_i. Hence
// x + α ΣΔ_i lowers it too, for
//
//   α = min(1, Σ Δ_iᵀWΔ_i / (ΣΔ_i)ᵀW(ΣΔ_i)),   ΔᵀWΔ = pᵀM⁻¹p + Δᵀ compliance Δ
//
// That point lies between two feasible ones, and conserves momentum. Each island has its own α,
// which is near 1 under a heavy hub.

#include "math/bodies/update.hpp"

namespace stiction::kernels::math {

/// A body's groups of each kind: contacts with moving bodies, contacts with fixed ones, and rows.
/// They count apart, so that a tray's feet and hinges keep their colours under any load.
using Degrees = std::array<int, 3>;

STICTION_HD int kind_of(const ConstraintGroup& group) {
  if (group.of_rows) return 2;
  return group.moves(0) && group.moves(1) ? 0 : 1;
}

/// With more groups of one kind, a body is a hub. Two that are not always find a free colour for a
/// contact between them, unless they have as many of the other kinds too.
inline constexpr int kMostNeighbours = 32;

/// `degrees_at(block)` gives a block's Degrees.
template <class DegreesAt>
STICTION_HD bool is_at_hub(const ConstraintGroup& group, DegreesAt degrees_at) {
  const auto is_hub = [&](int block) {
    return block != kFixed && degrees_at(block)[kind_of(group)] > kMostNeighbours;
  };
  return !group.linked && (is_hub(group.blocks[0]) || is_hub(group.blocks[1]));
}

/// Brings the warm start of a packed group into its cones and fixed bounds. A fraction of a step
/// would leave some of what lies outside them.
template <class T>
STICTION_HD void confine_impulses(const BodyData<T>& data, const ConstraintGroup& group) {
  for (int index = group.first; index < group.first + group.count; ++index) {
    Aligned<Impulse<T>> impulse = data.impulses[index];
    Vector3<T>& x = impulse.value;
    if (!group.of_rows) {
      x = plus(x, coulomb_change<T>({}, x, {}, impulse.mu));
    } else if (const RowBlock<T>& row = data.row_blocks[index - data.form.contact_count];
               row.scaled_by < 0) {
      x[0] = smaller(larger(x[0], row.box.lower.constant), row.box.upper.constant);
    }
    data.impulses[index] = impulse;
  }
}

/// An exchange for update_group that changes nothing but the proposals.
template <class T>
struct Proposing : InPlace<T> {
  STICTION_HD void keep(int constraint, const Aligned<Impulse<T>>& impulse) const {
    this->data.proposals[constraint] = impulse;
  }
  STICTION_HD void give(const ConstraintGroup& /*group*/, const Twists<T>& /*v*/) const {}
};

/// pᵀM⁻¹p
template <class T>
STICTION_HD double energy_of(const BodyData<T>& data, int body, const Twist<double>& p) {
  const InverseMass<T> inverse_mass = data.inverse_mass(body);
  Twist<double> v{};
  accelerate(v, {as<double>(inverse_mass.linear), as<double>(inverse_mass.angular)}, p);
  return dot(p, v);
}

/// What a group's proposal would do.
struct Proposal {
  Twists<double> wrenches{};
  double in_compliance = 0;
  double in_bodies = 0;
};

template <class T>
STICTION_HD Proposal proposal_of(const BodyData<T>& data, const ConstraintGroup& group,
                                 ConstraintOffset offset) {
  Twists<T> wrenches{};
  Proposal proposal;
  for (int depth = 0; depth < group.count; ++depth) {
    const int index = group.first + depth;
    const Vector3<T> change = minus(data.proposals[index].value, data.impulses[index].value);
    const Vector3<double> wide = as<double>(change);
    if (group.of_rows) {
      const RowConstraint<T>& box = data.row_blocks[index - data.form.contact_count].box;
      wrenches = plus(wrenches, times(box.jacobian, change[0]));
      proposal.in_compliance += box.compliance * wide[0] * wide[0];
    } else {
      const ContactConstraint<T> contact = data.packed_contact(offset.after(depth));
      wrenches = plus(wrenches, wrenches_of(contact.frame, change));
      proposal.in_compliance += contact.compliance[0] * wide[0] * wide[0] +
                                contact.compliance[1] * (wide[1] * wide[1] + wide[2] * wide[2]);
    }
  }
  for (int side = 0; side < 2; ++side) {
    proposal.wrenches[side] = as<double>(wrenches[side]);
    proposal.in_bodies += energy_of(data, group.bodies[side], proposal.wrenches[side]);
  }
  return proposal;
}

/// The two sums in an island's α.
template <class Number>
struct HubEnergies {
  Number apart = 0;
  Number together = 0;

  [[nodiscard]] STICTION_HD double fraction() const {
    return together > apart ? static_cast<double>(apart) / static_cast<double>(together) : 1;
  }
};

template <class T>
STICTION_HD void accept_proposals(const BodyData<T>& data, const ConstraintGroup& group,
                                  double fraction) {
  for (int index = group.first; index < group.first + group.count; ++index) {
    Aligned<Impulse<T>> impulse = data.impulses[index];
    const Vector3<T> change = minus(data.proposals[index].value, impulse.value);
    impulse.value = plus(impulse.value, times(change, static_cast<T>(fraction)));
    data.impulses[index] = impulse;
  }
}

/// `total` is the sum of the proposed wrenches on the body.
template <class T>
STICTION_HD void accept_wrench(const BodyData<T>& data, int body, const Twist<double>& total,
                               double fraction) {
  Twist<T> v = data.velocity(body);
  accelerate(v, data.inverse_mass(body), as<T>(times(total, fraction)));
  data.velocities[body].store(v);
}

}  // namespace stiction::kernels::math
