#pragma once

#include <array>
#include <vector>

#include "stiction/kernels/internal/body_form.hpp"

namespace stiction::kernels {

/// A contact or a bounded row as three rows of J and M⁻¹Jᵀ, in float64. A bounded row uses only the
/// first. One that moves no body is all zeros.
struct Linearised {
  /// The three rows' entries for one joint velocity.
  struct Freedom {
    Vector3<double> jacobian{};
    Vector3<double> response{};
  };
  struct Side {
    /// kGround also for a body that cannot move. An articulation goes by its first link, and takes
    /// one side even if both bodies are its links.
    int body = kGround;
    std::array<Twist<double>, 3> jacobian{};
    std::array<Twist<double>, 3> response{};
    std::vector<Freedom> freedoms{};
  };
  std::array<Side, 2> sides{};
  Vector3<double> compliance{};
  Vector3<double> q{};
  /// The part of its residual that the problem's precision accounts for.
  double rounding = 0;

  [[nodiscard]] bool idle() const { return sides[0].body == kGround && sides[1].body == kGround; }
};

/// The contacts and then the rows of a valid form's first world, which is in host memory.
template <class T>
std::vector<Linearised> linearise(const BodyForm<T>& form);

/// The block of J M⁻¹ Jᵀ with the rows of one constraint and the columns of another, row by row.
std::array<double, 9> coupling(const Linearised& rows, const Linearised& columns);

}  // namespace stiction::kernels
