#pragma once

#include <BulletDynamics/ConstraintSolver/btContactSolverInfo.h>

#include <algorithm>
#include <cmath>

#include "stiction/kernels/errors.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::solver {

/// Our settings and the world's.
struct Policy {
  // In m/s. In free fall q is rounding noise, and no error could be small beside it.
  static constexpr double kLeastSpeed = 0.1;

  BulletSettings settings;
  btContactSolverInfo info{};

  void validate() const {
    if (!(settings.tolerance >= 0 && std::isfinite(settings.tolerance))) {
      throw InputError("tolerance must be finite and not negative");
    }
    if (!(settings.budget >= 0 && std::isfinite(settings.budget))) {
      throw InputError("budget must be finite and not negative");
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

  [[nodiscard]] const Policy& validated() const {
    validate();
    return *this;
  }

  [[nodiscard]] bool is_fixed() const { return settings.tolerance == 0; }

  /// The share of the remembered impulses that a solve starts from.
  [[nodiscard]] btScalar warm_start_factor() const {
    if ((info.m_solverMode & SOLVER_USE_WARMSTARTING) == 0) return 0;
    return is_fixed() ? info.m_warmstartingFactor : 1;
  }

  /// The world's iterations scale the budget, as they scale the work of Bullet's own solver.
  [[nodiscard]] double budget() const {
    return settings.budget * info.m_numIterations / StepSettings{}.sweeps;
  }

  [[nodiscard]] StepSettings for_stepper() const {
    return {.tolerance = settings.tolerance,
            .budget = budget(),
            .sweeps = info.m_numIterations,
            .max_sweeps = settings.max_iterations,
            .method = settings.method,
            .variant = settings.variant,
            .relaxation = info.m_sor,
            .warm_start = warm_start_factor(),
            .least_speed = kLeastSpeed,
            .least_bounce_speed = std::max<double>(info.m_restitutionVelocityThreshold, 0),
            .deep_overlap = std::max<double>(-info.m_splitImpulsePenetrationThreshold, 0),
            .deep_turn_share = info.m_splitImpulseTurnErp};
  }
};

}  // namespace stiction::solver
