#pragma once

#include <functional>
#include <vector>

#include "io/stored_problem.hpp"

namespace stiction::io {

struct Reduction {
  std::vector<double> q{};
  double uncertainty = 0;  ///< An estimate of the relative error in W and q.
};

/// Eliminates v from M v = H r + f and u = Hᵀv + w, which leaves u = W r + q with
///
///     W = HᵀM⁻¹H,    q = HᵀM⁻¹f + w.
///
/// Passes terms that add up to W to `add`, in time and memory that follow M's factors and W's
/// blocks. Refuses a singular M.
Reduction reduce_to_local(const StoredProblem& problem,
                          const std::function<void(const Entry&)>& add);

}  // namespace stiction::io
