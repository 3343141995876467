#include "pdhg/packed_program.hpp"

#include <algorithm>
#include <cmath>

#include "stiction/kernels/internal/transfer.hpp"

namespace stiction::kernels {
namespace {

// So many lines stay in the cache on their way to the device, and are worth the trip.
constexpr std::size_t kMostStagedLines = 16384;

/// A line's elements of the vectors that come from the program.
struct ScaledLine {
  double anchor;
  double lower;
  double upper;
  double cost;
};

/// `scaled(line)` gives a ScaledLine.
template <class T, class Scaled>
void fill_side(PackedSide& side, Scratch scratch, Scaled scaled) {
  constexpr std::size_t kGiven = sizeof(ScaledLine) / sizeof(double);
  const Device& device = side.vector_bytes.device();
  const std::span<const int> order = side.plan.order();
  const std::size_t batch =
      std::min({order.size(), scratch.room_for<T>() / kGiven, kMostStagedLines});
  const std::span<T> staged = scratch.take<T>(kGiven * batch);
  const math::PdhgVectors<T> to = side.vectors<T>();
  side.nonnegative = true;
  for (std::size_t first = 0; first < order.size(); first += batch) {
    const std::size_t count = std::min(batch, order.size() - first);
    for (std::size_t k = 0; k < count; ++k) {
      const ScaledLine line = scaled(order[first + k]);
      side.nonnegative &= line.lower == 0 && std::isinf(line.upper);
      for (std::size_t place = k;
           const double element : {line.anchor, line.lower, line.upper, line.cost}) {
        staged[place] = static_cast<T>(element);
        place += batch;
      }
    }
    for (const T* from = staged.data(); T * vector : {to.anchor, to.lower, to.upper, to.cost}) {
      if (vector != nullptr) enqueue_copy(device, from, vector + first, count * sizeof(T));
      from += batch;
    }
    device.synchronize();
  }
}

template <class T>
void read_side(PackedSide& side, PdhgPoint point, Scratch scratch, std::span<double> to) {
  const std::span<const int> order = side.plan.order();
  const std::span<T> scaled = scratch.take<T>(order.size());
  const Device& device = side.vector_bytes.device();
  enqueue_copy(device, side.vectors<T>().of(point), scaled.data(), scaled.size_bytes());
  device.synchronize();
  std::ranges::fill(to, 0);
  for (std::size_t rank = 0; const int line : order) {
    to[line] = scaled[rank++] * side.scale[line] / side.overall_scale;
  }
}

}  // namespace

template <class T>
std::optional<std::size_t> PackedProgram::count_entries(const PdhgProblem& problem) {
  columns.scale = problem.column_scale;
  rows.scale = problem.row_scale;
  columns.overall_scale = problem.units.bound_scale;
  rows.overall_scale = problem.units.cost_scale;
  scratch_ = beside_plans_ = problem.scratch;
  columns.plan.reset(columns.scale, beside_plans_);
  rows.plan.reset(rows.scale, beside_plans_);
  std::size_t entries = 0;
  const bool whole = for_each_scaled<T>(problem, [&](int row, int column, T /*value*/) {
    rows.plan.count(row);
    columns.plan.count(column);
    ++entries;
  });
  return whole ? std::optional(entries) : std::nullopt;
}

template <class T>
void PackedProgram::make_room(const SliceShape& shape) {
  for (PackedSide* side : {&columns, &rows}) {
    side->plan.arrange(shape, beside_plans_);
    side->indices.reset(side->plan.slots());
    side->value_bytes.reset(side->plan.slots() * sizeof(T));
    side->vector_bytes.reset(side->stride() * math::PdhgVectors<T>::count(side->has_cost) *
                             sizeof(T));
  }
}

template <class T>
void PackedProgram::fill_vectors(const PdhgProblem& problem) {
  const PdhgUnits& units = problem.units;
  fill_side<T>(columns, scratch_, [&](int j) {
    const PdhgProblem::Line given = problem.column(j);
    const double factor = units.bound_scale / columns.scale[j];
    return ScaledLine{factor * given.start, factor * given.lower, factor * given.upper,
                      units.cost_scale * columns.scale[j] * given.cost};
  });
  fill_side<T>(rows, scratch_, [&](int i) {
    const PdhgProblem::Line given = problem.row(i);
    const double factor = units.bound_scale * rows.scale[i];
    return ScaledLine{units.cost_scale / rows.scale[i] * given.start, factor * given.lower,
                      factor * given.upper, 0};
  });
}

template <class T>
void PackedProgram::read(PdhgPoint point, std::span<double> x, std::span<double> y) {
  read_side<T>(columns, point, scratch_, x);
  read_side<T>(rows, point, scratch_, y);
}

template std::optional<std::size_t> PackedProgram::count_entries<float>(const PdhgProblem&);
template std::optional<std::size_t> PackedProgram::count_entries<double>(const PdhgProblem&);
template void PackedProgram::make_room<float>(const SliceShape&);
template void PackedProgram::make_room<double>(const SliceShape&);
template void PackedProgram::fill_vectors<float>(const PdhgProblem&);
template void PackedProgram::fill_vectors<double>(const PdhgProblem&);
template void PackedProgram::read<float>(PdhgPoint, std::span<double>, std::span<double>);
template void PackedProgram::read<double>(PdhgPoint, std::span<double>, std::span<double>);

std::shared_ptr<PackedProgram> make_packed_program(const Device& device) {
  return std::make_shared<PackedProgram>(device);
}

}  // namespace stiction::kernels
