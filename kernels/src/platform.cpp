#include "stiction/kernels/internal/platform.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#endif

#if defined(__MINGW32__) && defined(__SSE__)
#include <xmmintrin.h>
#endif

#include <limits>
#include <memory>

namespace stiction::platform {

void advise_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, data, bytes) != nullptr) {
    madvise(data, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
#endif
}

void bind_thread([[maybe_unused]] std::span<const int> cores) {
#ifdef __linux__
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const int core : cores) CPU_SET(core, &allowed);
  sched_setaffinity(0, sizeof(allowed), &allowed);
#endif
}

FloatMode FloatMode::of_this_thread() {
  FloatMode mode;
  std::fegetenv(&mode.environment_);
#if defined(__MINGW32__) && defined(__SSE__)
  mode.sse_ = _mm_getcsr();
#endif
  return mode;
}

void FloatMode::apply() const {
  std::fesetenv(&environment_);
#if defined(__MINGW32__) && defined(__SSE__)
  _mm_setcsr(sse_);
#endif
}

void on_fork([[maybe_unused]] ForkHandlers handlers) noexcept {
#ifndef _WIN32
  pthread_atfork(handlers.before, handlers.in_parent, handlers.in_child);
#endif
}

MemoryLimits memory_limits() {
  constexpr double kNone = std::numeric_limits<double>::infinity();
#ifdef _WIN32
  // Windows tells what is left of each.
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  if (GlobalMemoryStatusEx(&status) == 0) return {kNone, kNone};
  return {static_cast<double>(status.ullAvailVirtual),
          static_cast<double>(status.ullAvailPageFile)};
#else
  const auto limit_of = [](int resource) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kNone;
    return static_cast<double>(limit.rlim_cur);
  };
  return {limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)};
#endif
}

}  // namespace stiction::platform
