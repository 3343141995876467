#include "io/sparse_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/refuse.hpp"

namespace stiction::io {
namespace {

bool comes_before(const Entry& a, const Entry& b) {
  return std::pair(a.column, a.row) < std::pair(b.column, b.row);
}

}  // namespace

void sort_by_column(std::vector<Entry>& entries, std::size_t columns, std::string_view name) {
  if (std::ranges::is_sorted(entries, {}, &Entry::column)) return;
  require_memory(sizeof(Entry) * static_cast<double>(entries.size()), name);
  std::vector<std::size_t> next(columns + 1);
  for (const Entry& entry : entries) ++next[entry.column + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Entry> sorted(entries.size());
  for (const Entry& entry : entries) sorted[next[entry.column]++] = entry;
  entries = std::move(sorted);
}

MatrixBuilder::MatrixBuilder(std::string name, std::int64_t rows, std::int64_t columns)
    : name_(std::move(name)),
      matrix_{static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)} {}

void MatrixBuilder::add(std::int64_t row, std::int64_t column, double value) {
  if (value == 0) return;
  append(matrix_.entries,
         {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value}, name_);
}

SparseMatrix MatrixBuilder::finish() && {
  std::vector<Entry>& entries = matrix_.entries;
  // Both sorts are stable, so that repeated entries add up in the file's order on every platform.
  // The first alone puts compressed rows in order.
  if (matrix_.columns <= entries.size()) sort_by_column(entries, matrix_.columns, name_);
  if (!std::ranges::is_sorted(entries, comes_before)) {
    std::ranges::stable_sort(entries, comes_before);
  }
  auto kept = entries.begin();
  for (auto next = entries.begin(); next != entries.end();) {
    Entry sum = *next++;
    for (; next != entries.end() && !comes_before(sum, *next); ++next) sum.value += next->value;
    if (!std::isfinite(sum.value)) {
      refuse("repeated entries of {} add up to infinity at row {}, column {} (counted from 0)",
             name_, sum.row, sum.column);
    }
    if (sum.value != 0) *kept++ = sum;
  }
  entries.erase(kept, entries.end());
  return std::move(matrix_);
}

}  // namespace stiction::io
