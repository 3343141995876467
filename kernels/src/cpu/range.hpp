#pragma once

#include <algorithm>
#include <cstdint>

namespace stiction::kernels::cpu {

/// The indices from `begin` up to `end`.
struct Range {
  int begin = 0;
  int end = 0;

  [[nodiscard]] int size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }

  [[nodiscard]] Range within(Range bounds) const {
    return {std::clamp(begin, bounds.begin, bounds.end), std::clamp(end, bounds.begin, bounds.end)};
  }

  [[nodiscard]] Range shifted(int offset) const { return {begin + offset, end + offset}; }

  /// One of `parts` nearly equal pieces, cut at multiples of `grain` from the beginning.
  [[nodiscard]] Range part(int index, int parts, int grain = 1) const {
    const std::int64_t grains = (size() + grain - 1) / grain;
    const auto cut = [&](int at) { return begin + static_cast<int>(grains * at / parts) * grain; };
    return Range{cut(index), cut(index + 1)}.within(*this);
  }
};

}  // namespace stiction::kernels::cpu
