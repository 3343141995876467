#include <hwy/targets.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <fstream>
#include <new>
#include <string>
#include <thread>

#include "backends.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction {

std::string_view vector_instruction_set() {
  const std::int64_t targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  return hwy::TargetName(targets & -targets);  // Better targets have lower bits.
}

namespace kernels::cpu {
namespace {

constexpr std::align_val_t kCacheLine{64};

}  // namespace

int core_count() {
#ifdef _OPENMP
  return std::min(omp_get_max_threads(), omp_get_thread_limit());
#else
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
#endif
}

std::string name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

void* allocate(std::size_t bytes) {
  void* data = ::operator new(bytes, kCacheLine);
  platform::advise_huge_pages(data, bytes);
  return data;
}

void release(void* data) noexcept { ::operator delete(data, kCacheLine); }

}  // namespace kernels::cpu
}  // namespace stiction
