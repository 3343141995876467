#pragma once

#include <span>

#include "bullet/body_table.hpp"

namespace stiction::solver {

/// A manifold or a joint: constraints between two members, and their places in the step's arrays.
struct Edge {
  int a = kGround;
  int b = kGround;
  Slice contacts{};
  Slice rows{};

  [[nodiscard]] bool is_empty() const { return contacts.count + rows.count == 0; }
};

struct Wrench {
  btVector3 force{0, 0, 0};
  btVector3 torque{0, 0, 0};
};

/// An edge's part of the arrays, with the stepper's indices of its bodies.
struct ConstraintSlice {
  int a = kGround;
  int b = kGround;
  int first_contact = 0;
  std::span<StepContact<Real>> contacts{};
  std::span<StepRow<Real>> rows{};
  std::span<const Real> contact_impulses{};
  std::span<const Real> row_impulses{};
};

/// For a manifold or a joint. The stamp tells it from an earlier one at the same address.
inline std::uint64_t id_of(const void* address, int stamp) {
  return reinterpret_cast<std::uintptr_t>(address) ^ static_cast<std::uint64_t>(stamp) << 48;
}

}  // namespace stiction::solver
