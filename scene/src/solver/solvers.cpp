#include "solver/solvers.hpp"

#include <algorithm>

#include "policy/placement.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::solver {
namespace {

policy::Shape shape_of(const World& span) {
  return {.form = policy::Shape::Form::bodies,
          .constraints = static_cast<std::size_t>(span.contacts.count + span.rows.count)};
}

World within(const World& span, World world) {
  for (const auto slice : kSlices) (world.*slice).first -= (span.*slice).first;
  return world;
}

void release(Arrays& arrays, const Batch& batch, const World& world) {
  std::ranges::fill(part(arrays.impulses, batch.contact_impulses(world)), 0);
  std::ranges::fill(part(arrays.impulses, batch.row_impulses(world)), 0);
  std::ranges::fill(part(arrays.joint_changes, world.freedoms), 0);
  for (int body = world.bodies.first; body < world.bodies.first + world.bodies.count; ++body) {
    arrays.velocities[body] = arrays.bodies[body].velocity;
  }
}

}  // namespace

Solvers::Solvers(const Device& device, Variant variant)
    : device_(device), variant_(variant), cpu_(Device::cpu(device.threads())), gpu_(device) {
  policy::place(device, variant, shape_of({}));
}

Backend Solvers::backend_for(const World& span) const {
  return gpu_allowed_ ? policy::place(device_, variant_, shape_of(span)).backend : Backend::cpu;
}

// The named one cannot serve once the CPU has taken over, nor `per_colour` for a batch.
Variant Solvers::variant_for(Backend backend, std::size_t worlds) const {
  if (backend == Backend::cpu && !policy::runs_on_cpu(variant_)) return Variant::automatic;
  return variant_ == Variant::per_colour && worlds > 1 ? Variant::automatic : variant_;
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
  solver.settings().variant = variant_for(backend_for(span), worlds.size());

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
