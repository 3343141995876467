#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "contact/methods/system.hpp"

namespace stiction {

/// A valid problem of any form and precision in host memory, for the methods that assemble W.
class HostProblem {
 public:
  /// Whole islands, in ascending order.
  using Constraints = std::span<const int>;

  HostProblem() = default;
  HostProblem(const HostProblem&) = delete;
  HostProblem& operator=(const HostProblem&) = delete;
  virtual ~HostProblem() = default;

  [[nodiscard]] virtual int constraint_count() const = 0;

  /// At least as many as their part of W has nonzeros.
  [[nodiscard]] virtual double most_entries(Constraints some) const = 0;
  [[nodiscard]] virtual methods::System assemble(Constraints some) = 0;

  /// Its own impulses, in the order of that system's rows.
  [[nodiscard]] virtual methods::Values impulses(Constraints some) const = 0;
  virtual void set_impulses(Constraints some, const methods::Values& x) = 0;
  /// The same in the caller's layout and precision.
  [[nodiscard]] virtual std::span<std::byte> impulse_bytes() = 0;
};

/// The form's arrays must outlive it. Its impulses start as zeros.
template <class Form>
std::unique_ptr<HostProblem> make_host_problem(const Form& form, std::size_t impulse_count);

}  // namespace stiction
