#pragma once

// One world of a batch, as its caller gave it.

#include "joint_space/constants.hpp"
#include "joint_space/system.hpp"
#include "math/bodies/faults.hpp"
#include "stiction/kernels/internal/joint_worlds.hpp"

namespace stiction::kernels::joint {

/// Moves on to the arrays of one of the form's worlds.
STICTION_HD void advance(JointArrays& arrays, const JointForm& form, std::ptrdiff_t world) {
  arrays.mass.advance(world * form.freedoms * form.freedoms);
  arrays.jacobian.advance(world * form.rows() * form.freedoms);
  arrays.velocity.advance(world * form.freedoms);
  arrays.target.advance(world * form.rows());
  arrays.compliance.advance(world * form.rows());
  arrays.mu.advance(world * form.contacts);
  arrays.lower.advance(world * form.bounded_rows);
  arrays.upper.advance(world * form.bounded_rows);
}

struct WorldInput : JointForm {
  int used_contacts = 0;
  int used_rows = 0;

  WorldInput() = default;

  STICTION_HD WorldInput(const JointForm& all, std::ptrdiff_t world)
      : JointForm(all),
        used_contacts(contact_counts == nullptr ? contacts : contact_counts[world]),
        used_rows(bounded_row_counts == nullptr ? bounded_rows : bounded_row_counts[world]) {
    advance(given, all, world);
    if (scaled_by != nullptr) scaled_by += world * bounded_rows;
    impulses.advance(world * rows());
    velocities.advance(world * freedoms);
    results += world;
    step.gaps.advance(world * slots());
    step.sizes.advance(world * slots());
    step.forces.advance(world * rows());
    step.corrections.advance(world * freedoms);
    if (step.ids == nullptr) return;
    step.ids += world * slots();
    step.remembered_ids += world * slots();
  }

  [[nodiscard]] STICTION_HD bool is_step() const { return step.seconds > 0; }
  [[nodiscard]] STICTION_HD bool in_float() const { return given.velocity.in_float(); }
  [[nodiscard]] STICTION_HD math::RowLayout layout() const { return {contacts}; }

  [[nodiscard]] STICTION_HD bool has_valid_counts() const {
    return used_contacts >= 0 && used_contacts <= contacts && used_rows >= 0 &&
           used_rows <= bounded_rows;
  }

  [[nodiscard]] STICTION_HD bool is_used(int slot) const {
    return slot < contacts ? slot < used_contacts : slot - contacts < used_rows;
  }

  /// A freedom's entry on M's diagonal.
  [[nodiscard]] STICTION_HD double own_mass(int j) const { return given.mass[j * (freedoms + 1)]; }

  /// The contact that scales a slot's bounds, or -1.
  [[nodiscard]] STICTION_HD int anchor_of(int slot) const {
    return slot < contacts || scaled_by == nullptr ? -1 : scaled_by[slot - contacts];
  }

  /// A slot's entries of an array with one for each row, padded with zeros.
  [[nodiscard]] STICTION_HD Triple read(const Reals& array, int slot) const {
    if (!array.exists()) return {};
    return array.visit([&](const auto* data) { return layout().read(data, slot); });
  }

  STICTION_HD void write(const Reals& array, int slot, const Triple& values) const {
    if (array.exists()) array.visit([&](auto* data) { layout().write(data, slot, values); });
  }

  /// Calls `use` with a pointer to a row of J.
  template <class Use>
  STICTION_HD auto with_row(int row, const Use& use) const {  // NOLINT(modernize-use-nodiscard)
    return given.jacobian.visit([&](const auto* data) { return use(data + row * freedoms); });
  }

  /// Without q, the diagonal and the rounding. Its `scaled_by` names a slot.
  [[nodiscard]] STICTION_HD ConstraintLaw law_of(int slot) const {
    if (slot < contacts) return {.mu = given.mu[slot], .is_contact = true};
    return {
        .bounds = {given.lower[slot - contacts], given.upper[slot - contacts], anchor_of(slot)}};
  }

  [[nodiscard]] STICTION_HD double size_of(int slot) const {
    return step.sizes.exists() ? step.sizes[slot] : step.size;
  }

  [[nodiscard]] STICTION_HD int id_of(int slot) const {
    return step.ids == nullptr ? slot : step.ids[slot];
  }

  /// The impulse that the last step's force would give in this one. The constraints of one kind and
  /// id are matched in their order.
  [[nodiscard]] STICTION_HD Triple remembered(int slot) const {
    int old = slot;
    if (step.ids != nullptr) {
      const int id = step.ids[slot];
      const int begin = slot < contacts ? 0 : contacts;
      const int end = slot < contacts ? contacts : slots();
      int earlier = 0;
      for (int other = begin; other < slot; ++other) earlier += step.ids[other] == id ? 1 : 0;
      old = -1;
      for (int other = begin; other < end; ++other) {
        if (step.remembered_ids[other] == id && earlier-- == 0) old = other;
      }
      if (id < 0 || old < 0) return {};
    }
    return math::times(read(step.forces, old), step.warm_start * step.seconds);
  }

  /// Of all but J and the start, for a slot that is in use.
  [[nodiscard]] STICTION_HD bool has_valid_values(int slot) const {
    const Triple compliance = read(given.compliance, slot);
    const Triple target = read(given.target, slot);
    bool valid = math::all_finite(target) && math::largest_magnitude(target) <= kWidestScale &&
                 math::all_finite(compliance) && compliance[0] >= 0 && compliance[1] >= 0 &&
                 compliance[1] == compliance[2];
    if (is_step()) {
      valid =
          valid && math::all_finite(Triple{step.gaps[slot], size_of(slot), 0}) && size_of(slot) > 0;
    }
    const ConstraintLaw law = law_of(slot);
    if (law.is_contact) return valid && law.mu >= 0 && law.mu < HUGE_VAL;
    const auto [lower, upper, anchor] = law.bounds;
    int siblings = 0;
    for (int other = contacts; anchor >= 0 && other < slot; ++other) {
      siblings += anchor_of(other) == anchor ? 1 : 0;
    }
    return valid && lower <= upper && lower < HUGE_VAL && upper > -HUGE_VAL &&
           siblings < kMostScaledRows;
  }
};

}  // namespace stiction::kernels::joint
