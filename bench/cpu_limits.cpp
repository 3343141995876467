#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "bench/limits.hpp"
#include "bench/timing.hpp"

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

namespace stiction::bench {
namespace {

// A core reads several streams at once faster than one.
constexpr std::size_t kStreams = 8;

WIDEST_VECTORS std::uint32_t fold_bits(const float* data, std::size_t size) {
  const std::size_t length = size / kStreams;
  std::uint32_t folded = 0;
#pragma omp simd reduction(^ : folded)
  for (std::size_t i = 0; i < length; ++i) {
    for (std::size_t stream = 0; stream < kStreams; ++stream) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, data + stream * length + i, sizeof bits);
      folded ^= bits;
    }
  }
  return folded;
}

}  // namespace

double cpu_read_seconds(VectorView<const float> data, int threads) {
  const std::size_t passes = std::max<std::size_t>(1, (std::size_t{1} << 24) / data.size());
  const auto read = [&] {
#pragma omp parallel num_threads(threads)
    {
      const std::size_t share = data.size() / omp_get_num_threads();
      for (std::size_t pass = 0; pass < passes; ++pass) {
        const float* volatile start = data.data() + share * omp_get_thread_num();
        [[maybe_unused]] const volatile std::uint32_t kept = fold_bits(start, share);
      }
    }
  };
  return median_of([&] { return seconds_of(read); }, 1.0) / static_cast<double>(passes);
}

}  // namespace stiction::bench
