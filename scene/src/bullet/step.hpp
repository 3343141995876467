#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "bullet/groups.hpp"
#include "bullet/joints.hpp"
#include "bullet/manifold.hpp"
#include "bullet/multibodies.hpp"
#include "bullet/policy.hpp"
#include "step/parallel.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::solver {

/// Collects the groups of a step, and hands them to a Stepper at its end.
class Step {
 public:
  /// Unless it is `articulated`, a link is as any other object that is no rigid body: static.
  Step(const Device& device, const BulletSettings& settings, bool articulated);

  void begin(int manifold_count) noexcept;
  /// Several threads may call this at once. Outside a step, a group is a step of its own.
  void add(const Group& group, const btContactSolverInfo& info) noexcept;
  void finish(const btContactSolverInfo& info) noexcept;
  void forget();

  [[nodiscard]] const StepReport& report() const { return report_; }
  [[nodiscard]] std::span<const BulletIsland> islands() const { return islands_; }
  [[nodiscard]] BodyProblem<Real> problem();

 private:
  /// How many manifolds ahead to prefetch.
  static constexpr int kAhead = 6;

  template <class Work>
  void guarded(const Work& work) noexcept;

  template <class Work>
  void for_each_manifold(const Work& work);

  void run();
  void survey_manifolds();
  void survey_manifold(int index, int a, int b, bool quick = true);
  void assemble();
  bool amend_manifolds();
  StepResult solve();
  void write_manifold(int index);
  void write_body(int member);
  void write_multibodies();
  void write_back();
  void summarise(const StepResult& result);

  [[nodiscard]] ConstraintSlice slice(const Edge& edge);
  /// Whether the stepper has solved for it, and so whether its island is awake.
  [[nodiscard]] bool took_part(int member) const {
    return member >= 0 && body_islands_[table_.place(member)] >= 0;
  }
  [[nodiscard]] bool took_part(const Edge& edge) const {
    return !edge.is_empty() && (took_part(edge.a) || took_part(edge.b));
  }
  [[nodiscard]] Manifold manifold(int index) const {
    return {*manifolds_[index], edges_[index], table_, policy_};
  }
  [[nodiscard]] int manifold_count() const { return static_cast<int>(manifolds_.size()); }
  [[nodiscard]] int joint_count() const { return static_cast<int>(given_joints_.size()); }
  [[nodiscard]] const Edge& joint_edge(int joint) const { return edges_[manifold_count() + joint]; }
  [[nodiscard]] const Edge& link_row_edge(int row) const { return joint_edge(joint_count() + row); }

  Policy policy_;
  int threads_;
  bool articulated_;
  Stepper<Real> stepper_;

  std::mutex adding_;
  bool open_ = false;
  bool expects_groups_ = false;
  bool has_had_group_ = false;
  bool has_solved_ = false;
  /// It differs from one step to the next, and is never 0.
  int stamp_ = 0;
  Groups groups_;
  std::span<btPersistentManifold* const> manifolds_;
  std::span<btTypedConstraint* const> given_joints_;

  BodyTable table_;
  Joints joints_;
  Multibodies multibodies_;
  std::vector<Edge> edges_;  ///< Those of the manifolds, the joints and the multibodies' rows.
  std::vector<Points> points_;

  std::vector<StepBody<Real>> bodies_;
  std::vector<StepContact<Real>> contacts_;
  std::vector<StepRow<Real>> rows_;
  std::vector<Twist<Real>> velocities_;
  std::vector<Twist<Real>> corrections_;
  std::vector<Real> impulses_;
  std::vector<int> body_islands_;
  std::vector<Real> joint_changes_;
  std::vector<Real> joint_corrections_;

  StepReport report_;
  std::vector<BulletIsland> islands_;
};

template <class Work>
void Step::for_each_manifold(const Work& work) {
  step::for_each_index(
      manifold_count(), threads_,
      [&](int index) {
        const int ahead = std::min(index + kAhead, manifold_count() - 1);
        if (!edges_[ahead].is_empty()) prefetch(*manifolds_[ahead], edges_[ahead].contacts.count);
        work(index);
      },
      step::kGroupsPerThread);
}

}  // namespace stiction::solver
