#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "exec/summation.hpp"
#include "graph/islands.hpp"
#include "math/residual.hpp"

namespace stiction::kernels::math {

/// What a check has gathered from some of a problem's constraints. Partial certificates merge.
///
/// It keeps the terms of the island that it saw last to itself, so that the threads of a large one
/// do not queue up at its state.
struct Certificate {
  EuclideanNorm residual{};
  EuclideanNorm reference{};
  Fault fault{};
  Island* island = nullptr;
  double excess = 0;
  double need = 0;

  STICTION_HD void add(Island& own, const ErrorTerms<double>& terms) {
    residual.add(terms.residual);
    reference.add(terms.reference);
    const double beyond = terms.residual - terms.rounding;
    add_largest(own, std::isnan(beyond) ? std::numeric_limits<double>::infinity() : beyond,
                terms.reference);
  }

  STICTION_HD void add_largest(Island& own, double own_excess, double own_need) {
    if (island != &own) {
      flush();
      island = &own;
      excess = need = 0;
    }
    excess = larger(own_excess, excess);
    need = larger(own_need, need);
  }

  /// Passes those terms on to their island.
  STICTION_HD void flush() const {
    if (island == nullptr) return;
    raise_to(island->excess, excess);
    raise_to(island->need, need);
  }

  STICTION_HD void merge(const Certificate& other) {
    residual.merge(other.residual);
    reference.merge(other.reference);
    fault.merge(other.fault);
    if (other.island != nullptr) add_largest(*other.island, other.excess, other.need);
  }

  // scaled = max_i (‖F_i(r)‖ - rounding_i) / max_i ‖F_i(0)‖,   plain = ‖F(r)‖ / ‖q‖
  /// Of an island, once all has been merged and flushed. Where the divisor is 0, it is absolute.
  [[nodiscard]] STICTION_HD double error(const Island& own, const StopCriteria& criteria) const {
    const bool scaled = criteria.measure == ErrorMeasure::scaled;
    // An infinite divisor would make any residual pass.
    const double divisor = std::clamp(scaled ? own.need : reference.value(), criteria.least_q,
                                      std::numeric_limits<double>::max());
    const double error = (scaled ? own.excess : residual.value()) / (divisor > 0 ? divisor : 1);
    return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
  }
};

}  // namespace stiction::kernels::math
