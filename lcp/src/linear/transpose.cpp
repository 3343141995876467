#include "linear/transpose.hpp"

#include <numeric>

#include "stiction/kernels/internal/pages.hpp"

namespace stiction::linear {

Lines transpose(std::span<const int> starts, std::span<const int> indices,
                std::span<const double> values, int length, kernels::cpu::Poller* poller) {
  const auto for_each_line = [&](const auto& visit) {
    for (auto line = static_cast<int>(starts.size()) - 2; line >= 0; --line) {
      if (poller != nullptr && poller->stops_after(starts[line + 1] - starts[line])) return false;
      visit(line);
    }
    return true;
  };
  Lines turned{std::vector<int>(length + 1)};
  kernels::cpu::reserve_huge_pages(indices.size(), turned.indices, turned.values);
  // The arrays grow line by line, since fresh pages take long.
  const auto count = [&](int line) {
    for (int k = starts[line]; k < starts[line + 1]; ++k) ++turned.starts[indices[k]];
    turned.indices.resize(starts.back() - starts[line]);
    turned.values.resize(turned.indices.size());
  };
  // Each new line fills from its end, which leaves its start where it belongs.
  const auto fill = [&](int line) {
    for (int k = starts[line]; k < starts[line + 1]; ++k) {
      const int place = --turned.starts[indices[k]];
      turned.indices[place] = line;
      turned.values[place] = values[k];
    }
  };
  if (for_each_line(count)) {
    std::partial_sum(turned.starts.begin(), turned.starts.end(), turned.starts.begin());
    if (for_each_line(fill)) return turned;
  }
  return {std::vector<int>(length + 1)};
}

}  // namespace stiction::linear
