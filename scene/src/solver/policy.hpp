#pragma once

#include <BulletDynamics/ConstraintSolver/btContactSolverInfo.h>

#include <algorithm>
#include <cmath>

#include "policy/time_step.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/lcp/settings.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::solver {

/// How hard a step tries, from our settings and the world's.
struct Policy {
  // In m/s. In free fall q is rounding noise, and no error could be small beside it.
  static constexpr double kLeastSpeed = 0.1;
  // Bodies rest on each other unless a step parts them, or brings them closer, by these shares of
  // the distance at which Bullet drops a point. A stack may sink while it takes up its load.
  static constexpr btScalar kLeastParting = 0.03;
  static constexpr btScalar kLeastApproach = 0.06;
  // Bullet's default factor on a warm start.
  static constexpr btScalar kWarmStartWhileParting = 0.85;
  // Overlap is removed a share at a time, so its solve need not be exact.
  static constexpr double kOverlapTolerance = 1e-2;

  BulletSettings settings;
  btContactSolverInfo info{};

  void validate() const {
    if (!(settings.tolerance >= 0 && std::isfinite(settings.tolerance))) {
      throw InputError("tolerance must be finite and not negative");
    }
    if (settings.max_iterations < 0) throw InputError("max_iterations must not be negative");
    if (settings.method != Method::automatic && settings.method != Method::pgs) {
      throw InputError("method must be automatic or pgs");
    }
    if (!(info.m_timeStep > 0 && std::isfinite(info.m_timeStep))) {
      throw InputError("m_timeStep must be finite and positive");
    }
    if (info.m_numIterations < 0) throw InputError("m_numIterations must not be negative");
    if (!(info.m_sor > 0 && info.m_sor < 2)) {
      throw InputError("m_sor must lie strictly between 0 and 2");
    }
  }

  [[nodiscard]] bool is_fixed() const { return settings.tolerance == 0; }
  [[nodiscard]] bool starts_warm() const {
    return (info.m_solverMode & SOLVER_USE_WARMSTARTING) != 0;
  }
  [[nodiscard]] bool keeps_history() const { return starts_warm() && !is_fixed(); }

  /// The share of the remembered impulses that a solve starts from.
  [[nodiscard]] btScalar warm_start_factor() const {
    if (!starts_warm()) return 0;
    return is_fixed() ? info.m_warmstartingFactor : 1;
  }

  [[nodiscard]] Settings for_island(int constraints, Backend backend) const {
    Settings chosen{.tolerance = settings.tolerance,
                    .max_iterations = most_sweeps(constraints, backend),
                    .relaxation = info.m_sor};
    // With no sweep for a warm start that passes, a body at rest would creep by the tolerance.
    chosen.min_iterations = std::min<std::int64_t>(info.m_numIterations, chosen.max_iterations);
    chosen.least_q_norm = kLeastSpeed;
    chosen.method = Method::pgs;  // The limits above are budgets of time, in sweeps.
    return chosen;
  }

  [[nodiscard]] Settings for_overlaps(int constraints, Backend backend) const {
    Settings chosen = for_island(constraints, backend);
    if (is_fixed()) return chosen;
    chosen.tolerance = std::max(chosen.tolerance, kOverlapTolerance);
    chosen.max_iterations = std::max(chosen.max_iterations / 2, chosen.min_iterations);
    return chosen;
  }

  /// For an island with this result from its sweeps. With no iterations, it is to keep that.
  [[nodiscard]] Settings for_hard_island(int constraints, const Result& swept) const {
    const std::int64_t steps = policy::newton_steps_in_step(
        constraints, swept, most_sweeps(constraints, Backend::cpu), settings.max_iterations > 0);
    return {.tolerance = settings.tolerance,
            .max_iterations = settings.method == Method::automatic ? steps : 0,
            .least_q_norm = kLeastSpeed,
            .method = Method::newton};
  }

  [[nodiscard]] std::int64_t most_sweeps(int constraints, Backend backend) const {
    if (is_fixed()) return info.m_numIterations;
    if (settings.max_iterations > 0) return settings.max_iterations;
    return policy::sweeps_in_step(constraints, backend, info.m_numIterations);
  }
};

}  // namespace stiction::solver
