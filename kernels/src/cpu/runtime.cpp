#include <hwy/targets.h>
#include <omp.h>

#include <fstream>
#include <new>
#include <string>

#include "backends.hpp"

namespace stiction {

std::string_view vector_instruction_set() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(targets & -targets);  // Better targets have lower bits.
}

namespace kernels::cpu {
namespace {

constexpr std::align_val_t kCacheLine{64};

}  // namespace

int core_count() { return omp_get_max_threads(); }

std::string name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

void* allocate(std::size_t bytes) { return ::operator new(bytes, kCacheLine); }

void release(void* data) noexcept { ::operator delete(data, kCacheLine); }

}  // namespace kernels::cpu
}  // namespace stiction
