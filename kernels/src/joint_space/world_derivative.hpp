#pragma once

// The vector-Jacobian product of one world's solution, by implicit differentiation.
//
// With the loss's gradients g_x by the impulses and g_v by the new velocities, each island gives
// the gradient y by a change of its rows' velocities, and a p with f = M p = g_v + Jᵀy. The
// gradients are then f by the given velocities, -y by the targets, y x by the compliances, -p Δvᵀ
// by M, and y vᵀ + x pᵀ by J.

#include "joint_space/island_adjoint.hpp"

namespace stiction::kernels::joint {

/// Of one constraint.
struct Adjoint {
  Triple y{};
  /// The gradient by its μ, or by the bound that it is at.
  double parameter = 0;
  bool at_lower = false;
};

struct DerivedWorld : World<double> {
  JointGradientForm seeds_and_gradients{};
  /// For each constraint of the world.
  Adjoint* adjoints = nullptr;
  /// f and p
  double* adjoint_forces = nullptr;
  double* adjoint_change = nullptr;
  AdjointArrays island{};

  STICTION_HD void select(const JointForm& all, const JointGradientForm& given,
                          std::ptrdiff_t world) {
    input = {all, world};
    seeds_and_gradients = given;
    seeds_and_gradients.impulse_seeds.advance(world * all.rows());
    seeds_and_gradients.velocity_seeds.advance(world * all.freedoms);
    advance(seeds_and_gradients.gradients, all, world);
  }

  STICTION_HD void plan_own_world(int constraints) {
    memory.provide(adjoint_forces, input.freedoms);
    memory.provide(adjoint_change, input.freedoms);
    memory.provide(adjoints, constraints);
  }

  STICTION_HD void plan_own_island(TieredArena& rest) {
    island.plan(rest, input.freedoms, system.rows());
  }
};

template <class Team>
class WorldDerivative {
 public:
  STICTION_HD WorldDerivative(const Team& team, DerivedWorld& world)
      : team_(team),
        world_(world),
        input_(world.input),
        system_(world.system),
        at_(world.at),
        gradients_(world.seeds_and_gradients.gradients) {}

  /// Returns false if the world has the status `invalid_input`, which it also gets if it does not
  /// fit in the memory.
  [[nodiscard]] STICTION_HD bool run() {
    const Status status = find_adjoints();
    status == Status::solved ? write_gradients() : write_zeros();
    if (team_.leads()) {
      *input_.results = {.status = status,
                         .backend = Team::kOnHost ? Backend::cpu : Backend::cuda,
                         .method = Method::newton,
                         .error = error_};
    }
    return status != Status::invalid_input;
  }

 private:
  [[nodiscard]] STICTION_HD Triple seed(int slot) const {
    return input_.read(world_.seeds_and_gradients.impulse_seeds, slot);
  }

  [[nodiscard]] STICTION_HD bool read_seeds() const {
    int faults = team_.template accumulate<int>(world_.graph.count, [this](int& found, int place) {
      const int slot = world_.graph.slots[place];
      const bool finite =
          math::all_finite(seed(slot)) && math::all_finite(input_.read(input_.impulses, slot));
      found += finite ? 0 : 1;
    });
    faults += team_.template accumulate<int>(input_.freedoms, [this](int& found, int j) {
      world_.adjoint_forces[j] = world_.seeds_and_gradients.velocity_seeds[j];
      found += std::isfinite(world_.adjoint_forces[j]) ? 0 : 1;
    });
    return team_.combine(faults) == 0;
  }

  STICTION_HD void find_adjoint_change() const {
    world_.mass.solve(team_, input_.given.mass, system_.algebra, world_.adjoint_forces,
                      world_.adjoint_change, HUGE_VAL,
                      [this](int j) { return math::CompensatedSum{world_.adjoint_forces[j]}; });
  }

  [[nodiscard]] STICTION_HD Status find_adjoints() {
    const auto plan = [this](int constraints) { world_.plan_own_world(constraints); };
    if (!world_.load(team_, plan) || !read_seeds()) return Status::invalid_input;
    const auto plan_island = [this](TieredArena& rest) { world_.plan_own_island(rest); };
    for (int count = 0; (count = world_.graph.find_next_island(team_)) > 0;) {
      if (!world_.gather(team_, count, plan_island)) return Status::invalid_input;
      error_ = math::larger(world_.check(team_, HUGE_VAL) / world_.find_need(team_), error_);
      world_.keep_change(team_);
      if (!(error_ <= input_.criteria.tolerance) || !solve_island()) return Status::stalled;
    }
    if (world_.graph.count == 0) find_adjoint_change();
    return Status::solved;
  }

  [[nodiscard]] STICTION_HD Adjoint adjoint_of(int index) const {
    const ConstraintLaw& law = system_.laws[index];
    const Linearisation& line = at_.lines[index];
    const Triple& y = at_.dx[index];
    const Triple z = line.to_own_axes(at_.x[index]);
    if (!law.is_contact) {
      const int anchor = law.bounds.scaled_by;
      const RowTrial trial(system_.laws, at_.best, at_.u, index);
      const double factor = anchor < 0 ? 1 : at_.best[anchor][0];
      return {y, trial.is_free() ? 0 : z[0] * factor, trial.is_at_lower()};
    }
    const bool has_tangents = law.diagonal[1] > 0 || law.diagonal[2] > 0;
    if (line.b[0] == 0 || line.b[1] != 0 || !has_tangents) return {y};
    // Without friction the equations have no axis of their own, and friction would oppose the slip.
    const Triple& u = at_.u[index];
    const double slip = math::slip_of(u);
    const double against_slip = slip > 0 ? -(z[1] * u[1] + z[2] * u[2]) / slip : 0;
    return {y, (line.k > 0 ? z[1] : against_slip) * at_.best[index][0]};
  }

  [[nodiscard]] STICTION_HD bool solve_island() const {
    const auto seed_of = [this](int index) { return seed(world_.slots[index]); };
    IslandAdjoint<Team> adjoint(team_, world_, world_.island);
    if (!adjoint.solve(seed_of, world_.adjoint_forces, world_.adjoint_change)) return false;
    team_.for_each(system_.count, [this](int index) {
      world_.adjoints[world_.graph.members[index]] = adjoint_of(index);
    });
    return true;
  }

  /// Sets row i of a matrix with a column for each freedom to `entry(j)`.
  template <class Entry>
  STICTION_HD void write_row(const Reals& matrix, int i, const Entry& entry) const {
    team_.distribute(input_.freedoms,
                     [&](int j) { matrix.set(i * input_.freedoms + j, entry(j)); });
  }

  STICTION_HD void write_slot(int slot, const Adjoint& own, const Triple& x) const {
    input_.write(gradients_.target, slot, math::opposite(own.y));
    input_.write(gradients_.compliance, slot, math::each_times(own.y, x));
    if (slot < input_.contacts) return gradients_.mu.set(slot, own.parameter);
    gradients_.lower.set(slot - input_.contacts, own.at_lower ? own.parameter : 0);
    gradients_.upper.set(slot - input_.contacts, own.at_lower ? 0 : own.parameter);
  }

  STICTION_HD void write_gradients() const {
    const double* const p = world_.adjoint_change;
    const double* const change = world_.total_change;
    double* const v = world_.change;
    team_.for_each(input_.freedoms, [&](int j) {
      v[j] = input_.given.velocity[j] + change[j];
      gradients_.velocity.set(j, world_.adjoint_forces[j]);
    });
    const int* const places = world_.graph.places;
    team_.distribute(input_.slots(), [&](int slot) {
      const bool idle = places[slot] < 0;
      write_slot(slot, idle ? Adjoint{} : world_.adjoints[places[slot]],
                 idle ? Triple{} : input_.read(input_.impulses, slot));
    });
    for (int i = 0; gradients_.mass.exists() && i < input_.freedoms; ++i) {
      write_row(gradients_.mass, i,
                [&](int j) { return -(p[i] * change[j] + change[i] * p[j]) / 2; });
    }
    for (int row = 0; gradients_.jacobian.exists() && row < input_.rows(); ++row) {
      const int slot = input_.layout().constraint_of(row);
      const int axis = row - input_.layout().first_row_of(slot);
      const double y = places[slot] < 0 ? 0 : world_.adjoints[places[slot]].y[axis];
      const double x = places[slot] < 0 ? 0 : input_.impulses[row];
      write_row(gradients_.jacobian, row, [&](int j) { return y * v[j] + x * p[j]; });
    }
  }

  STICTION_HD void write_zeros() const {
    const auto clear = [this](const Reals& array, int count) {
      team_.distribute(array.exists() ? count : 0, [&](int index) { array.set(index, 0); });
    };
    clear(gradients_.mass, input_.freedoms * input_.freedoms);
    clear(gradients_.jacobian, input_.rows() * input_.freedoms);
    clear(gradients_.velocity, input_.freedoms);
    team_.distribute(input_.slots(), [this](int slot) { write_slot(slot, {}, {}); });
  }

  const Team& team_;
  DerivedWorld& world_;
  const WorldInput& input_;
  const System<SmallAlgebra<double>>& system_;
  const WarmArrays& at_;
  const JointArrays& gradients_;
  double error_ = 0;
};

}  // namespace stiction::kernels::joint
