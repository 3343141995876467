#pragma once

#include <vector>

#include "cpu/bodies/batch.hpp"
#include "cpu/bodies/crowd.hpp"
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

  /// Orders an admitted world and lays out its batches. All allocation happens here.
  void plan(const math::BodyState<T>& state);

  // The rest is as in ReferenceSweep.
  void pack(const Team& team);
  double sweep(const Team& team, T scale);
  void add_wrenches(const Team& team);
  math::Certificate certify(const Team& team, ErrorMeasure measure) const;

 private:
  /// Calls `work(index)` for each batch, in the order of a sweep.
  template <class Work>
  void visit(const Team& team, const Work& work) const;

  void pack_run(const math::Run& run) const;
  [[nodiscard]] T update(const Batch<T>& batch, T scale) const;
  void certify_run(math::Certificate& certificate, ErrorMeasure measure,
                   const math::Run& run) const;

  math::BodyState<T> state_;
  BatchKernels<T> kernels_;
  /// Whether any row reads the impulse of a contact, which must then be published at once.
  bool anchored_ = false;
  SweepPlan plan_;
  CrowdStep<T> crowd_;
  /// One for each of the plan's groups.
  std::vector<Batch<T>> batches_;
  Vector<T> lanes_;
  /// Squared steps, kept apart so that they are summed in one order at any number of threads.
  std::vector<T> steps_;
};

}  // namespace stiction::kernels::cpu
