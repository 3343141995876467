#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "pdhg/slices.hpp"
#include "stiction/kernels/internal/scratch.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// Parts one side's slices among a GPU's blocks, and lists the lines of the other side that each
/// block reads: its halo. It keeps its memory.
class Halos {
 public:
  std::vector<int> cuts;
  std::vector<int> starts;
  std::vector<int> lines;

  /// Returns the size of the largest halo. That of a lone block holds all the `others`. Padding
  /// must have a negative index, since a block must not wait for a line that does not wait for it.
  int find(const SlicePlan& plan, const Vector<int>& indices, int others, int blocks,
           Scratch scratch) {
    plan.cut(blocks, cuts);
    starts.assign(1, 0);
    if (blocks == 1) {
      lines.resize(others);
      std::iota(lines.begin(), lines.end(), 0);
      starts.push_back(others);
      return others;
    }
    // The lists overwrite the indices that they have been read from.
    lines.clear();
    lines.resize(indices.size());
    indices.copy_to(lines);
    const std::span<int> last_reader = scratch.take<int>(others, -1);
    int listed = 0;
    int largest = 0;
    for (int block = 0; block < blocks; ++block) {
      const std::size_t end = plan.first_slot(cuts[block + 1]);
      for (std::size_t slot = plan.first_slot(cuts[block]); slot < end; ++slot) {
        const int line = lines[slot];
        if (line >= 0 && std::exchange(last_reader[line], block) != block) lines[listed++] = line;
      }
      std::sort(lines.begin() + starts.back(), lines.begin() + listed);
      largest = std::max(largest, listed - starts.back());
      starts.push_back(listed);
    }
    lines.resize(listed);
    return largest;
  }
};

}  // namespace stiction::kernels
