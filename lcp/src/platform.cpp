#include "platform.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/resource.h>
#endif

#include <limits>

namespace stiction {

MemoryLimits memory_limits_of_process() {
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

}  // namespace stiction
