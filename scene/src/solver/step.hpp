#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "solver/groups.hpp"
#include "solver/joints.hpp"
#include "solver/manifold.hpp"
#include "solver/multibodies.hpp"
#include "solver/parallel.hpp"
#include "solver/policy.hpp"
#include "solver/position_correction.hpp"
#include "solver/solvers.hpp"
#include "solver/sub_problem.hpp"
#include "solver/warm_start_cache.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::solver {

/// Collects the groups of a step, and solves them at its end.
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
  void solve();
  void assemble(IslandLayout::Islands islands);
  void build_manifold(int index);
  bool amend_manifolds();
  void solve_batches();
  void solve_overridden_joints();
  void write_manifold(int index);
  void write_body(int member);
  void write_multibodies();
  void write_back();
  void summarise();
  void name_failed_islands();

  [[nodiscard]] const Twist<Real>& solved_velocity(int member) const;
  [[nodiscard]] bool is_solved(const Edge& edge) const {
    return results_[edge.world].status == Status::solved;
  }
  [[nodiscard]] Manifold manifold(int index, Real erp_scale = 1) const {
    return {*manifolds_[index], edges_[index], table_, policy_, erp_scale};
  }
  [[nodiscard]] int manifold_count() const { return static_cast<int>(manifolds_.size()); }
  [[nodiscard]] int joint_count() const { return static_cast<int>(given_joints_.size()); }
  [[nodiscard]] const Edge& joint_edge(int joint) const { return edges_[manifold_count() + joint]; }
  [[nodiscard]] const Edge& link_row_edge(int row) const { return joint_edge(joint_count() + row); }

  Policy policy_;
  int threads_;
  bool articulated_;
  Solvers solvers_;

  std::mutex adding_;
  bool open_ = false;
  bool expects_groups_ = false;
  bool has_had_group_ = false;
  Groups groups_;
  std::span<btPersistentManifold* const> manifolds_;
  std::span<btTypedConstraint* const> given_joints_;

  BodyTable table_;
  Joints joints_;
  Multibodies multibodies_;
  WarmStartCache warm_starts_;
  std::vector<Edge> edges_;  ///< Those of the manifolds, the joints and the multibodies' rows.
  std::vector<Points> points_;
  IslandLayout layout_;
  Arrays arrays_;
  bool merged_ = true;  ///< Whether the arrays' indices count from their start.
  std::vector<Result> results_;
  SubProblem sub_problem_;
  PositionCorrection correction_;

  StepReport report_;
};

template <class Work>
void Step::for_each_manifold(const Work& work) {
  for_each_index(manifold_count(), threads_, [&](int index) {
    const int ahead = std::min(index + kAhead, manifold_count() - 1);
    if (edges_[ahead].contacts > 0) prefetch(*manifolds_[ahead], edges_[ahead].contacts);
    work(index);
  });
}

}  // namespace stiction::solver
