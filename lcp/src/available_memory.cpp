#include "available_memory.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <iomanip>
#include <limits>
#include <optional>
#include <sstream>

#include "messages.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();
constexpr double kKibibyte = 1024;

/// Below this, asking the kernel costs more than the allocation.
constexpr double kUncheckedBytes = 16 * kKibibyte * kKibibyte;

/// The number after `key` on the first line that begins with it.
std::optional<double> number_in(const fs::path& file, std::string_view key = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    double value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

struct CgroupLayout {
  std::string_view marker;  ///< What precedes the group's path in /proc/self/cgroup.
  std::string_view mount, limit, usage, reclaimable;
};

constexpr std::array kCgroupLayouts{
    CgroupLayout{"0::/", "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
    CgroupLayout{":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                 "memory.usage_in_bytes", "total_inactive_file "}};

double room_in_group(const fs::path& group, const CgroupLayout& layout) {
  return number_in(group / layout.limit).value_or(kUnlimited) -
         number_in(group / layout.usage).value_or(0) +
         number_in(group / "memory.stat", layout.reclaimable).value_or(0);
}

double room_in_cgroups(const fs::path& root) {
  double room = kUnlimited;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    for (const CgroupLayout& layout : kCgroupLayouts) {
      const std::size_t marker = line.find(layout.marker);
      if (marker == std::string::npos) continue;
      // Every ancestor's limit applies too.
      fs::path group = root / layout.mount;
      room = std::min(room, room_in_group(group, layout));
      for (const fs::path& child : fs::path(line.substr(marker + layout.marker.size()))) {
        group /= child;
        room = std::min(room, room_in_group(group, layout));
      }
    }
  }
  return room;
}

double room_under_limits(const fs::path& root) {
  const platform::MemoryLimits limits = platform::memory_limits();
  const auto used = [&](std::string_view key) {
    return kKibibyte * number_in(root / "proc/self/status", key).value_or(0);
  };
  return std::min(limits.address_space - used("VmSize:"), limits.data - used("VmData:"));
}

}  // namespace

double available_memory(const fs::path& root) {
  const double on_machine =
      kKibibyte * number_in(root / "proc/meminfo", "MemAvailable:").value_or(kUnlimited);
  return std::max(0.0, std::min({on_machine, room_in_cgroups(root), room_under_limits(root)}));
}

void require_memory(double bytes, std::string_view what) {
  if (bytes <= kUncheckedBytes) return;
  const double available = available_memory();
  if (bytes > available) {
    throw InputError(sentence(what, " needs ", format_bytes(bytes), " of memory, but only ",
                              format_bytes(available), " is available"));
  }
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= kKibibyte && unit + 1 < kUnits.size(); ++unit) bytes /= kKibibyte;
  return sentence(std::setprecision(4), bytes, ' ', kUnits[unit]);
}

}  // namespace stiction
