#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "exec/interruption.hpp"
#include "io/sparse_matrix.hpp"

namespace stiction::io {

/// Products with HᵀM⁻¹H, through sparse factors of M. It serves one thread at a time.
class FactoredMass {
 public:
  enum class Orientation : std::uint8_t { plain, transposed };

  using Interruption = kernels::cpu::Interruption;
  struct Interrupted : std::exception {};

  /// M must have no zero column. The entries may come in any order. Refuses a singular M, and
  /// throws Interrupted if it is broken off.
  FactoredMass(SparseMatrix mass, SparseMatrix h, const Interruption& interruption);
  FactoredMass(FactoredMass&& other) noexcept;
  ~FactoredMass();

  /// An estimate of the relative error of a product.
  [[nodiscard]] double uncertainty() const;

  /// HᵀM⁻¹f
  [[nodiscard]] std::vector<double> free_velocities(const std::vector<double>& f) const;

  /// HᵀM⁻¹H r, for one r or for several in a row.
  [[nodiscard]] std::vector<double> velocities(const std::vector<double>& r,
                                               Orientation orientation = Orientation::plain) const;

  /// The diagonal that HᵀM⁻¹H would have if M had only its own.
  [[nodiscard]] std::vector<double> lumped_diagonal() const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace stiction::io
