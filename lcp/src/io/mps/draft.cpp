#include "io/mps/draft.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {
namespace {

/// Mirrored entries may differ by this much of their size, as printing rounds them.
constexpr double kMirrorTolerance = 1e-9;

/// Counts the rows or columns that a notice is about, and names the first.
class NameCount {
 public:
  void add(std::string_view name) {
    if (count_++ == 0) first_ = quote(name);
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

  [[nodiscard]] std::string names() const {
    return count_ == 1 ? first_ : fmt::format("{} and {} more", first_, count_ - 1);
  }

  void report(std::string_view fact, std::vector<std::string>& notices) const {
    if (!empty()) notices.push_back(fmt::format("{}: {}", fact, names()));
  }

 private:
  std::size_t count_ = 0;
  std::string first_;
};

/// With the right-hand side b and the range R:
///   L: [b − |R|, b]     G: [b, b + |R|]     E: [b, b + R], or [b + R, b] if R < 0
std::pair<double, double> bounds_of(const DraftRow& row) {
  const double b = row.rhs.value_or(0);
  if (row.type == RowType::at_most) return {row.range ? b - std::abs(*row.range) : -kNoBound, b};
  if (row.type == RowType::at_least) return {b, row.range ? b + std::abs(*row.range) : kNoBound};
  const double other = b + row.range.value_or(0);
  return {std::min(b, other), std::max(b, other)};
}

void finish_rows(const ProgramDraft& draft, StoredProgram& program) {
  NameCount ignored;
  for (std::size_t index = 0; index < draft.rows.size(); ++index) {
    const DraftRow& row = draft.rows[index];
    if (row.type == RowType::objective) {
      program.offset = 0 - row.rhs.value_or(0);
    } else if (row.type == RowType::ignored) {
      ignored.add(draft.row_names.names()[index]);
    } else {
      const auto [lower, upper] = bounds_of(row);
      program.row_lower.push_back(lower);
      program.row_upper.push_back(upper);
      program.row_names.push_back(draft.row_names.names()[index]);
    }
  }
  ignored.report("rows of type N beside the objective are dropped", program.notices);
}

void finish_columns(ProgramDraft& draft, bool relax_integers, StoredProgram& program) {
  program.column_names = std::move(draft.column_names).take_names();
  for (auto* values : {&program.cost, &program.lower, &program.upper}) {
    values->reserve(draft.columns.size());
  }
  NameCount integers;
  NameCount open_integers;
  NameCount negative;
  for (const DraftColumn& column : draft.columns) {
    const std::string_view name = program.column_names[program.cost.size()];
    const bool falls_freely = !column.lower && column.upper.value_or(0) < 0;
    if (falls_freely) negative.add(name);
    if (column.integer) integers.add(name);
    if (column.integer && !column.lower && !column.upper) open_integers.add(name);
    program.cost.push_back(column.cost);
    program.lower.push_back(column.lower.value_or(falls_freely ? -kNoBound : 0));
    program.upper.push_back(column.upper.value_or(kNoBound));
  }
  if (!integers.empty() && !relax_integers) {
    refuse(
        "has integer columns ({}), which are not supported; to solve its relaxation, whose optimum "
        "may differ, give --relax-integers (relax_integers in C++ and Python)",
        integers.names());
  }
  integers.report("integer columns are relaxed to real numbers", program.notices);
  open_integers.report("integer columns without bounds get [0, infinity), not [0, 1]",
                       program.notices);
  negative.report("a negative upper bound alone makes the lower bound minus infinity",
                  program.notices);
}

/// Entries that share a place add up.
linear::SparseColumns compress(std::vector<Entry> entries, std::size_t rows, std::size_t columns) {
  sort_by_column(entries, columns, "the matrix");
  linear::SparseColumns matrix;
  linear::ColumnBuilder builder(matrix, static_cast<int>(rows));
  matrix.reserve(columns, entries.size());
  for (std::size_t column = 0, k = 0; column < columns; ++column) {
    for (; k < entries.size() && entries[k].column == column; ++k) {
      builder.add(static_cast<int>(entries[k].row), entries[k].value);
    }
    builder.end_column();
  }
  return matrix;
}

std::pair<std::uint32_t, std::uint32_t> place_in_triangle(const QuadraticEntry& term) {
  return std::minmax(term.entry.row, term.entry.column);
}

/// What a file says of one place in Q and of its mirror image.
struct MirrorPair {
  double upper = 0;  ///< The diagonal counts as upper.
  double lower = 0;
  QuadraticEntry last{};
};

double symmetric_value(const MirrorPair& pair, bool one_triangle, const NameList& names) {
  const auto [row, column] = place_in_triangle(pair.last);
  const auto fail = [&, row = row, column = column](std::string_view cause) {
    throw LineError(pair.last.line, "the entries of {} and {} {}", quote(names[row]),
                    quote(names[column]), cause);
  };
  if (row == column) return pair.upper;
  if (one_triangle) {
    if (pair.upper != 0 && pair.lower != 0) fail("stand in both triangles; that needs QMATRIX");
    return pair.upper + pair.lower;
  }
  if (std::abs(pair.upper - pair.lower) > kMirrorTolerance * std::abs(pair.upper)) {
    fail("differ between the triangles of QMATRIX; one triangle alone needs QUADOBJ");
  }
  return std::midpoint(pair.upper, pair.lower);
}

/// Both triangles of Q. Adds the entries that were given again to `repeats`.
std::vector<Entry> symmetric_entries(ProgramDraft& draft, const NameList& names,
                                     std::size_t& repeats) {
  std::vector<QuadraticEntry>& terms = draft.quadratic;
  std::sort(terms.begin(), terms.end(), [](const QuadraticEntry& a, const QuadraticEntry& b) {
    return std::pair(place_in_triangle(a), a.line) < std::pair(place_in_triangle(b), b.line);
  });
  std::vector<Entry> entries;
  for (auto next = terms.begin(); next != terms.end();) {
    const auto place = place_in_triangle(*next);
    MirrorPair pair;
    for (; next != terms.end() && place_in_triangle(*next) == place; ++next) {
      double& side = next->entry.row <= next->entry.column ? pair.upper : pair.lower;
      if (side != 0) ++repeats;
      side += next->entry.value;
      pair.last = *next;
    }
    const double value = symmetric_value(pair, draft.one_triangle, names);
    entries.push_back({place.first, place.second, value});
    if (place.first != place.second) entries.push_back({place.second, place.first, value});
  }
  if (entries.size() > kMaxProgramElements) {
    refuse("Q has more than {} entries, which is the limit", kMaxProgramElements);
  }
  return entries;
}

void finish_matrices(ProgramDraft& draft, StoredProgram& program) {
  const std::size_t columns = draft.columns.size();
  std::size_t repeats = draft.repeated_costs + draft.entries.size();
  program.matrix = compress(std::move(draft.entries), program.row_names.size(), columns);
  repeats -= program.matrix.values.size();
  program.hessian =
      compress(symmetric_entries(draft, program.column_names, repeats), columns, columns);
  if (repeats == 0) return;

  program.notices.push_back(fmt::format("entries in the same place add up: {} of them", repeats));
  for (const auto* sums : {&program.cost, &program.matrix.values, &program.hessian.values}) {
    if (!std::all_of(sums->begin(), sums->end(), [](double sum) { return std::isfinite(sum); })) {
      refuse("entries in the same place add up to infinity");
    }
  }
}

void negate_objective(StoredProgram& program) {
  for (double& cost : program.cost) cost = 0 - cost;
  for (double& value : program.hessian.values) value = 0 - value;
  program.offset = 0 - program.offset;
}

}  // namespace

StoredProgram finish_program(ProgramDraft draft, bool relax_integers) {
  StoredProgram program{
      .name = std::move(draft.name),
      .sense = draft.sense.value_or(draft.commented_sense.value_or(Sense::minimise)),
      .notices = std::move(draft.notices)};
  if (draft.commented_sense.value_or(program.sense) != program.sense) {
    program.notices.emplace_back("OBJSENSE overrules the comment *SENSE, which says the opposite");
  }
  finish_rows(draft, program);
  finish_columns(draft, relax_integers, program);
  finish_matrices(draft, program);
  if (program.sense == Sense::maximise) negate_objective(program);
  return program;
}

}  // namespace stiction::io
