#pragma once

#include <span>
#include <vector>

#include "block.hpp"
#include "stiction/lcp/cholesky.hpp"

namespace stiction::elastic {

/// The axis of each of a contact's rows. As usual where slopes are small, every normal is vertical,
/// and so W never changes.
inline constexpr Index kAxisOfRow{1, 0, 2};

/// Implicit Euler steps of a block whose top face moves with a grip.
///
/// Let d be the displacement relative to the grip, v the velocity, g the grip's, and J the matrix
/// that picks the sole's rows. With the contact impulses r, a step of length h is
///
///     M (v⁺ - v) = -h K d⁺ + Jᵀ r,  with d⁺ = d + h (v⁺ - g).
///
/// With H = M + h² K, that is v⁺ = g + H⁻¹(M (v - g) - h K d + Jᵀ r). So the sole's velocity is
/// what it would be without contact, plus W r, where W = J H⁻¹ Jᵀ.
class Dynamics {
 public:
  Dynamics(const Block& block, double time_step, const Device& device);

  /// W, which is symmetric.
  [[nodiscard]] const std::vector<double>& compliance() const { return compliance_; }

  /// Finds the velocity that a step would end with if nothing touched.
  const std::vector<double>& predict(const Triple& grip_velocity);

  /// Completes the predicted step.
  void advance(std::span<const double> impulses);

  void rest_at(const Triple& grip);

  [[nodiscard]] const Block& block() const { return block_; }
  [[nodiscard]] const Triple& grip() const { return grip_; }
  [[nodiscard]] const std::vector<double>& displacement() const { return displacement_; }
  [[nodiscard]] const std::vector<double>& velocity() const { return velocity_; }
  [[nodiscard]] Triple position(int node) const;

  /// The column of J's one entry in a row.
  static std::size_t freedom_of(std::size_t row) { return row - row % 3 + kAxisOfRow[row % 3]; }

 private:
  void factor();
  void find_compliance();

  Block block_;
  double h_;
  std::vector<double> masses_;
  Cholesky<double> cholesky_;
  std::vector<double> compliance_;

  Triple grip_{};
  Triple grip_velocity_{};
  std::vector<double> displacement_;
  std::vector<double> velocity_;
  std::vector<double> prediction_;
};

}  // namespace stiction::elastic
