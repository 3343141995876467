#include "program/natural_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "program/curtis_reid.hpp"

// The sizes are those of Curtis and Reid's scaling, with its open constants set by the bounds.
namespace stiction::programs {
namespace {

// A size is wanted to within a few per cent. Where there are no bounds, neither side is favoured.
constexpr CurtisReidSettings kCloseFit{.most_steps = 100, .tolerance = 1e-4, .row_share = 0.5};

// A bound that keeps its value away from 0 tells a size, and the median of those decides. Other
// bounds may be a modeller's stand-in for infinity, so they count only where there are no such,
// and by their lower quartile.
void tie_to_bounds(const Constraints& constraints, Scratch scratch, const Deadline& deadline,
                   std::span<double> logarithms) {
  const int n = constraints.matrix().columns;
  // Twice the component, and 1 more for a vertex whose bounds admit 0.
  const std::span<std::uint32_t> groups = scratch.take<std::uint32_t>(logarithms.size());
  const std::span<double> shifts = scratch.take<double>(logarithms.size());
  const std::span<int> bounded = scratch.take<int>(logarithms.size());
  find_components(constraints.matrix(), groups, deadline);
  if (deadline.has_passed()) return;
  auto last = bounded.begin();
  for (int vertex = 0; vertex < std::ssize(logarithms); ++vertex) {
    const auto [lower, upper] =
        vertex < n ? constraints.column(vertex) : constraints.row(vertex - n);
    const double forced = std::max({lower, -upper, 0.0});
    const double limit = std::min(lower < 0 ? -lower : kInfinity, upper > 0 ? upper : kInfinity);
    const double size = forced > 0 ? forced : limit;
    groups[vertex] = 2 * groups[vertex] + (forced == 0 ? 1 : 0);
    if (std::isinf(size)) continue;
    shifts[vertex] = std::log(size) - logarithms[vertex];
    *last++ = vertex;
  }
  std::ranges::sort(bounded.begin(), last, {}, [&](int vertex) { return groups[vertex]; });
  for (auto first = bounded.begin(); first != last;) {
    const std::uint32_t group = groups[*first];
    const auto end = std::find_if(first, last, [&](int vertex) { return groups[vertex] != group; });
    const auto chosen = first + (end - first) / (group % 2 == 1 ? 4 : 2);
    std::ranges::nth_element(first, chosen, end, {}, [&](int vertex) { return shifts[vertex]; });
    shifts[group / 2] = shifts[*chosen];
    first = std::find_if(end, last, [&](int vertex) { return groups[vertex] / 2 != group / 2; });
  }
  for (std::size_t vertex = 0; vertex < logarithms.size(); ++vertex) {
    logarithms[vertex] += shifts[groups[vertex] / 2];
  }
}

}  // namespace

void find_natural_sizes(const Constraints& constraints, Scratch scratch, const Deadline& deadline,
                        Values& sizes) {
  const GivenMatrix& matrix = constraints.matrix();
  sizes.resize(static_cast<std::size_t>(matrix.columns) + matrix.rows);
  fit_curtis_reid(matrix, kCloseFit, scratch, deadline, sizes);
  if (deadline.has_passed()) return;
  tie_to_bounds(constraints, scratch, deadline, sizes);
  std::ranges::transform(sizes, sizes.begin(), size_from_logarithm);
}

Values natural_sizes(const Program& program, const Deadline& deadline) {
  ScratchMemory memory;
  const GivenProgram view = view_of(program, memory);
  Values sizes;
  find_natural_sizes(Constraints(view), view.scratch, deadline, sizes);
  return sizes;
}

}  // namespace stiction::programs
