#include "solver/solvers.hpp"

#include <algorithm>

namespace stiction::solver {
namespace {

// With fewer constraints, the transfers and launches cost more than the GPU saves.
constexpr int kFewestOnGpu = 4096;

World within(const World& span, World world) {
  for (const auto slice : kSlices) (world.*slice).first -= (span.*slice).first;
  return world;
}

void release(Arrays& arrays, const Batch& batch, const World& world) {
  const auto zero = [&arrays](int first, int count) {
    std::fill_n(arrays.impulses.begin() + first, count, 0);
  };
  zero(batch.contact_impulse(world.contacts.first), 3 * world.contacts.count);
  zero(batch.row_impulse(world.rows.first), world.rows.count);
  std::ranges::fill(part(arrays.joint_changes, world.freedoms), 0);
  for (int body = world.bodies.first; body < world.bodies.first + world.bodies.count; ++body) {
    arrays.velocities[body] = arrays.bodies[body].velocity;
  }
}

}  // namespace

Solvers::Solvers(const Device& device)
    : device_(device), cpu_(Device::cpu(device.threads())), gpu_(device) {}

Backend Solvers::backend_for(const World& span) const {
  const bool small = span.contacts.count + span.rows.count < kFewestOnGpu;
  return gpu_allowed_ && !(device_.automatic() && small) ? device_.backend() : Backend::cpu;
}

void Solvers::solve(Arrays& arrays, const World& span, std::span<const World> worlds,
                    const Settings& settings, std::span<Result> results) {
  const Batch batch{.span = span};
  BodyProblem<Real> problem = arrays.problem(span);
  const auto joint_changes = part(arrays.joint_changes, span.freedoms);
  const auto impulses = part(arrays.impulses, {batch.contact_impulse(span.contacts.first),
                                               static_cast<int>(problem.impulse_count())});
  const auto velocities = part(arrays.velocities, span.bodies);
  const bool on_gpu = backend_for(span) == Backend::cuda;
  ContactSolver<Real>& solver = on_gpu ? gpu_ : cpu_;
  solver.settings() = settings;

  if (worlds.size() == 1) {
    try {
      results[0] = solver.solve(problem, impulses, velocities, joint_changes);
    } catch (const InputError&) {
      results[0] = {.status = Status::invalid_input};
    }
  } else {
    worlds_.clear();
    for (const World& world : worlds) worlds_.push_back(within(span, world));
    problem.worlds = worlds_;
    solver.enqueue(problem, impulses, velocities, results, joint_changes);
    if (on_gpu) device_.synchronize();
  }
  for (std::size_t index = 0; index < worlds.size(); ++index) {
    if (results[index].status == Status::invalid_input) release(arrays, batch, worlds[index]);
  }
}

Result Solvers::solve(Arrays& arrays, const Settings& settings) {
  const World whole = arrays.whole();
  Result result;
  solve(arrays, whole, {&whole, 1}, settings, {&result, 1});
  return result;
}

}  // namespace stiction::solver
