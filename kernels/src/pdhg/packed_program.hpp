#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "methods/pdhg/update.hpp"
#include "pdhg/halos.hpp"
#include "pdhg/slices.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// The rows or the columns of the scaled program, in either precision.
struct PackedSide {
  PackedSide(const Device& device, bool with_cost)
      : has_cost(with_cost), indices(device), value_bytes(device), vector_bytes(device) {}

  bool has_cost;
  SlicePlan plan;
  /// For each slot, the rank of its line on the other side.
  Vector<int> indices;
  Vector<std::byte> value_bytes;
  Vector<std::byte> vector_bytes;

  std::span<const double> scale;
  double overall_scale = 1;
  /// Every lower bound is 0, and every upper one infinite.
  bool nonnegative = false;

  /// Vectors lie this many elements apart, which makes whole cache lines.
  [[nodiscard]] std::size_t stride() const { return (plan.order().size() / 32 + 1) * 32; }

  template <class T>
  [[nodiscard]] T* values() {
    return reinterpret_cast<T*>(value_bytes.data());
  }

  template <class T>
  [[nodiscard]] math::PdhgVectors<T> vectors() {
    return math::PdhgVectors<T>::in(reinterpret_cast<T*>(vector_bytes.data()), stride(), has_cost);
  }
};

/// Scales a program and lays it out in a device's memory, straight from the caller's arrays. The
/// calls go in the order below.
class PackedProgram {
 public:
  explicit PackedProgram(const Device& device) : columns(device, true), rows(device, false) {}

  /// Returns the number of entries, or nothing if the problem broke off.
  template <class T>
  std::optional<std::size_t> count_entries(const PdhgProblem& problem);

  /// Leaves the indices and values for the back end to clear.
  template <class T>
  void make_room(const SliceShape& shape);

  /// Calls `put` with each entry's Placement<T>. Returns false if the problem broke off.
  template <class T, class Put>
  bool place_entries(const PdhgProblem& problem, Put put) {
    return for_each_scaled<T>(problem, [&](int row, int column, T value) {
      put(Placement<T>{rows.plan.take_slot(row), columns.plan.take_slot(column),
                       rows.plan.rank(row), columns.plan.rank(column), value});
    });
  }

  /// Writes those of each side's vectors that come from the program.
  template <class T>
  void fill_vectors(const PdhgProblem& problem);

  /// Takes a point back to the host, and to the caller's units and order.
  template <class T>
  void read(PdhgPoint point, std::span<double> x, std::span<double> y);

  PackedSide columns;
  PackedSide rows;

  /// What is on its way to a GPU. It is here so that the engines of both precisions share it.
  std::vector<std::byte> shipment;
  Halos halos;

 private:
  template <class T, class Visit>
  static bool for_each_scaled(const PdhgProblem& problem, Visit visit) {
    return problem.list_entries([&](std::span<const PdhgProblem::Entry> entries) {
      for (const auto [row, column, value] : entries) {
        const double row_scale = problem.row_scale[row];
        const auto scaled = static_cast<T>(value * problem.column_scale[column] * row_scale);
        if (scaled != 0 && row_scale != 0) visit(row, column, scaled);
      }
    });
  }

  Scratch scratch_;
  Scratch beside_plans_;
};

}  // namespace stiction::kernels
