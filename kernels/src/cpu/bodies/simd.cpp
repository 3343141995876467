#include "cpu/bodies/simd.hpp"

#include <hwy/base.h>

#include <algorithm>
#include <numeric>

#include "cpu/bodies/prefetch.hpp"
#include "math/bodies/packing.hpp"

namespace stiction::kernels::cpu {
namespace {

// Less than this in a colour is done before a helper could have heard of it.
constexpr int kFewestSharedBatches = 16;
// This many take a few milliseconds to pack.
constexpr int kBatchesPerLook = 1024;

template <class T>
bool has_contact_lanes(const Batch<T>& batch) {
  return batch.lanes != nullptr && !batch.groups[0].of_rows;
}

}  // namespace

// Groups are sorted by length, so that padding adds up to one batch of the longest for each ragged
// one.
template <class T>
void ColouredSweep<T>::reserve(int bodies, int constraints) {
  plan_.reserve(bodies, constraints);
  hubs_.reserve(bodies, constraints);
  batches_.reserve(constraints);
  steps_.reserve(constraints);
  constexpr std::size_t kShortest = Batch<T>::kHeadFields + Batch<T>::kContactFields;
  constexpr std::size_t kLongest = kShortest + 2 * math::kGroupGrain * Batch<T>::kContactFields;
  lanes_.reset(kShortest * constraints + kLongest * batch_kernels<T>(constraints).width *
                                             SweepPlan::most_ragged_bundles(constraints));
}

template <class T>
void ColouredSweep<T>::plan(const math::BodyData<T>& data) {
  data_ = data;
  kernels_ = batch_kernels<T>(data.form.constraint_count());
  anchored_ = std::any_of(data.form.rows, data.form.rows + data.form.row_count,
                          [](const BoundedRow<T>& row) { return row.scaled_by >= 0; });
  plan_.make(data, kernels_.width);
  hubs_.plan(plan_.at_hubs(), data.form.body_count);

  const auto size_of = [this](const SweepPlan::Bundle& bundle) -> std::size_t {
    const Batch<T> batch{plan_.groups(bundle.groups)};
    return bundle.in_lanes ? batch.fields(batch.groups[0].count) * kernels_.width : 0;
  };
  const std::vector<SweepPlan::Bundle>& bundles = plan_.bundles();
  lanes_.reset(std::transform_reduce(bundles.begin(), bundles.end(), std::size_t{0}, std::plus<>(),
                                     size_of));
  batches_.clear();
  T* next = lanes_.data();
  for (const SweepPlan::Bundle& bundle : bundles) {
    batches_.push_back({plan_.groups(bundle.groups), bundle.in_lanes ? next : nullptr});
    next += size_of(bundle);
  }
  steps_.resize(bundles.size());
}

// Every pass shares the batches out alike, so that each stays in the cache of one core.
template <class T>
template <class Work>
void ColouredSweep<T>::visit(const ThreadTeam& team, const Work& work) const {
  const auto in_turn = [&](int member, Range batches) {
    for (int index = batches.begin; index < batches.end; ++index) {
      if ((index - batches.begin + 1) % kBatchesPerLook == 0 && team.breaks_off(member)) return;
      work(index);
    }
  };
  const std::vector<Range>& shards = plan_.shards();
  if (!shards.empty()) {
    team.share([&](int member) {
      const Range own = Range{0, static_cast<int>(shards.size())}.part(member, team.size());
      if (!own.empty()) in_turn(member, {shards[own.begin].begin, shards[own.end - 1].end});
    });
  }
  for (const Range colour : plan_.colours()) {
    if (colour.size() < kFewestSharedBatches) {
      in_turn(0, colour);
    } else {
      team.share([&](int member) { in_turn(member, colour.part(member, team.size())); });
    }
  }
}

template <class T>
bool ColouredSweep<T>::prefetches(int index) const {
  return data_.form.constraint_count() >= kFewestPrefetched && index < std::ssize(batches_);
}

template <class T>
HWY_INLINE void ColouredSweep<T>::prefetch_next_contacts(int index) const {
  if (prefetches(index + 1) && has_contact_lanes(batches_[index + 1])) {
    prefetch_contacts(data_, batches_[index + 1]);
  }
}

template <class T>
HWY_NOINLINE STICTION_FLATTEN void ColouredSweep<T>::pack_group(
    const math::ConstraintGroup& group) const {
  math::pack_constraints(data_, group.constraints(), math::offset_of(group.first));
}

template <class T>
void ColouredSweep<T>::pack(const ThreadTeam& team) {
  visit(team, [this](int index) {
    prefetch_next_contacts(index);
    const Batch<T>& batch = batches_[index];
    if (!has_contact_lanes(batch)) {
      for (const math::ConstraintGroup& group : batch.groups) pack_group(group);
    }
    if (batch.lanes != nullptr) kernels_.pack(data_, batch);
  });
  const std::span<const math::ConstraintGroup> at_hubs = plan_.at_hubs();
  team.for_each(static_cast<int>(at_hubs.size()), [&](int index) {
    pack_group(at_hubs[index]);
    math::confine_impulses(data_, at_hubs[index]);
  });
}

template <class T>
STICTION_FLATTEN T ColouredSweep<T>::update(const Batch<T>& batch, T scale) const {
  T squared_step = 0;
  if (batch.lanes == nullptr) {
    for (const math::ConstraintGroup& group : batch.groups) {
      squared_step += math::update_group(data_, group, math::offset_of(group.first), scale,
                                         math::InPlace<T>{data_});
    }
    return squared_step;
  }
  squared_step = kernels_.update(data_, batch, scale);
  if (anchored_ && !batch.groups[0].of_rows) kernels_.publish(data_, batch);
  return squared_step;
}

template <class T>
double ColouredSweep<T>::sweep(const ThreadTeam& team, T scale) {
  visit(team, [&](int index) {
    if (prefetches(index + 2)) {
      prefetch_lanes(batches_[index + 2], kernels_.width);
      prefetch_velocities(data_, batches_[index + 1], kernels_.width);
    }
    steps_[index] = update(batches_[index], scale);
  });
  return std::accumulate(steps_.begin(), steps_.end(), hubs_.take(team, data_, scale));
}

template <class T>
void ColouredSweep<T>::add_wrenches(const ThreadTeam& team) {
  const auto one_by_one = [this](const ThreadTeam& by,
                                 std::span<const math::ConstraintGroup> groups) {
    by.in_order(static_cast<int>(groups.size()),
                [&](int index) { math::add_wrenches(data_, groups[index]); });
  };
  visit(team, [&](int index) {
    prefetch_next_contacts(index);
    const Batch<T>& batch = batches_[index];
    if (batch.lanes != nullptr) kernels_.publish(data_, batch);
    has_contact_lanes(batch) ? kernels_.add_wrenches(data_, batch.groups)
                             : one_by_one(ThreadTeam(), batch.groups);
  });
  one_by_one(team, plan_.at_hubs());
}

template <class T>
HWY_NOINLINE STICTION_FLATTEN void ColouredSweep<T>::certify_group(
    math::Certificate& certificate, ErrorMeasure measure,
    const math::ConstraintGroup& group) const {
  for (int index = group.first; index < group.first + group.count; ++index) {
    math::certify_constraint(certificate, data_, measure, index);
  }
}

template <class T>
math::Certificate ColouredSweep<T>::certify(const ThreadTeam& team, ErrorMeasure measure) const {
  auto all = team.accumulate<math::Certificate>(
      static_cast<int>(batches_.size()), [&](auto& sum, int index) {
        prefetch_next_contacts(index);
        const Batch<T>& batch = batches_[index];
        if (has_contact_lanes(batch) && kernels_.certify(sum, data_, measure, batch.groups)) return;
        for (const math::ConstraintGroup& group : batch.groups) certify_group(sum, measure, group);
      });
  const std::span<const math::ConstraintGroup> at_hubs = plan_.at_hubs();
  all.merge(team.accumulate<math::Certificate>(
      static_cast<int>(at_hubs.size()),
      [&](auto& sum, int index) { certify_group(sum, measure, at_hubs[index]); }));
  return all;
}

template class ColouredSweep<float>;
template class ColouredSweep<double>;

}  // namespace stiction::kernels::cpu
