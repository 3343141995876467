#include "solver/step.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <limits>
#include <utility>

#include "solver/energy_guard.hpp"
#include "solver/hard_islands.hpp"
#include "solver/squeeze.hpp"

namespace stiction::solver {

Step::Step(const Device& device, const BulletSettings& settings, bool articulated)
    : policy_{settings},
      threads_(device.threads()),
      articulated_(articulated),
      solvers_(device, settings.variant) {
  policy_.validate();
}

// Bullet is not written for exceptions, and its world would be left half stepped.
template <class Work>
void Step::guarded(const Work& work) noexcept {
  const auto start = std::chrono::steady_clock::now();
  const auto note = [this](const char* cause) noexcept {
    report_.status = Status::invalid_input;
    try {
      report_.faults.push_back({nullptr, std::string("the step was not solved: ") + cause});
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the status must do.
    }
  };
  try {
    work();
  } catch (const std::exception& error) {
    note(error.what());
  } catch (...) {
    note("a joint threw an exception");
  }
  report_.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Step::begin(int manifold_count) noexcept {
  open_ = true;
  expects_groups_ = manifold_count > 0;
  groups_.clear();
  report_ = {.status = policy_.is_fixed() ? Status::unchecked : Status::solved};
}

// A pool gives each group to whichever of its solvers is free, and begins no step. What a solver
// remembered from such a call would depend on the threads' timing.
void Step::add(const Group& group, const btContactSolverInfo& info) noexcept {
  const std::scoped_lock lock(adding_);
  const bool alone = !open_;
  if (alone) {
    forget();
    begin(0);
  }
  has_had_group_ = true;
  guarded([&] { groups_.add(group); });
  if (alone) finish(info);
}

void Step::finish(const btContactSolverInfo& info) noexcept {
  if (!std::exchange(open_, false)) return;
  policy_.info = info;
  guarded([this] { run(); });
  guarded([this] { table_.dismiss(threads_); });
}

void Step::forget() {
  joints_.forget();
  warm_starts_.forget();
}

void Step::run() {
  merged_ = false;
  layout_.clear();
  // A threaded world passes no group while all its bodies sleep. A multibody world, which sets this
  // flag, never passes one to a solver that it was given in the wrong way.
  const bool may_be_multibody = (policy_.info.m_solverMode & SOLVER_USE_2_FRICTION_DIRECTIONS) != 0;
  if (!has_had_group_ && (expects_groups_ || may_be_multibody)) {
    throw InputError(
        "the world passed its bodies to another solver. A btMultiBodyDynamicsWorld needs a "
        "BulletMultiBodySolver, in its constructor or through setMultiBodyConstraintSolver");
  }
  policy_.validate();
  const Group all = groups_.merged();
  manifolds_ = all.manifolds;
  given_joints_ = all.joints;
  table_.gather(all.objects, policy_.info, threads_, report_.faults);
  if (articulated_) {
    multibodies_.gather(manifolds_, all.link_constraints, policy_.info, table_, report_.faults);
  }
  survey_manifolds();
  if (policy_.keeps_history()) warm_starts_.advance(manifold_count());
  joints_.gather(given_joints_, policy_.info, table_, edges_, report_.faults);
  multibodies_.append_edges(edges_);
  try {
    solvers_.allow_gpu(true);
    solve();
  } catch (const DeviceError& error) {
    report_.device_failure = error.what();
    solvers_.allow_gpu(false);
    solve();
  }
  write_back();
  summarise();
}

void Step::survey_manifolds() {
  edges_.resize(manifolds_.size());
  points_.resize(manifolds_.size());
  for_each_index(manifold_count(), threads_, [this](int index) {
    prefetch(*manifolds_[std::min(index + 2 * kAhead, manifold_count() - 1)], 0);
    const btPersistentManifold& given = *manifolds_[index];
    if (given.getNumContacts() == 0) return survey_manifold(index, kGround, kGround);
    survey_manifold(index, table_.find(*given.getBody0()), table_.find(*given.getBody1()));
  });
  for (int index = 0; index < manifold_count(); ++index) {
    if (std::min(edges_[index].a, edges_[index].b) != BodyTable::kUnlisted) continue;
    const int a = table_.enlist(*manifolds_[index]->getBody0(), policy_.info, report_.faults);
    const int b = table_.enlist(*manifolds_[index]->getBody1(), policy_.info, report_.faults);
    survey_manifold(index, a, b);
  }
}

void Step::survey_manifold(int index, int a, int b, bool quick) {
  edges_[index] = {a, b};
  const bool ready = a != b && std::min(a, b) != BodyTable::kUnlisted;
  points_[index] = ready ? manifold(index).survey(edges_[index], quick) : Points{};
}

// With a fixed number of sweeps, islands gain nothing from being apart, unless one of them fails.
void Step::solve() {
  assemble(policy_.is_fixed() ? IslandLayout::Islands::together : IslandLayout::Islands::apart);
  if (!policy_.is_fixed()) press_squeezed_bodies(arrays_, layout_);
  solve_batches();
  if (layout_.island_count() > std::ssize(results_) && has_failed(results_.front())) {
    assemble(IslandLayout::Islands::apart);
    solve_batches();
  }
  solve_hard_islands(arrays_, layout_, policy_, threads_, results_);
  solve_overridden_joints();
  guard_energy(arrays_, layout_, results_, threads_);
  if (!correction_.solve(arrays_, layout_, results_, policy_, solvers_)) {
    report_.faults.push_back({nullptr, "overlaps were left, since their solve overflowed"});
  }
}

void Step::assemble(IslandLayout::Islands islands) {
  do {
    layout_.plan(table_, edges_, islands);
    arrays_.resize(layout_.whole());
    for_each_manifold([this](int index) { build_manifold(index); });
  } while (amend_manifolds());
  for_each_index(table_.size(), threads_, [this](int member) {
    const int place = layout_.place(member);
    if (place != kGround) arrays_.bodies[place] = table_.state(member);
  });
  for_each_index(joint_count(), threads_, [this](int joint) {
    if (joint_edge(joint).world >= 0) {
      joints_.build(joint, arrays_.slice(layout_, joint_edge(joint)), policy_.warm_start_factor());
    }
  });
  for (int row = 0; row < multibodies_.row_count(); ++row) {
    if (link_row_edge(row).world >= 0) {
      multibodies_.build(row, arrays_.slice(layout_, link_row_edge(row)));
    }
  }
  arrays_.articulations.assign(layout_.articulations().begin(), layout_.articulations().end());
  arrays_.columns = table_.all_columns();
}

void Step::build_manifold(int index) {
  if (edges_[index].world < 0) return;
  const ConstraintSlice slice = arrays_.slice(layout_, edges_[index]);
  if (!policy_.keeps_history()) {
    return manifold(index).build(points_[index], slice, policy_.warm_start_factor());
  }
  const Manifold source = manifold(index, warm_starts_.erp_scale(*manifolds_[index]));
  source.build(points_[index], slice, policy_.warm_start_factor());
  // The load of an impact does not last, and an unfinished solve would throw the bodies with it.
  const Real parting = source.parting(slice);
  if (parting > Policy::kLeastParting) {
    for (Real& impulse : slice.contact_impulses) impulse *= Policy::kWarmStartWhileParting;
  } else if (parting > -Policy::kLeastApproach) {
    warm_starts_.restore(*manifolds_[index], source.centre(), points_[index].bearing, slice);
  }
}

// Returns whether the build found anything that changes the layout.
bool Step::amend_manifolds() {
  bool amended = false;
  for (int index = 0; index < manifold_count(); ++index) {
    if (!points_[index].faulty && !points_[index].miscounted) continue;
    amended = true;
    if (!points_[index].faulty) {
      survey_manifold(index, edges_[index].a, edges_[index].b, /*quick=*/false);
      continue;
    }
    const btCollisionObject& a = *manifolds_[index]->getBody0();
    const btCollisionObject& b = *manifolds_[index]->getBody1();
    report_.faults.push_back({table_.moves(edges_[index].a) ? &a : &b,
                              "a contact between " + name_of(a) + " and " + name_of(b) +
                                  " needs finite terms, a normal, and a friction and cfm that are "
                                  "not negative"});
    points_[index] = {};
    edges_[index].contacts = edges_[index].rows = 0;
  }
  return amended;
}

void Step::solve_batches() {
  results_.resize(layout_.worlds().size());
  for (const Batch& batch : layout_.batches()) {
    const auto [first, count] = batch.worlds;
    solvers_.solve(arrays_, batch.span, layout_.worlds().subspan(first, count),
                   policy_.for_island(batch.world_size, solvers_.backend_for(batch.span)),
                   std::span(results_).subspan(first, count));
  }
}

// Joints that ask for more sweeps than the world's go on alone, solving for a change of impulse.
void Step::solve_overridden_joints() {
  const auto wanted = [this](int joint) {
    const Edge& edge = joint_edge(joint);
    return edge.world < 0 || is_solved(edge)
               ? 0
               : given_joints_[joint]->getOverrideNumSolverIterations();
  };
  for (int done = policy_.info.m_numIterations;;) {
    sub_problem_.clear();
    int next = std::numeric_limits<int>::max();
    for (int joint = 0; joint < joint_count(); ++joint) {
      if (wanted(joint) <= done) continue;
      next = std::min(next, wanted(joint));
      sub_problem_.add_rows(table_, layout_, arrays_, joint_edge(joint));
    }
    if (sub_problem_.members.empty()) return;
    sub_problem_.finish();
    solvers_.solve(sub_problem_.arrays, {.tolerance = 0, .max_iterations = next - done});
    sub_problem_.return_rows(layout_, arrays_);
    done = next;
  }
}

}  // namespace stiction::solver
