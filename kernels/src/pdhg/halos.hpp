#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "pdhg/packed_program.hpp"

namespace stiction::kernels {

/// Parts one side's slices among a GPU's blocks, and lists the lines of the other side that each
/// block reads: its halo. It keeps its memory.
class Halos {
 public:
  std::vector<int> cuts;
  std::vector<int> starts;
  std::vector<int> lines;

  /// Returns the size of the largest halo. That of a lone block holds all the `others`.
  template <class T>
  int find(const PackedSide<T>& side, int others, int blocks) {
    side.plan.cut(blocks, cuts);
    starts.assign(1, 0);
    lines.resize(blocks == 1 ? others : 0);
    std::iota(lines.begin(), lines.end(), 0);
    marks_.assign(others, blocks == 1 ? 0 : -1);
    int largest = 0;
    for (int block = 0; block < blocks; ++block) {
      for_each_index(side, block, [&](int line) {
        if (std::exchange(marks_[line], block) != block) lines.push_back(line);
      });
      std::sort(lines.begin() + starts.back(), lines.end());
      starts.push_back(static_cast<int>(lines.size()));
      largest = std::max(largest, starts[block + 1] - starts[block]);
    }
    return largest;
  }

  /// Makes each of the side's indices point into its block's halo.
  template <class T>
  void localise(PackedSide<T>& side) {
    for (int block = 0; block + 1 < std::ssize(cuts); ++block) {
      for (int k = starts[block]; k < starts[block + 1]; ++k) marks_[lines[k]] = k - starts[block];
      for_each_index(side, block, [this](int& index) { index = marks_[index]; });
    }
  }

 private:
  /// Padding is left out, since a block must not wait for a line that does not wait for it.
  template <class Side, class Visit>
  void for_each_index(Side& side, int block, Visit visit) const {
    const std::size_t end = side.plan.first_slot(cuts[block + 1]);
    for (std::size_t slot = side.plan.first_slot(cuts[block]); slot < end; ++slot) {
      if (side.values.data()[slot] != 0) visit(side.indices.data()[slot]);
    }
  }

  std::vector<int> marks_;
};

}  // namespace stiction::kernels
