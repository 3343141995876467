#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "math/pdhg_update.hpp"
#include "pdhg/slices.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// The rows or the columns of the scaled program, in host memory.
template <class T>
struct PackedSide {
  using Vectors = math::PdhgVectors<T>;

  SlicePlan plan;
  /// For each slot, the rank of its line on the other side.
  Vector<int> indices{Device::cpu(1)};
  Vector<T> values{Device::cpu(1)};
  Vector<T> block{Device::cpu(1)};
  double overall_scale = 1;

  /// From one vector of the block to the next, in whole cache lines.
  [[nodiscard]] std::size_t stride() const { return (plan.order().size() / 32 + 1) * 32; }
  [[nodiscard]] Vectors vectors() { return Vectors::in(block.data(), stride(), overall_scale); }
};

/// Scales and lays out a program straight from the caller's arrays.
template <class T>
class PackedProgram {
 public:
  PackedSide<T> columns;
  PackedSide<T> rows;

  /// Returns the number of entries.
  std::size_t survey(const PdhgProblem& problem) {
    problem_ = problem;
    columns.overall_scale = problem.units.bound_scale;
    rows.overall_scale = problem.units.cost_scale;
    columns.plan.reset(problem.columns.scale);
    rows.plan.reset(problem.rows.scale);
    std::size_t entries = 0;
    for_each_scaled([&](int row, int column, T /*value*/) {
      rows.plan.count(row);
      columns.plan.count(column);
      ++entries;
    });
    return entries;
  }

  /// Once after each survey().
  void pack(const SliceShape& shape) {
    make_room(columns, shape);
    make_room(rows, shape);
    for_each_scaled([this](int row, int column, T value) {
      put(rows, row, columns.plan.rank(column), value);
      put(columns, column, rows.plan.rank(row), value);
    });
    pack_columns();
    pack_rows();
  }

  /// Takes a scaled x and y in the sorted order back to the caller's units and order.
  void unpack(const T* scaled_x, const T* scaled_y, std::span<double> x,
              std::span<double> y) const {
    unpack(columns, scaled_x, problem_.columns.scale, x);
    unpack(rows, scaled_y, problem_.rows.scale, y);
  }

 private:
  template <class Visit>
  void for_each_scaled(Visit visit) const {
    const double* column_scale = problem_.columns.scale.data();
    for (int row = 0; row < std::ssize(problem_.rows.scale); ++row) {
      const double row_scale = problem_.rows.scale[row];
      if (row_scale == 0) continue;
      for (int k = problem_.starts[row], end = problem_.starts[row + 1]; k < end; ++k) {
        const int column = problem_.indices[k];
        const auto scaled = static_cast<T>(problem_.values[k] * column_scale[column] * row_scale);
        if (scaled != 0) visit(row, column, scaled);
      }
    }
  }

  static void make_room(PackedSide<T>& side, const SliceShape& shape) {
    side.plan.arrange(shape);
    side.indices.reset(side.plan.slots());
    side.values.reset(side.plan.slots());
    side.block.reset(side.stride() * math::PdhgVectors<T>::kCount);
    std::fill_n(side.indices.data(), side.indices.size(), 0);
    std::fill_n(side.values.data(), side.values.size(), T(0));
  }

  static void put(PackedSide<T>& side, int line, int index, T value) {
    const std::size_t slot = side.plan.take_slot(line);
    side.indices.data()[slot] = index;
    side.values.data()[slot] = value;
  }

  void pack_columns() {
    const PdhgLines& given = problem_.columns;
    const math::PdhgVectors<T> x = columns.vectors();
    for (int rank = 0; const int j : columns.plan.order()) {
      const double unit = 1 / given.scale[j];
      const double factor = problem_.units.bound_scale * unit;
      x.anchor[rank] = static_cast<T>(factor * given.start[j]);
      x.lower[rank] = static_cast<T>(factor * given.lower[j]);
      x.upper[rank] = static_cast<T>(factor * given.upper[j]);
      x.cost[rank] = static_cast<T>(problem_.units.cost_scale * given.scale[j] * problem_.cost[j]);
      x.unit[rank++] = static_cast<T>(unit);
    }
  }

  void pack_rows() {
    const PdhgLines& given = problem_.rows;
    const math::PdhgVectors<T> y = rows.vectors();
    for (int rank = 0; const int i : rows.plan.order()) {
      const double unit = 1 / given.scale[i];
      const double factor = problem_.units.bound_scale * given.scale[i];
      y.anchor[rank] = static_cast<T>(problem_.units.cost_scale * unit * given.start[i]);
      y.lower[rank] = static_cast<T>(factor * given.lower[i]);
      y.upper[rank] = static_cast<T>(factor * given.upper[i]);
      y.cost[rank] = 0;
      y.unit[rank++] = static_cast<T>(unit);
    }
  }

  static void unpack(const PackedSide<T>& side, const T* from, std::span<const double> scale,
                     std::span<double> to) {
    std::ranges::fill(to, 0);
    for (const int line : side.plan.order()) to[line] = *from++ * scale[line] / side.overall_scale;
  }

  PdhgProblem problem_;
};

}  // namespace stiction::kernels
