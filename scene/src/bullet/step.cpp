#include "bullet/step.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "bullet/touching_boxes.hpp"

namespace stiction::solver {
namespace {

// They fit in the bits that an address leaves free.
constexpr int kMostStamps = 0xFFFF;

}  // namespace

Step::Step(const Device& device, const BulletSettings& settings, bool articulated)
    : policy_{settings},
      threads_(device.threads()),
      articulated_(articulated),
      stepper_(device, policy_.validated().for_stepper()) {}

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
  stepper_.restore({});
}

void Step::run() {
  has_solved_ = false;
  islands_.clear();
  stamp_ = stamp_ % kMostStamps + 1;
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
  joints_.gather(given_joints_, policy_.info, stamp_, table_, edges_, report_.faults);
  multibodies_.append_edges(edges_);
  assemble();
  const StepResult result = solve();
  write_back();
  summarise(result);
}

void Step::survey_manifolds() {
  edges_.resize(manifolds_.size());
  points_.resize(manifolds_.size());
  step::for_each_index(
      manifold_count(), threads_,
      [this](int index) {
        prefetch(*manifolds_[std::min(index + 2 * kAhead, manifold_count() - 1)], 0);
        const btPersistentManifold& given = *manifolds_[index];
        if (given.getNumContacts() == 0) {
          const bool is_new = given.m_companionIdA == 0 && !policy_.is_fixed();
          return survey_manifold(index, is_new ? BodyTable::kUnlisted : kGround, kGround);
        }
        survey_manifold(index, table_.find(*given.getBody0()), table_.find(*given.getBody1()));
      },
      step::kGroupsPerThread);
  for (int index = 0; index < manifold_count(); ++index) {
    if (std::min(edges_[index].a, edges_[index].b) != BodyTable::kUnlisted) continue;
    btPersistentManifold& given = *manifolds_[index];
    if (given.getNumContacts() == 0) {
      given.m_companionIdA = stamp_;
      find_touching_points(given);
    }
    const auto enlist = [&](const btCollisionObject& object) {
      return given.getNumContacts() > 0 ? table_.enlist(object, policy_.info, report_.faults)
                                        : kGround;
    };
    const int a = enlist(*given.getBody0());
    survey_manifold(index, a, enlist(*given.getBody1()));
  }
}

void Step::survey_manifold(int index, int a, int b, bool quick) {
  edges_[index] = {a, b};
  const bool ready = a != b && std::min(a, b) != BodyTable::kUnlisted;
  points_[index] = ready ? manifold(index).survey(edges_[index], quick) : Points{};
}

ConstraintSlice Step::slice(const Edge& edge) {
  return {
      table_.place(edge.a),
      table_.place(edge.b),
      edge.contacts.first,
      part(contacts_, edge.contacts),
      part(rows_, edge.rows),
      part(impulses_, {3 * edge.contacts.first, 3 * edge.contacts.count}),
      part(impulses_, {3 * static_cast<int>(contacts_.size()) + edge.rows.first, edge.rows.count})};
}

void Step::assemble() {
  table_.list_bodies(policy_.info.m_timeStep, threads_, bodies_);
  do {
    int contacts = 0;
    int rows = 0;
    for (Edge& edge : edges_) {
      edge.contacts.first = std::exchange(contacts, contacts + edge.contacts.count);
      edge.rows.first = std::exchange(rows, rows + edge.rows.count);
    }
    contacts_.resize(contacts);
    rows_.resize(rows);
    impulses_.resize(3 * contacts_.size() + rows);
    for_each_manifold([this](int index) {
      if (!edges_[index].is_empty()) {
        manifold(index).build(points_[index], slice(edges_[index]), stamp_);
      }
    });
  } while (amend_manifolds());
  for (int joint = 0; joint < joint_count(); ++joint) {
    joints_.build(joint, slice(joint_edge(joint)));
  }
  for (int row = 0; row < multibodies_.row_count(); ++row) {
    multibodies_.build(row, slice(link_row_edge(row)), policy_, stamp_);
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
    edges_[index].contacts = edges_[index].rows = {};
  }
  return amended;
}

StepResult Step::solve() {
  velocities_.resize(bodies_.size());
  corrections_.resize(bodies_.size());
  body_islands_.resize(bodies_.size());
  joint_changes_.resize(table_.freedoms());
  joint_corrections_.resize(table_.freedoms());
  stepper_.settings() = policy_.for_stepper();
  StepResult result =
      stepper_.step(policy_.info.m_timeStep,
                    {bodies_, contacts_, rows_, table_.articulations(), table_.all_columns()},
                    {.velocities = velocities_,
                     .corrections = corrections_,
                     .impulses = impulses_,
                     .islands = body_islands_,
                     .joint_changes = joint_changes_,
                     .joint_corrections = joint_corrections_});
  has_solved_ = true;
  return result;
}

}  // namespace stiction::solver
