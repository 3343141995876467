#include "cpu/body_simd.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stiction::kernels::cpu {
namespace {

// Less than this in a colour is done before a helper could have heard of it.
constexpr int kFewestSharedTasks = 16;

}  // namespace

template <class T>
void ColouredSweep<T>::plan(const math::BodyState<T>& state) {
  state_ = state;
  kernels_ = batch_kernels<T>();
  anchored_ = std::any_of(state.form.rows, state.form.rows + state.form.row_count,
                          [](const BoundedRow<T>& row) { return row.scaled_by >= 0; });
  colour_runs();
  sort_runs();
  lay_out();
}

// Greedy, in the caller's order.
template <class T>
void ColouredSweep<T>::colour_runs() {
  const int constraints = state_.form.constraint_count();
  taken_.assign(state_.form.body_count, 0);
  runs_.clear();
  keys_.clear();
  for (int first = 0; first < constraints;) {
    const math::Run run = math::run_from(state_, first);
    first += run.count;
    if (!run.moves_any()) continue;
    math::ColourSet none = 0;
    math::ColourSet& at_a = run.moves[0] ? taken_[run.bodies[0]] : none;
    math::ColourSet& at_b = run.moves[1] ? taken_[run.bodies[1]] : none;
    const int colour = math::first_free(at_a | at_b);
    if (colour != math::kOverflowColour) {
      at_a |= math::ColourSet{1} << colour;
      at_b |= math::ColourSet{1} << colour;
    }
    const bool single = colour == math::kOverflowColour || run.first >= state_.form.contact_count;
    runs_.push_back(run);
    keys_.push_back(colour * kClasses + kRowClass - (single ? 0 : run.count));
  }
}

template <class T>
void ColouredSweep<T>::sort_runs() {
  key_starts_.fill(0);
  for (const int key : keys_) ++key_starts_[key];
  std::partial_sum(key_starts_.begin(), key_starts_.end(), key_starts_.begin());
  sorted_.resize(runs_.size());
  for (std::size_t index = runs_.size(); index-- > 0;) {
    sorted_[--key_starts_[keys_[index]]] = runs_[index];
  }
}

template <class T>
void ColouredSweep<T>::lay_out() {
  colours_.clear();
  batches_.clear();
  for (int key = 0; key_starts_[key] < key_starts_.back(); key += kClasses) {
    const Range singles{key_starts_[key + kRowClass], key_starts_[key + kClasses]};
    const auto first_batch = static_cast<int>(batches_.size());
    for (int run = key_starts_[key]; run < singles.begin; run += kernels_.width) {
      const int count = std::min(kernels_.width, singles.begin - run);
      batches_.push_back({std::span(sorted_).subspan(run, count)});
    }
    colours_.push_back({{first_batch, static_cast<int>(batches_.size())}, singles});
  }

  const auto size_of = [this](const Batch<T>& batch) {
    return Batch<T>::fields(batch.runs[0].count) * kernels_.width;
  };
  lanes_.reset(std::transform_reduce(batches_.begin(), batches_.end(), std::size_t{0},
                                     std::plus<>(), size_of));
  T* next = lanes_.data();
  for (Batch<T>& batch : batches_) {
    batch.lanes = next;
    next += size_of(batch);
  }
  batch_steps_.resize(batches_.size());
  single_steps_.resize(sorted_.size());
}

// Shared out as in a sweep, so that each batch stays in the cache of one core.
template <class T>
void ColouredSweep<T>::for_each_batch(Team& team,
                                      void (*kernel)(const math::BodyState<T>&, const Batch<T>&)) {
  team.share([&](int member) {
    for (const Colour& colour : colours_) {
      const Range own = colour.batches.part(member, team.size());
      for (int index = own.begin; index < own.end; ++index) kernel(state_, batches_[index]);
    }
  });
}

template <class T>
void ColouredSweep<T>::fill(Team& team) {
  for_each_batch(team, kernels_.pack);
}

template <class T>
void ColouredSweep<T>::publish(Team& team) {
  for_each_batch(team, kernels_.publish);
}

template <class T>
void ColouredSweep<T>::update(const Colour& colour, int member, int members, T scale) {
  const Range batches = colour.batches.part(member, members);
  for (int index = batches.begin; index < batches.end; ++index) {
    batch_steps_[index] = kernels_.update(state_, batches_[index], scale);
    if (anchored_) kernels_.publish(state_, batches_[index]);
  }
  const Range singles = colour.singles.part(member, members);
  for (int index = singles.begin; index < singles.end; ++index) {
    single_steps_[index] = math::update_run(state_, sorted_[index], scale);
  }
}

template <class T>
double ColouredSweep<T>::sweep(Team& team, T scale) {
  for (int index = 0; index < std::ssize(colours_); ++index) {
    const Colour& colour = colours_[index];
    const int tasks = colour.batches.size() + colour.singles.size();
    if (index == math::kOverflowColour || tasks < kFewestSharedTasks) {
      update(colour, 0, 1, scale);
    } else {
      team.share([&](int member) { update(colour, member, team.size(), scale); });
    }
  }
  double squared_step = std::accumulate(batch_steps_.begin(), batch_steps_.end(), 0.0);
  for (const Colour& colour : colours_) {
    squared_step = std::accumulate(single_steps_.begin() + colour.singles.begin,
                                   single_steps_.begin() + colour.singles.end, squared_step);
  }
  return std::sqrt(squared_step);
}

template class ColouredSweep<float>;
template class ColouredSweep<double>;

}  // namespace stiction::kernels::cpu
