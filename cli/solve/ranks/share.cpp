#include "cli/solve/ranks/share.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "stiction/kernels/device.hpp"

namespace stiction::cli {
namespace {

constexpr const char* kVisibleGpus = "CUDA_VISIBLE_DEVICES";

/// CUDA reads its environment once, so a child does the counting.
int count_gpus_elsewhere() {
  const pid_t child = fork();
  if (child == 0) _exit(Device::cuda_count());
  int status = 0;
  const bool counted = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
  return counted ? WEXITSTATUS(status) : 0;
}

}  // namespace

void claim_gpu(int rank_on_node) {
  const int count = count_gpus_elsewhere();
  if (count == 0) return;
  const char* const visible = std::getenv(kVisibleGpus);
  const std::string gpu = gpu_for(rank_on_node, count, visible != nullptr ? visible : "");
  setenv(kVisibleGpus, gpu.c_str(), /*replace=*/1);
}

std::string gpu_for(int rank_on_node, int count, std::string_view visible) {
  const int index = rank_on_node % count;
  if (visible.empty()) return std::to_string(index);
  for (int skipped = 0; skipped < index; ++skipped) visible.remove_prefix(visible.find(',') + 1);
  return std::string(visible.substr(0, visible.find(',')));
}

CpuAffinity CpuAffinity::own() {
  utsname system{};
  uname(&system);
  CpuAffinity affinity{.node = system.nodename};
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    affinity.cores.set();
    return affinity;
  }
  for (std::size_t core = 0; core < affinity.cores.size(); ++core) {
    affinity.cores[core] = CPU_ISSET(core, &allowed);
  }
  return affinity;
}

CpuAffinity CpuAffinity::from_text(const std::string& text) {
  const std::size_t gap = text.find(' ');
  return {text.substr(gap + 1), decltype(cores)(text, 0, gap)};
}

std::string CpuAffinity::text() const { return cores.to_string() + ' ' + node; }

int threads_for(const CpuAffinity& affinity, const std::vector<CpuAffinity>& all) {
  const auto sharers = std::ranges::count_if(all, [&](const CpuAffinity& other) {
    return other.node == affinity.node && (other.cores & affinity.cores).any();
  });
  return std::max(
      1, static_cast<int>(affinity.cores.count()) / std::max(1, static_cast<int>(sharers)));
}

}  // namespace stiction::cli
