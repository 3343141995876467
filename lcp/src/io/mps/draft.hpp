#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "io/mps/names.hpp"
#include "io/sparse_matrix.hpp"
#include "linear/sparse_columns.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::io {

enum class RowType : std::uint8_t { objective, ignored, at_most, at_least, equal };

struct DraftRow {
  RowType type = RowType::ignored;
  std::uint32_t constraint = 0;  ///< Its place among the rows that are not of type N.
  std::optional<double> rhs{};
  std::optional<double> range{};
};

struct DraftColumn {
  double cost = 0;
  std::optional<double> lower{};
  std::optional<double> upper{};
  bool integer = false;
};

struct QuadraticEntry {
  Entry entry{};
  std::size_t line = 0;
};

/// What the lines of a file have said, before defaults and conventions are applied.
struct ProgramDraft {
  std::string name{};
  std::optional<Sense> sense{};            ///< From OBJSENSE.
  std::optional<Sense> commented_sense{};  ///< From PuLP's comment.
  NameIndex row_names{};
  NameIndex column_names{};
  std::vector<DraftRow> rows{};
  std::vector<DraftColumn> columns{};
  std::vector<Entry> entries{};  ///< By constraint and column.
  std::size_t repeated_costs = 0;
  std::vector<QuadraticEntry> quadratic{};
  bool one_triangle = true;
  std::vector<std::string> notices{};
};

/// A program that minimises, as the solvers take it.
struct StoredProgram {
  std::filesystem::path path{};
  std::string name{};
  Sense sense = Sense::minimise;
  NameList row_names{};
  NameList column_names{};
  linear::SparseColumns matrix{};
  linear::SparseColumns hessian{};
  std::vector<double> cost{};
  double offset = 0;
  std::vector<double> row_lower{};
  std::vector<double> row_upper{};
  std::vector<double> lower{};
  std::vector<double> upper{};
  std::vector<std::string> notices{};
};

inline constexpr double kNoBound = std::numeric_limits<double>::infinity();

StoredProgram finish_program(ProgramDraft draft, bool relax_integers);

}  // namespace stiction::io
