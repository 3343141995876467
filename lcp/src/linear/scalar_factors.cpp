#include "linear/scalar_factors.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "available_memory.hpp"
#include "messages.hpp"

namespace stiction::linear {
namespace {

using kernels::cpu::Poller;
using kernels::cpu::ThreadTeam;

// The matrix and its transpose together have indices of type int.
constexpr int kMostOrderedEntries = std::numeric_limits<int>::max() / 2;
constexpr double kBytesPerOrderedEntry = 64;

bool has_diagonal(const SparseColumns& matrix) {
  for (int j = 0; j < matrix.size(); ++j) {
    if (!std::ranges::binary_search(matrix.rows_of(j), j)) return false;
  }
  return true;
}

/// Appends column j of `matrix`, with zeros on the diagonal and in the rows that only `turned` has.
void append_merged_column(const SparseColumns& matrix, const SparseColumns& turned, int j,
                          SparseColumns& both) {
  const int size = matrix.size();
  int own = matrix.starts[j];
  int mirrored = turned.starts[j];
  for (int last = -1;;) {
    const int own_row = own < matrix.starts[j + 1] ? matrix.rows[own] : size;
    const int mirrored_row = mirrored < turned.starts[j + 1] ? turned.rows[mirrored] : size;
    last = std::min({own_row, mirrored_row, last < j ? j : size});
    if (last == size) break;
    both.append(last, last == own_row ? matrix.values[own++] : 0);
    if (last == mirrored_row) ++mirrored;
  }
  both.end_column();
}

}  // namespace

std::optional<SparseColumns> with_symmetric_pattern(SparseColumns matrix,
                                                    const Interruption& interruption) {
  Poller poller(interruption);
  const int size = matrix.size();
  SparseColumns turned = matrix.transposed(&poller);
  if (poller.has_stopped()) return {};
  bool ascends = true;
  for (int j = 0; j < size && ascends; ++j) ascends = std::ranges::is_sorted(matrix.rows_of(j));
  if (!ascends) matrix = turned.transposed(&poller);
  if (poller.has_stopped()) return {};
  if (matrix.starts == turned.starts && matrix.rows == turned.rows && has_diagonal(matrix)) {
    return matrix;
  }
  turned.values = std::vector<double>();

  SparseColumns both;
  both.reserve(size, matrix.rows.size() + size);
  for (int j = 0; j < size; ++j) {
    if (poller.stops_after(std::ssize(matrix.rows_of(j)) + std::ssize(turned.rows_of(j)))) {
      return {};
    }
    append_merged_column(matrix, turned, j, both);
  }
  return both;
}

int diagonal_place(const SparseColumns& matrix, int column) {
  const std::span rows = matrix.rows_of(column);
  return matrix.starts[column] +
         static_cast<int>(std::ranges::lower_bound(rows, column) - rows.begin());
}

void require_room_to_order(double entries, const char* what) {
  require_that(entries <= kMostOrderedEntries, what, " needs more than the limit of ",
               kMostOrderedEntries, " entries");
  require_memory(kBytesPerOrderedEntry * entries, what);
}

bool ScalarFactors::analyse(const SparseColumns& matrix, const Interruption& interruption,
                            double other_bytes) {
  const int size = matrix.size();
  // A full matrix has its values in the order of one block.
  const bool is_full = matrix.starts.back() == std::int64_t{size} * size;
  const std::vector<int> widths = is_full ? std::vector{size} : std::vector(size, 1);
  constexpr std::array kOneBlock{0, 1};
  const Outcome outcome =
      is_full ? factors_.analyse({widths, kOneBlock, std::span(kOneBlock).first(1)}, interruption)
              : factors_.analyse({widths, matrix.starts, matrix.rows}, interruption);
  require_that(outcome != Outcome::too_large, what_, " has too many rows or entries");
  if (outcome != Outcome::done) return false;
  threads_ = std::min(threads_, factors_.useful_threads());
  require_memory(factors_.forecast(kind_, threads_).bytes + other_bytes, what_);
  factors_.reserve(kind_, threads_);
  return true;
}

ScalarFactors::Outcome ScalarFactors::factor(const SparseColumns& matrix,
                                             const Interruption& interruption) {
  Outcome outcome{};
  ThreadTeam team;
  team.assemble(threads_,
                [&] { outcome = factors_.factor(matrix.values, kind_, team, interruption); });
  return outcome;
}

// The factors take the columns for rows, and so are those of the transpose.
void ScalarFactors::solve(std::span<double> x) {
  ThreadTeam team;
  team.assemble(threads_, [&] { factors_.solve_transposed(x, team); });
}

void ScalarFactors::solve_transposed(std::span<double> x) {
  ThreadTeam team;
  team.assemble(threads_, [&] { factors_.solve(x, team); });
}

}  // namespace stiction::linear
