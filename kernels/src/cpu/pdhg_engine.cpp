#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "backends.hpp"
#include "cpu/range.hpp"
#include "exec/interruption.hpp"
#include "exec/thread_team.hpp"
#include "methods/pdhg/rules.hpp"
#include "pdhg/packed_program.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"

namespace stiction::kernels::cpu {
namespace {

// Eight independent sums keep a core's loads in flight. One thread takes a whole line.
constexpr int kSliceWidth = 8;
constexpr SliceShape kCpuSlices{kSliceWidth, 32, std::numeric_limits<int>::max()};

// The work is cut into parts by its size alone, so that sums do not depend on the thread count. A
// part takes five to ten microseconds, against one or two for a fork and a join.
constexpr std::size_t kEntriesPerPart = 8192;
constexpr std::size_t kMostParts = 64;

// Each sum is named apart, since a loop over the lanes would keep them in memory.
template <bool kMagnitudes, class T, int... kLanes>
std::array<T, kSliceWidth> lane_sums(const int* index, const T* value, int depth, const T* source,
                                     std::integer_sequence<int, kLanes...> /*lanes*/) {
  const auto term = [](T product) { return kMagnitudes ? std::abs(product) : product; };
  std::array<T, kSliceWidth> sums{};
  for (; depth > 0; --depth, index += kSliceWidth, value += kSliceWidth) {
    ((sums[kLanes] += term(value[kLanes] * source[index[kLanes]])), ...);
  }
  return {sums[kLanes]...};
}

/// Calls `take(line, sum)` with the products of some slices' lines with `source`, or with the sums
/// of their terms' magnitudes.
template <bool kMagnitudes, class T, class Take>
void sum_lines(PdhgSlots<T> slots, std::span<const LineSlice> slices, const T* source, Take take) {
  for (const LineSlice& slice : slices) {
    const std::size_t first = std::size_t{kSliceWidth} * slice.first_tier;
    const std::array<T, kSliceWidth> sums =
        lane_sums<kMagnitudes>(slots.indices + first, slots.values + first, slice.depth, source,
                               std::make_integer_sequence<int, kSliceWidth>{});
    const int first_line = slice.first_line;
    if (slice.lines == kSliceWidth) {
      for (int line = 0; line < kSliceWidth; ++line) take(first_line + line, sums[line]);
      continue;
    }
    const int lanes = 1 << slice.lane_bits;
    for (int line = 0; line < slice.lines; ++line) {
      take(first_line + line,
           std::accumulate(&sums[line * lanes], &sums[line * lanes] + lanes, T(0)));
    }
  }
}

template <bool kMagnitudes, class T>
void multiply(PdhgSlots<T> slots, std::span<const LineSlice> slices, const T* source, T* products) {
  sum_lines<kMagnitudes>(slots, slices, source, [=](int line, T sum) { products[line] = sum; });
}

template <bool kRecords, class T, class Step>
void update(const math::PdhgVectors<T> vectors, Range lines, const Step step) {
#pragma omp simd
  for (int k = lines.begin; k < lines.end; ++k) {
    const auto [current, image, move] =
        step({vectors.current[k], vectors.anchor[k], vectors.lower[k], vectors.upper[k],
              Step::kHasCost ? vectors.cost[k] : 0, vectors.pace[k]},
             vectors.product[k]);
    vectors.current[k] = current;
    if constexpr (kRecords) {
      vectors.image[k] = image;
      vectors.move[k] = move;
    }
  }
}

template <class T>
class CpuPdhgEngine final : public PdhgIn<T> {
 public:
  CpuPdhgEngine(const Device& device, std::shared_ptr<PackedProgram> memory)
      : threads_(device.threads()), program_(std::move(memory)) {}

  bool start(const PdhgProblem& problem) override {
    const std::optional<std::size_t> entries = program_->count_entries<T>(problem);
    if (!entries) return false;
    parts_ = static_cast<int>(std::clamp<std::size_t>(*entries / kEntriesPerPart, 1, kMostParts));
    interruption_ = parts_ == kMostParts ? problem.interruption : nullptr;
    program_->make_room<T>(kCpuSlices);
    if (!clear_slots(x_) || !clear_slots(y_)) return false;
    const auto put = [this](const Placement<T>& entry) { entry.write(x_.slots, y_.slots); };
    if (!program_->place_entries<T>(problem, put)) return false;
    program_->fill_vectors<T>(problem);
    partials_.resize(parts_);
    for (Side* side : {&x_, &y_}) {
      if (is_interrupted()) return false;
      side->vectors = side->packed.template vectors<T>();
      for (int k = 0; k < side->packed.plan.lines(); ++k) side->vectors.begin(k);
      side->packed.plan.cut(parts_, side->cuts);
    }
    return true;
  }

  void advance(PdhgState& state, std::int64_t iterations) override {
    team_.assemble(std::min(threads_, parts_), [&] {
      for (; iterations > 0 && state.running && !is_interrupted(); --iterations) {
        if (state.iterations + 1 < state.next_check) {
          iterate<false>(state);
        } else {
          iterate<true>(state);
          check(state);
        }
      }
    });
  }

  void read(PdhgPoint point, std::span<double> x, std::span<double> y) override {
    program_->read<T>(point, x, y);
  }

 private:
  struct Side {
    PackedSide& packed;
    PdhgSlots<T> slots{};
    math::PdhgVectors<T> vectors{};
    std::vector<int> cuts{};

    [[nodiscard]] std::span<const LineSlice> slices(int part) const {
      return packed.plan.slices().subspan(cuts[part], cuts[part + 1] - cuts[part]);
    }

    [[nodiscard]] Range lines(int part) const {
      const std::span<const LineSlice> own = slices(part);
      if (own.empty()) return {};
      return {own.front().first_line, own.back().first_line + own.back().lines};
    }
  };

  [[nodiscard]] bool is_interrupted() const {
    return interruption_ != nullptr && interruption_->has_passed();
  }

  /// It goes in runs, since fresh pages take long. Returns false if it is interrupted.
  bool clear_slots(Side& side) const {
    constexpr std::size_t kRun = 1 << 20;
    side.slots = {side.packed.indices.data(), side.packed.template values<T>()};
    const std::size_t count = side.packed.plan.slots();
    for (std::size_t first = 0; first < count; first += kRun) {
      if (is_interrupted()) return false;
      std::fill_n(side.slots.indices + first, std::min(kRun, count - first), 0);
      std::fill_n(side.slots.values + first, std::min(kRun, count - first), T(0));
    }
    return true;
  }

  template <bool kRecords, class Step>
  void sweep(const Side& side, const T* source, const Step& step) {
    team_.for_each(parts_, [&](int part) {
      multiply<false>(side.slots, side.slices(part), source, side.vectors.product);
      update<kRecords>(side.vectors, side.lines(part), step);
    });
  }

  template <bool kRecords>
  void iterate(PdhgState& state) {
    sweep<kRecords>(x_, y_.vectors.current, math::PrimalStep<T>::after(state, state.iterations));
    sweep<kRecords>(y_, x_.vectors.current, math::DualStep<T>::after(state, state.iterations));
    ++state.iterations;
  }

  template <auto kMeasure>
  void measure(const PdhgUnits& units, const Side& side, const T* source) {
    if (is_interrupted()) return;
    team_.for_each(parts_, [&](int part) {
      multiply<false>(side.slots, side.slices(part), source, side.vectors.product);
      math::PdhgSums sums = partials_[part];
      const Range lines = side.lines(part);
      for (int k = lines.begin; k < lines.end; ++k) kMeasure(sums, units, side.vectors, k);
      partials_[part] = sums;
    });
  }

  /// Follows the measure of the side's image, which leaves the residuals.
  void measure_errors(const PdhgUnits& units, const Side& side, const T* source,
                      math::PdhgSums::Index term) {
    if (is_interrupted()) return;
    team_.for_each(parts_, [&](int part) {
      double sum = 0;
      sum_lines<true>(side.slots, side.slices(part), source, [&](int k, T terms) {
        sum += math::error_power(units, side.vectors, k, terms);
      });
      partials_[part][term] = sum;
    });
  }

  void check(PdhgState& state) {
    const PdhgUnits& units = state.units;
    std::ranges::fill(partials_, math::PdhgSums{});
    measure<math::measure_column_image<T>>(units, x_, y_.vectors.image);
    measure<math::measure_row_image<T>>(units, y_, x_.vectors.image);
    measure_errors(units, x_, y_.vectors.image, math::PdhgSums::column_errors);
    measure_errors(units, y_, x_.vectors.image, math::PdhgSums::row_errors);
    measure<math::measure_column_move<T>>(units, x_, y_.vectors.move);
    measure<math::measure_row_move<T>>(units, y_, x_.vectors.move);
    if (is_interrupted()) return;
    math::PdhgSums total;
    for (int part = 0; part < parts_; ++part) total.merge(partials_[part]);

    const math::PdhgVerdict verdict = math::update_status(state, total);
    if (!verdict.keep && !verdict.retreat && !verdict.restart) return;
    carry_out(verdict, verdict.x_travel, x_);
    carry_out(verdict, verdict.y_travel, y_);
    if (!verdict.restart) return;
    set_paces(x_, y_.vectors.reach);
    set_paces(y_, x_.vectors.reach);
  }

  void carry_out(const math::PdhgVerdict& verdict, double mean_travel, const Side& side) {
    team_.for_each(parts_, [&](int part) {
      const Range lines = side.lines(part);
      for (int k = lines.begin; k < lines.end; ++k) {
        math::carry_out(verdict, mean_travel, side.vectors, k);
      }
    });
  }

  void set_paces(const Side& side, const T* reaches) {
    team_.for_each(parts_, [&](int part) {
      multiply<true>(side.slots, side.slices(part), reaches, side.vectors.product);
      const Range lines = side.lines(part);
      for (int k = lines.begin; k < lines.end; ++k) math::set_pace(side.vectors, k);
    });
  }

  const Interruption* interruption_ = nullptr;
  int threads_;
  int parts_ = 1;
  ThreadTeam team_;
  std::shared_ptr<PackedProgram> program_;
  Side x_{program_->columns};
  Side y_{program_->rows};
  std::vector<math::PdhgSums> partials_;
};

}  // namespace

STICTION_PROVIDE(PdhgIn, automatic, CpuPdhgEngine)

}  // namespace stiction::kernels::cpu
