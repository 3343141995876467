#pragma once

#include <vector>

#include "cpu/bodies/batch.hpp"
#include "cpu/bodies/hub_jacobi.hpp"
#include "cpu/bodies/plan.hpp"
#include "exec/thread_team.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cpu {

/// Sweeps and checks one world in the order of a SweepPlan, on vector lanes and a team's threads.
template <class T>
class ColouredSweep {
 public:
  explicit ColouredSweep(const Device& device) : lanes_(device) {}

  /// After this, no plan of a world within these sizes allocates.
  void reserve(int bodies, int constraints);

  /// Orders a valid world and lays out its batches. All allocation happens here.
  void plan(const math::BodyData<T>& data);

  // The rest is as in ReferenceSweep.
  void pack(const ThreadTeam& team);
  double sweep(const ThreadTeam& team, T scale);
  void add_wrenches(const ThreadTeam& team);
  [[nodiscard]] math::Certificate certify(const ThreadTeam& team, ErrorMeasure measure) const;

 private:
  /// Calls `work(index)` for each batch, in the order of a sweep.
  template <class Work>
  void visit(const ThreadTeam& team, const Work& work) const;

  /// Whether the batch exists, and is worth fetching ahead.
  [[nodiscard]] bool prefetches(int index) const;
  void prefetch_next_contacts(int index) const;

  void pack_group(const math::ConstraintGroup& group) const;
  [[nodiscard]] T update(const Batch<T>& batch, T scale) const;
  void certify_group(math::Certificate& certificate, ErrorMeasure measure,
                     const math::ConstraintGroup& group) const;

  math::BodyData<T> data_;
  BatchKernels<T> kernels_;
  /// Whether any row reads the impulse of a contact, which must then be published at once.
  bool anchored_ = false;
  SweepPlan plan_;
  HubJacobi<T> hubs_;
  /// One for each of the plan's bundles.
  std::vector<Batch<T>> batches_;
  Vector<T> lanes_;
  /// Squared steps, kept apart so that they are summed in one order at any number of threads.
  std::vector<T> steps_;
};

}  // namespace stiction::kernels::cpu
