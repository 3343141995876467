#pragma once

// How the ranks of a node share its GPUs and cores.

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

namespace stiction::cli {

/// Hides every GPU but this rank's from CUDA, so that the others get no idle context from it. Call
/// it before CUDA, MPI or a thread has started.
void claim_gpu(int rank_on_node);

/// That GPU, as CUDA_VISIBLE_DEVICES names it. `visible` is its value so far, which shows `count`.
std::string gpu_for(int rank_on_node, int count, std::string_view visible);

/// Where a process may run.
struct CpuAffinity {
  std::string node{};
  std::bitset<1024> cores{};

  static CpuAffinity own();
  static CpuAffinity from_text(const std::string& text);
  [[nodiscard]] std::string text() const;
};

/// The affinity's cores, divided among those of `all`, itself included, that may run on any of
/// them.
int threads_for(const CpuAffinity& affinity, const std::vector<CpuAffinity>& all);

}  // namespace stiction::cli
