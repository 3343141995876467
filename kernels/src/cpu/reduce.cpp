// Vectors are cut into chunks, which are dealt out in turn to a fixed number of parts. Threads take
// whole parts, and the parts merge in order. Every reduction of a pass reads a chunk while that is
// in the cache.

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "cpu/team.hpp"
#include "reduce_backend.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/widen.inl"

using Doubles = hn::Vec<decltype(kDoubles)>;

// With one stream and this much arithmetic, the hardware alone fetches a third less than it could.
template <class T>
HWY_INLINE Doubles load_and_prefetch(const T* from) {
  constexpr std::uintptr_t kBytesAhead = 2048;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not pass the end of its array
  hwy::Prefetch(reinterpret_cast<const T*>(reinterpret_cast<std::uintptr_t>(from) + kBytesAhead));
  return load_widened(kDoubles, from);
}

HWY_INLINE std::array<double, kLanes> lanes_of(Doubles vector) {
  std::array<double, kLanes> lanes{};
  hn::StoreU(vector, kDoubles, lanes.data());
  return lanes;
}

/// Each lane is a CompensatedSum of its own. `size` is a whole number of vectors.
template <Statistic kStatistic, class T>
math::CompensatedSum sum_vectors(const T* x, const T* y, std::int64_t size) {
  Doubles sum = hn::Zero(kDoubles);
  Doubles lost = hn::Zero(kDoubles);
  for (std::int64_t i = 0; i < size; i += kLanes) {
    const Doubles value = load_and_prefetch(x + i);
    Doubles term = kStatistic == Statistic::norm_1 ? hn::Abs(value) : value;
    if constexpr (kStatistic == Statistic::norm_2) term = hn::Mul(value, value);
    if constexpr (kStatistic == Statistic::dot) term = hn::Mul(value, load_and_prefetch(y + i));

    const Doubles next = hn::Add(sum, term);
    const Doubles taken = hn::Sub(next, sum);
    Doubles error = hn::Add(hn::Sub(sum, hn::Sub(next, taken)), hn::Sub(term, taken));
    if constexpr (kStatistic == Statistic::dot && std::is_same_v<T, double>) {
      error = hn::Add(error, hn::MulSub(value, hn::LoadU(kDoubles, y + i), term));
    }
    lost = hn::Add(lost, error);
    sum = next;
  }
  const auto sums = lanes_of(sum);
  const auto losses = lanes_of(lost);
  math::CompensatedSum total;
  for (int lane = 0; lane < kLanes; ++lane) total.merge({sums[lane], losses[lane]});
  return total;
}

// What Max does with NaN differs between instruction sets, so NaN is tracked beside it.
template <Statistic kStatistic, class T>
double largest_of_vectors(const T* x, std::int64_t size) {
  Doubles largest = hn::Set(kDoubles, -std::numeric_limits<double>::infinity());
  auto has_nan = hn::FirstN(kDoubles, 0);
  for (std::int64_t i = 0; i < size; i += kLanes) {
    const Doubles value = load_and_prefetch(x + i);
    largest = hn::Max(largest, kStatistic == Statistic::norm_max ? hn::Abs(value) : value);
    has_nan = hn::Or(has_nan, hn::IsNaN(value));
  }
  if (!hn::AllFalse(kDoubles, has_nan)) return std::numeric_limits<double>::quiet_NaN();
  return hn::GetLane(hn::MaxOfLanes(kDoubles, largest));
}

/// Returns false, and leaves the tally as it is, where vectors would lose accuracy.
template <Statistic kStatistic, class T>
bool tally_vectors(math::Tally& tally, const T* x, const T* y, std::int64_t size) {
  if constexpr (kStatistic == Statistic::max || kStatistic == Statistic::norm_max) {
    tally.raise(largest_of_vectors<kStatistic>(x, size));
  } else if constexpr (kStatistic == Statistic::norm_2) {
    // A middling total shows that no square overflowed, and that none which vanished mattered.
    using Norm = math::EuclideanNorm;
    const math::CompensatedSum squares = sum_vectors<kStatistic>(x, y, size);
    if (!(squares.sum >= Norm::kTiny * Norm::kTiny && squares.sum <= Norm::kHuge * Norm::kHuge)) {
      return largest_of_vectors<Statistic::norm_max>(x, size) == 0;
    }
    tally.norm.middling = squares;
  } else {
    constexpr bool kNeedsFma = kStatistic == Statistic::dot && std::is_same_v<T, double>;
    if (kNeedsFma && HWY_NATIVE_FMA == 0) return false;
    tally.sum = sum_vectors<kStatistic>(x, y, size);
  }
  return true;
}

struct TallyChunk {
  template <Statistic kStatistic, class T>
  static math::Tally run(const math::Operands<T>& operands, std::int64_t first, std::int64_t size) {
    const T* x = operands.x + first;
    const T* y = kStatistic == Statistic::dot ? operands.y + first : x;
    math::Tally tally;
    const std::int64_t whole = size - size % kLanes;
    for (std::int64_t i = tally_vectors<kStatistic>(tally, x, y, whole) ? whole : 0; i < size;
         ++i) {
      tally.add<kStatistic>(x[i], y[i]);
    }
    return tally;
  }
};

template <class T>
math::Tally tally_chunk(const math::Operands<T>& operands, std::int64_t first, std::int64_t size) {
  return math::for_statistic<TallyChunk>(operands.statistic, operands, first, size);
}

// Highway exports no templates.
auto chunk_kernels() { return std::pair(&tally_chunk<float>, &tally_chunk<double>); }

}  // namespace
}  // namespace stiction::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu {
namespace {

HWY_EXPORT(chunk_kernels);

// A chunk of each vector of a pass fits in the second-level cache.
constexpr std::int64_t kChunk = 8192;
// Several for each core of a large processor, and still quick to merge.
constexpr int kMostParts = 256;
// Fewer are done before a sleeping thread has woken up.
constexpr int kFewestThreadedParts = 8;

template <class T>
class CpuReduceBackend final : public ReduceBackend<T> {
 public:
  explicit CpuReduceBackend(const Device& device) : threads_(device.threads()) {}

  void enqueue(const math::Pass<T>& pass, double* results) override {
    const auto parts =
        static_cast<int>(std::min<std::int64_t>((pass.longest + kChunk - 1) / kChunk, kMostParts));
    team_.assemble(parts < kFewestThreadedParts ? 1 : threads_,
                   [&] { team_.share([&](int member) { tally_share(pass, member); }); });
    for (int k = 0; k < pass.count; ++k) {
      math::Tally total;
      for (int part = 0; part < parts; ++part) total.merge(tallies_[part][k]);
      results[k] = total.value(pass.reductions[k].statistic);
    }
  }

 private:
  // In the order of memory, which for a lone thread is one unbroken stream.
  void tally_share(const math::Pass<T>& pass, int member) {
    const auto tally_chunk =
        std::get<(std::is_same_v<T, float> ? 0 : 1)>(HWY_DYNAMIC_DISPATCH(chunk_kernels)());
    for (std::int64_t chunk = 0; chunk * kChunk < pass.longest; ++chunk) {
      const auto part = static_cast<int>(chunk % kMostParts);
      if (part % team_.size() != member) continue;
      for (int k = 0; k < pass.count; ++k) {
        math::Tally& tally = tallies_[part][k];
        if (chunk < kMostParts) tally = {};
        const std::int64_t size = std::min(pass.reductions[k].size - chunk * kChunk, kChunk);
        if (size > 0) tally.merge(tally_chunk(pass.reductions[k], chunk * kChunk, size));
      }
    }
  }

  int threads_;
  Team team_;
  std::array<std::array<math::Tally, kMostReductions>, kMostParts> tallies_{};
};

}  // namespace

template <class T>
std::unique_ptr<ReduceBackend<T>> make_reduce_backend(const Device& device) {
  return std::make_unique<CpuReduceBackend<T>>(device);
}

template std::unique_ptr<ReduceBackend<float>> make_reduce_backend(const Device&);
template std::unique_ptr<ReduceBackend<double>> make_reduce_backend(const Device&);

}  // namespace stiction::kernels::cpu
#endif
