#pragma once

// The host's part in the searches of one problem: the forests' workspaces, and which kind is next.

#include <algorithm>

#include "backends.hpp"
#include "cuda/assignment/forest.cuh"
#include "cuda/assignment/short_forest.cuh"

namespace stiction::kernels::cuda {

inline constexpr int kForestBlocksPerProcessor = 2;
inline constexpr int kShortlistThreads = 256;

template <class T, class Real>
__global__ void __launch_bounds__(kForestThreads, kForestBlocksPerProcessor)
    forest_kernel(Costs<T> costs, hungarian::State state, ForestArrays<Real> arrays,
                  int most_searches, bool while_halving) {
  Forest<T, Real>(costs, state, arrays).advance(most_searches, while_halving);
}

/// A warp for each row.
template <class T>
__global__ void __launch_bounds__(kShortlistThreads)
    shortlist_kernel(Costs<T> costs, const double* price, Shortlists lists) {
  const int row = static_cast<int>(blockIdx.x) * (kShortlistThreads / kWarpSize) + warp_index();
  if (row < costs.rows) shortlist_row(costs, price, row, lists);
}

template <class T>
__global__ void __launch_bounds__(kShortForestThreads, 1)
    short_forest_kernel(Costs<T> costs, hungarian::State state, ShortForestArrays arrays,
                        int most_searches) {
  ShortForest<T>(costs, state, arrays).advance(most_searches);
}

/// A value that a kernel counts up from 0, and the host then waits for.
template <class Standing>
class Report {
 public:
  explicit Report(const Device& device) : device_(device), standing_(device) {}

  Standing* cleared() {
    standing_.reset(1);
    cuda::enqueue_fill(device_, standing_.data(), 0, sizeof(Standing));
    return standing_.data();
  }

  Standing read() const {
    Standing standing;
    standing_.copy_to({&standing, 1});
    return standing;
  }

 private:
  Device device_;
  Vector<Standing> standing_;
};

template <class T, class Real>
class ForestLauncher {
 public:
  explicit ForestLauncher(const Device& device) : device_(device) {}

  AssignmentStanding advance(const Costs<T>& costs, const hungarian::State& state,
                             int most_searches, bool while_halving = false) {
    const int blocks = std::clamp(ceil_div(costs.columns, kWarpSize), 1, most_blocks());
    sources_.reset(costs.rows + 2 * blocks);
    spans_.reset(2 * blocks);
    holder_duals_.reset(costs.columns);
    choices_.reset(costs.columns);
    launch(device_, {blocks, kForestThreads, true}, forest_kernel<T, Real>, costs, state,
           {sources_.data(), sources_.data() + costs.rows, spans_.data(), holder_duals_.data(),
            choices_.data(), report_.cleared()},
           most_searches, while_halving);
    return report_.read();
  }

 private:
  int most_blocks() const {
    return std::min(
        resident_blocks(device_, forest_kernel<T, Real>, kForestThreads, kForestBlocksPerProcessor),
        kForestThreads);
  }

  Device device_;
  Vector<Source<Real>> sources_{device_};
  Vector<Span<Real>> spans_{device_};
  Vector<Real> holder_duals_{device_};
  Vector<int> choices_{device_};
  Report<AssignmentStanding> report_{device_};
};

template <class T>
class ShortForestLauncher {
 public:
  explicit ShortForestLauncher(const Device& device) : device_(device) {}

  void list(const Costs<T>& costs, const hungarian::State& state) {
    const auto rows = static_cast<std::size_t>(costs.rows);
    columns_.reset(rows * kShortlistLength);
    cutoffs_.reset(rows);
    reduced_costs_.reset(rows * kShortlistLength);
    ways_.reset(2 * rows);
    choices_.reset(rows);
    launch(device_, {ceil_div(costs.rows, kShortlistThreads / kWarpSize), kShortlistThreads},
           shortlist_kernel<T>, costs, state.price.high, lists());
  }

  ShortStanding advance(const Costs<T>& costs, const hungarian::State& state, int most_searches) {
    const int blocks = std::min(ceil_div(costs.rows * kShortlistLength, kShortForestThreads),
                                attribute(device_, cudaDevAttrMultiProcessorCount));
    launch(device_, {blocks, kShortForestThreads, true}, short_forest_kernel<T>, costs, state,
           {lists(), reduced_costs_.data(), ways_.data(), choices_.data(), report_.cleared()},
           most_searches);
    return report_.read();
  }

 private:
  Shortlists lists() { return {columns_.data(), cutoffs_.data()}; }

  Device device_;
  Vector<int> columns_{device_};
  Vector<double> cutoffs_{device_};
  Vector<double> reduced_costs_{device_};
  Vector<Way> ways_{device_};
  Vector<int> choices_{device_};
  Report<ShortStanding> report_{device_};
};

/// Whole rows while each forest halves the free rows. Then shortlists, made anew when they are
/// stale. If even new ones lose most rows, whole rows to the end.
template <class T>
class Forests {
 public:
  explicit Forests(const Device& device) : whole_(device), precise_(device), short_(device) {}

  void start(const Costs<T>& costs, Digits digits) {
    // Shorter rows are not much longer than their lists.
    constexpr int kFewestRowsToList = 8 * kShortlistLength;
    const bool may_list = costs.rows == costs.columns && costs.rows >= kFewestRowsToList;
    stage_ = digits != Digits::float64 ? Stage::precise : may_list ? Stage::halving : Stage::whole;
  }

  AssignmentStanding advance(const Costs<T>& costs, const hungarian::State& state,
                             int most_searches) {
    if (stage_ == Stage::precise) return precise_.advance(costs, state, most_searches);
    if (stage_ == Stage::whole || most_searches == 0) {
      return whole_.advance(costs, state, most_searches);
    }
    if (stage_ == Stage::halving) {
      stage_ = Stage::unlisted;
      return whole_.advance(costs, state, most_searches, true);
    }
    const bool anew = stage_ == Stage::unlisted;
    if (anew) short_.list(costs, state);
    const ShortStanding standing = short_.advance(costs, state, most_searches);
    stage_ = Stage::listed;
    if (standing.stale) stage_ = anew && standing.searches == 1 ? Stage::whole : Stage::unlisted;
    return {standing.searches, standing.unassigned};
  }

 private:
  enum class Stage : std::uint8_t { halving, unlisted, listed, whole, precise };

  Stage stage_ = Stage::whole;
  ForestLauncher<T, double> whole_;
  ForestLauncher<T, hungarian::DoubleDouble> precise_;
  ShortForestLauncher<T> short_;
};

}  // namespace stiction::kernels::cuda
