#include "cpu/bodies/simd.hpp"

#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/bodies/packing.hpp"

namespace stiction::kernels::cpu {
namespace {

// Less than this in a colour is done before a helper could have heard of it.
constexpr int kFewestSharedBatches = 16;

template <class T>
bool has_contact_lanes(const Batch<T>& batch) {
  return batch.lanes != nullptr && !batch.runs[0].of_rows;
}

}  // namespace

// Runs are sorted by length, so that padding adds up to one batch of the longest for each ragged
// one.
template <class T>
void ColouredSweep<T>::reserve(int bodies, int constraints) {
  plan_.reserve(bodies, constraints);
  crowd_.reserve(bodies, constraints);
  batches_.reserve(constraints);
  steps_.reserve(constraints);
  constexpr std::size_t kShortest = Batch<T>::kHeadFields + Batch<T>::kConeFields;
  constexpr std::size_t kLongest = kShortest + 2 * math::kRunGrain * Batch<T>::kConeFields;
  lanes_.reset(kShortest * constraints + kLongest * batch_kernels<T>(constraints).width *
                                             SweepPlan::most_ragged_groups(constraints));
}

template <class T>
void ColouredSweep<T>::plan(const math::BodyState<T>& state) {
  state_ = state;
  kernels_ = batch_kernels<T>(state.form.constraint_count());
  anchored_ = std::any_of(state.form.rows, state.form.rows + state.form.row_count,
                          [](const BoundedRow<T>& row) { return row.scaled_by >= 0; });
  plan_.make(state, kernels_.width);
  crowd_.plan(plan_.crowd(), state.form.body_count);

  const auto size_of = [this](const SweepPlan::Group& group) -> std::size_t {
    const Batch<T> batch{plan_.runs(group.runs)};
    return group.in_lanes ? batch.fields(batch.runs[0].count) * kernels_.width : 0;
  };
  const std::vector<SweepPlan::Group>& groups = plan_.groups();
  lanes_.reset(
      std::transform_reduce(groups.begin(), groups.end(), std::size_t{0}, std::plus<>(), size_of));
  batches_.clear();
  T* next = lanes_.data();
  for (const SweepPlan::Group& group : groups) {
    batches_.push_back({plan_.runs(group.runs), group.in_lanes ? next : nullptr});
    next += size_of(group);
  }
  steps_.resize(groups.size());
}

// Every pass shares the batches out alike, so that each stays in the cache of one core.
template <class T>
template <class Work>
void ColouredSweep<T>::visit(const Team& team, const Work& work) const {
  const auto in_turn = [&work](Range batches) {
    for (int index = batches.begin; index < batches.end; ++index) work(index);
  };
  const std::vector<Range>& shards = plan_.shards();
  if (!shards.empty()) {
    team.share([&](int member) {
      const Range own = Range{0, static_cast<int>(shards.size())}.part(member, team.size());
      if (!own.empty()) in_turn({shards[own.begin].begin, shards[own.end - 1].end});
    });
  }
  for (const Range colour : plan_.colours()) {
    if (colour.size() < kFewestSharedBatches) {
      in_turn(colour);
    } else {
      team.share([&](int member) { in_turn(colour.part(member, team.size())); });
    }
  }
}

template <class T>
HWY_NOINLINE STICTION_FLATTEN void ColouredSweep<T>::pack_run(const math::Run& run) const {
  math::pack_constraints(state_, run.constraints(), math::home_of(run.first));
}

template <class T>
void ColouredSweep<T>::pack(const Team& team) {
  visit(team, [this](int index) {
    const Batch<T>& batch = batches_[index];
    if (!has_contact_lanes(batch)) {
      for (const math::Run& run : batch.runs) pack_run(run);
    }
    if (batch.lanes != nullptr) kernels_.pack(state_, batch);
  });
  const std::span<const math::Run> crowd = plan_.crowd();
  team.for_each(static_cast<int>(crowd.size()), [&](int index) {
    pack_run(crowd[index]);
    math::confine_impulses(state_, crowd[index]);
  });
}

template <class T>
STICTION_FLATTEN T ColouredSweep<T>::update(const Batch<T>& batch, T scale) const {
  T squared_step = 0;
  if (batch.lanes == nullptr) {
    for (const math::Run& run : batch.runs) {
      squared_step +=
          math::update_run(state_, run, math::home_of(run.first), scale, math::InPlace<T>{state_});
    }
    return squared_step;
  }
  squared_step = kernels_.update(state_, batch, scale);
  if (anchored_ && !batch.runs[0].of_rows) kernels_.publish(state_, batch);
  return squared_step;
}

template <class T>
double ColouredSweep<T>::sweep(const Team& team, T scale) {
  visit(team, [&](int index) { steps_[index] = update(batches_[index], scale); });
  return std::accumulate(steps_.begin(), steps_.end(), crowd_.take(team, state_, scale));
}

template <class T>
void ColouredSweep<T>::add_wrenches(const Team& team) {
  const auto one_by_one = [this](std::span<const math::Run> runs) {
    each_of({0, static_cast<int>(runs.size())},
            [&](int index) { math::add_wrenches(state_, runs[index]); });
  };
  visit(team, [&](int index) {
    const Batch<T>& batch = batches_[index];
    if (batch.lanes != nullptr) kernels_.publish(state_, batch);
    has_contact_lanes(batch) ? kernels_.add_wrenches(state_, batch.runs) : one_by_one(batch.runs);
  });
  one_by_one(plan_.crowd());
}

template <class T>
HWY_NOINLINE STICTION_FLATTEN void ColouredSweep<T>::certify_run(math::Certificate& certificate,
                                                                 ErrorMeasure measure,
                                                                 const math::Run& run) const {
  for (int index = run.first; index < run.first + run.count; ++index) {
    math::certify_constraint(certificate, state_, measure, index);
  }
}

template <class T>
math::Certificate ColouredSweep<T>::certify(const Team& team, ErrorMeasure measure) const {
  math::Certificate all = team.accumulate<math::Certificate>(
      static_cast<int>(batches_.size()), [&](auto& sum, int index) {
        const Batch<T>& batch = batches_[index];
        if (has_contact_lanes(batch) && kernels_.certify(sum, state_, measure, batch.runs)) return;
        for (const math::Run& run : batch.runs) certify_run(sum, measure, run);
      });
  const std::span<const math::Run> crowd = plan_.crowd();
  all.merge(team.accumulate<math::Certificate>(
      static_cast<int>(crowd.size()),
      [&](auto& sum, int index) { certify_run(sum, measure, crowd[index]); }));
  return all;
}

template class ColouredSweep<float>;
template class ColouredSweep<double>;

}  // namespace stiction::kernels::cpu
