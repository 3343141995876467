// Each form of problem as a System, whose W is assembled.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "contact/constraints.hpp"
#include "contact/methods/analysis.hpp"
#include "contact/methods/forms.hpp"
#include "contact/methods/laws.hpp"
#include "contact/methods/zero_rows.hpp"
#include "stiction/kernels/internal/sparse.hpp"

namespace stiction::methods {
namespace {

using kernels::kBlockEntries;

/// `each(visit)` calls `visit(row, column, value)` for every entry, in any order.
template <class Each>
linear::SparseColumns nonzeros_of(int size, Each each) {
  linear::SparseColumns matrix{.starts = std::vector<int>(size + 1)};
  each([&](int, int column, double value) { matrix.starts[column + 1] += value != 0 ? 1 : 0; });
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  matrix.rows.resize(matrix.starts.back());
  matrix.values.resize(matrix.starts.back());
  std::vector<int> next = matrix.starts;
  each([&](int row, int column, double value) {
    if (value == 0) return;
    matrix.rows[next[column]] = row;
    matrix.values[next[column]++] = value;
  });
  return matrix;
}

template <class T, class Input>
System with_entries(const Input& input) {
  const auto each = [&](auto visit) { for_each_entry(input.in_place(), visit); };
  System laws = laws_of(input);
  const ZeroRows<T> zero(laws.rows(), each);
  System system = zero.without_their_drive(std::move(laws));
  system.w = nonzeros_of(system.rows(), [&](auto visit) {
    each([&](int row, int column, double value) {
      visit(row, column, zero.entry(row, column, value));
    });
  });
  return system;
}

/// Appends the columns of one constraint to a system that has all its laws.
void append_columns(System& system, const Constraints& constraints, int constraint) {
  std::vector<int> neighbours;
  constraints.add_neighbours(constraint, neighbours);
  std::vector<std::array<double, kBlockEntries>> blocks(neighbours.size());
  std::transform(neighbours.begin(), neighbours.end(), blocks.begin(),
                 [&](int other) { return constraints.block(other, constraint); });
  for (int column = 0; column < system.width_of(constraint); ++column) {
    for (std::size_t at = 0; at < neighbours.size(); ++at) {
      for (int row = 0; row < system.width_of(neighbours[at]); ++row) {
        const double value = blocks[at][3 * row + column];
        if (value != 0) system.w.append(system.first_row_of(neighbours[at]) + row, value);
      }
    }
    system.w.end_column();
  }
}

}  // namespace

template <class T>
double most_entries_of(const DenseInput<T>& input) {
  std::int64_t count = 0;
  for_each_entry(input.in_place(), [&](int, int, T value) { count += value != 0 ? 1 : 0; });
  return static_cast<double>(count);
}

template <class T>
double most_entries_of(const SparseInput<T>& input) {
  return kBlockEntries * static_cast<double>(input.problem.matrix.columns.size());
}

// A body that moves ties all the rows that act on it to each other. The links of articulations
// are left out here, and counted by the assembly before it allocates.
template <class T>
double most_entries_of(const BodyInput<T>& input) {
  const kernels::BodyForm<T> form = input.in_place();
  const World world = form.world(0);
  Values rows_at(world.bodies.count);
  const auto count = [&](const auto* constraints, const Slice& slice, int width) {
    for (const auto& constraint : std::span(constraints + slice.first, slice.count)) {
      for (const int body : {constraint.a, constraint.b}) {
        if (body == kGround) continue;
        const RigidBody<T>& given = form.bodies[world.bodies.first + body];
        const bool moves = given.inverse_mass != Vector3<T>{} ||
                           given.inverse_inertia != decltype(given.inverse_inertia){};
        rows_at[body] += moves ? width : 0;
      }
    }
  };
  count(form.contacts, world.contacts, 3);
  count(form.rows, world.rows, 1);
  return dot(rows_at, rows_at);
}

template <class T>
System system_of(const DenseInput<T>& input) {
  return with_entries<T>(input);
}

template <class T>
System system_of(const SparseInput<T>& input) {
  return with_entries<T>(input);
}

template <class T>
System system_of(const BodyInput<T>& input) {
  const Constraints constraints(input.problem);
  require_room_for_system(kBlockEntries * constraints.most_blocks());
  System system = laws_of(input.problem, constraints);
  for (int index = 0; index < constraints.size(); ++index) {
    append_columns(system, constraints, index);
  }
  return system;
}

template double most_entries_of(const DenseInput<float>&);
template double most_entries_of(const DenseInput<double>&);
template double most_entries_of(const SparseInput<float>&);
template double most_entries_of(const SparseInput<double>&);
template double most_entries_of(const BodyInput<float>&);
template double most_entries_of(const BodyInput<double>&);
template System system_of(const DenseInput<float>&);
template System system_of(const DenseInput<double>&);
template System system_of(const SparseInput<float>&);
template System system_of(const SparseInput<double>&);
template System system_of(const BodyInput<float>&);
template System system_of(const BodyInput<double>&);

}  // namespace stiction::methods
