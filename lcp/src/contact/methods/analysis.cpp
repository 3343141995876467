#include "contact/methods/analysis.hpp"

#include <limits>
#include <utility>

#include "available_memory.hpp"
#include "linear/factorisation.hpp"
#include "messages.hpp"
#include "policy/constants.hpp"

namespace stiction::methods {
namespace {

// W, the reduced matrix with room to grow, and the library's copies of that.
constexpr double kBytesPerEntry = 60;
// Indices are of type int, in the factors too, which have both triangles and room to grow.
constexpr double kMostEntries = std::numeric_limits<int>::max() / 4.0;

double assembly_cost(double rows, double entries) {
  return policy::kCostOfCall + policy::kCostOfRow * rows + policy::kCostOfEntry * entries;
}

/// Which constraints act on which.
linear::SparseColumns graph_of(const System& system) {
  linear::SparseColumns graph;
  linear::ColumnBuilder builder(graph, system.constraints());
  for (int constraint = 0; constraint < system.constraints(); ++constraint) {
    const int end = system.w.starts[system.first_row_of(constraint + 1)];
    for (int k = system.w.starts[system.first_row_of(constraint)]; k < end; ++k) {
      builder.add(system.constraint_of(system.w.rows[k]), 1);
    }
    builder.end_column();
  }
  return graph;
}

void require_room(double entries, double bytes) {
  const char* what = "the factorisation of W";
  if (entries > kMostEntries) {
    throw InputError(sentence(what, " needs more than the limit of ",
                              static_cast<int>(kMostEntries), " entries"));
  }
  require_memory(bytes, what);
}

}  // namespace

Analysis::Analysis(System given, const Settings& settings) : system(std::move(given), settings) {
  std::vector<int> widths(system.constraints(), 1);
  std::fill_n(widths.begin(), system.contacts(), 3);
  linear::Elimination plan = linear::plan_elimination(graph_of(system), widths, kMostEntries);
  const double entries = system.w.starts.back();
  require_room(plan.entries, plan.bytes() + kBytesPerEntry * entries);
  order = std::move(plan.order);
  factor_cost =
      assembly_cost(system.rows(), entries) + policy::kCostOfMultiplication * plan.multiplications;
  solve_cost = policy::kCostOfCall + policy::kCostOfSolvedRow * system.rows() +
               policy::kCostOfSolvedEntry * plan.entries;
}

// The multiplications are the squared heights of L's columns. Without fill, and with even heights,
// they are fewest.
double least_factor_cost(double rows, double entries) {
  return assembly_cost(rows, entries) +
         policy::kCostOfMultiplication * entries * entries / (4 * rows);
}

void require_room_for_system(double entries) { require_room(entries, kBytesPerEntry * entries); }

}  // namespace stiction::methods
