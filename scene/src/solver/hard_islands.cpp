#include "solver/hard_islands.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include "solver/parallel.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::solver {
namespace {

// Short of the tolerance, Newton's iterate may lie outside the cones, and makes a rough warm start.
constexpr double kLeastGain = 0.1;

int constraints_of(const World& world) { return world.contacts.count + world.rows.count; }

// In its batch, an island's impulses lie in two runs. Here it has copies, so a failure spoils
// nothing.
void solve_island(Arrays& arrays, const Batch& batch, const World& world, const Settings& settings,
                  Result& result) {
  const auto of_contacts = part(arrays.impulses, batch.contact_impulses(world));
  const auto of_rows = part(arrays.impulses, batch.row_impulses(world));
  std::vector<Real> impulses(of_contacts.begin(), of_contacts.end());
  impulses.insert(impulses.end(), of_rows.begin(), of_rows.end());
  std::vector<Twist<Real>> velocities(world.bodies.count);
  std::vector<Real> joint_changes(world.freedoms.count);

  const Result found = ContactSolver<Real>(Device::cpu(1), settings)
                           .solve(arrays.problem(world), impulses, velocities, joint_changes);
  result.iterations += found.iterations;
  if (found.status != Status::solved && !(found.error < kLeastGain * result.error)) return;
  const auto first_of_rows = impulses.begin() + std::ssize(of_contacts);
  std::copy(impulses.begin(), first_of_rows, of_contacts.begin());
  std::copy(first_of_rows, impulses.end(), of_rows.begin());
  std::ranges::copy(velocities, part(arrays.velocities, world.bodies).begin());
  std::ranges::copy(joint_changes, part(arrays.joint_changes, world.freedoms).begin());
  result.error = found.error;
  result.method = found.method;
  if (found.status == Status::solved) result.status = Status::solved;
}

}  // namespace

void solve_hard_islands(Arrays& arrays, const IslandLayout& layout, const Policy& policy,
                        int threads, std::span<Result> results) {
  const auto settings_of = [&](int index) {
    return policy.for_hard_island(constraints_of(layout.worlds()[index]), results[index]);
  };
  std::vector<int> hard;
  for (int index = 0; index < std::ssize(results); ++index) {
    if (results[index].status == Status::solved) continue;
    if (settings_of(index).max_iterations > 0) hard.push_back(index);
  }
  const auto solve = [&](int at) {
    const int index = hard[at];
    try {
      solve_island(arrays, layout.batch_of(index), layout.worlds()[index], settings_of(index),
                   results[index]);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the sweeps' answer stands.
    }
  };
  for_each_index(static_cast<int>(hard.size()), threads, solve, /*items_per_thread=*/1);
}

}  // namespace stiction::solver
