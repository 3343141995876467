#include "cpu/dense/simd.hpp"

#include <algorithm>

#include "cpu/dense/product.hpp"

namespace stiction::kernels::cpu {
namespace {

// Below this a band's products take a few microseconds, little more than handing them to another
// core would. Such a problem is one band, on one thread.
constexpr int kFewestThreadedRows = 1024;

// Whole contacts, tiles and cache lines. Taller bands would fork less often, but leave more of W to
// the leader alone.
constexpr int kBandRows = 96;

// The leader's work on a band, as the number of rows of its columns that could be streamed in that
// time: the two bands of its window, and as much again for the chain and the short lines.
constexpr int kLeaderRows = 4 * kBandRows;

// A cache line of floats, so that no two threads write to the same one.
constexpr int kRowGrain = 16;

/// A member's share of `work`, when the leader is already busy with the equal of `lead` of it.
Range share_of(Range work, int lead, int member, int members, int grain) {
  if (members == 1) return work;
  // Rounded up, since a single row too many for one helper would cost all of them a second pass.
  const int fair = (work.size() + lead + members - 1) / members;
  const int spare = std::clamp(fair - lead, 0, work.size()) / grain * grain;
  const int cut = work.begin + spare;
  if (member == 0) return {work.begin, cut};
  return Range{cut, work.end}.part(member - 1, members - 1, grain);
}

}  // namespace

// More threads would finish their shares before the leader has solved its band.
int useful_threads(int rows, int available) {
  return rows < kFewestThreadedRows ? 1 : std::min(available, 1 + rows / kLeaderRows);
}

template <class T>
void SimdSweep<T>::reserve(Law law, int rows) {
  sums_.reset(rows);
  math::with_law(DenseProblem<T>{law}, [&]<class L>(L) {
    std::get<std::vector<L>>(data_.laws).reserve(rows / L::kRows);
  });
}

template <class T>
void SimdSweep<T>::start(const DenseProblem<T>& problem, T* x, const SolveState& state) {
  const int rows = problem.rows;
  band_rows_ = rows < kFewestThreadedRows ? kFewestThreadedRows : kBandRows;
  bands_ = (rows + band_rows_ - 1) / band_rows_;
  kernels_ = band_kernels(problem);
  sums_.reset(rows);
  std::fill_n(sums_.data(), rows, T(0));

  data_.problem = problem.for_sweeps();
  data_.x = x;
  data_.sums = sums_.data();
  data_.scale = state.scale;
  data_.priming = data_.problem.layout == Layout::column_major && columns_read() > 0;
  math::with_law(problem, [&]<class L>(L) {
    auto& laws = std::get<std::vector<L>>(data_.laws);
    laws.resize(rows / L::kRows);
    for (int row = 0; row < rows; row += L::kRows) {
      laws[row / L::kRows] = L::load(problem, row, math::zero_diagonal<T>(state));
    }
  });
}

template <class T>
double SimdSweep<T>::sweep(ThreadTeam& team) {
  if (data_.problem.layout == Layout::row_major) return sweep_by_rows(team);
  if (data_.priming) {
    sweep_by_columns(team);
    data_.priming = false;
  }
  return sweep_by_columns(team);
}

template <class T>
std::int64_t SimdSweep<T>::columns_read() const {
  const int rows = data_.problem.rows;
  if (data_.problem.layout == Layout::row_major) return rows;
  return rows - std::count(data_.x, data_.x + rows, T(0));
}

/// Empty before the first band and after the last.
template <class T>
Range SimdSweep<T>::band(int index) const {
  return Range{0, band_rows_}.shifted(index * band_rows_).within({0, data_.problem.rows});
}

template <class T>
Range SimdSweep<T>::window(int index) const {
  return {band(index - 1).begin, band(index).end};
}

// The next band's window holds this band, so its other columns do not change meanwhile.
template <class T>
double SimdSweep<T>::sweep_by_rows(ThreadTeam& team) {
  if (bands_ <= 1) return kernels_.solve(data_, band(0), band(0));
  double squared_step = 0;
  for (int index = -1; index < bands_; ++index) {
    const int lead = band(index).size() * kLeaderRows / data_.problem.rows;
    team.share([&](int member) {
      if (data_.problem.rows > kRowsPerLook && team.breaks_off(member)) return;
      if (member == 0) squared_step += kernels_.solve(data_, band(index), window(index));
      const Range rows = share_of(band(index + 1), lead, member, team.size(), 1);
      kernels_.sum_rows(data_, rows, window(index + 1));
    });
  }
  return squared_step;
}

// The previous band's columns go to every row outside the window. Its own rows took them as it was
// solved, and this band's take them from the leader.
template <class T>
double SimdSweep<T>::sweep_by_columns(ThreadTeam& team) {
  double squared_step = kernels_.solve(data_, band(0), band(0));
  if (bands_ <= 1) return squared_step;
  for (int index = 1; index <= bands_; ++index) {
    const Range gap = window(index);
    const Range outside{0, data_.problem.rows - gap.size()};  // numbered as if there were no gap
    team.share([&](int member) {
      if (data_.problem.rows > kRowsPerLook && team.breaks_off(member)) return;
      if (member == 0) squared_step += kernels_.solve(data_, band(index), gap);
      const Range rows = share_of(outside, kLeaderRows, member, team.size(), kRowGrain);
      const Range above = rows.within({0, gap.begin});
      const Range below = rows.within({gap.begin, outside.end}).shifted(gap.size());
      kernels_.add_columns(data_, above, band(index - 1));
      kernels_.add_columns(data_, below, band(index - 1));
    });
  }
  return squared_step;
}

template class SimdSweep<float>;
template class SimdSweep<double>;

}  // namespace stiction::kernels::cpu
