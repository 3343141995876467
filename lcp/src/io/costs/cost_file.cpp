#include "stiction/lcp/cost_file.hpp"

#include <cmath>
#include <utility>

#include "available_memory.hpp"
#include "io/costs/cell.hpp"
#include "io/costs/sheet.hpp"
#include "io/refuse.hpp"
#include "io/scanner.hpp"
#include "io/text_file.hpp"
#include "stiction/kernels/assignment.hpp"

namespace stiction::io {
namespace {

bool has_table_name(const std::filesystem::path& path) {
  return has_extension(path, ".csv") || has_extension(path, ".tsv");
}

/// That form is n and then n² costs, among which line breaks mean nothing. A single row or column
/// may look the same, and then the file's name decides.
bool is_or_library(const Sheet& sheet, const std::filesystem::path& path) {
  if (sheet.rows().empty() || (sheet.separator() != ' ' && sheet.separator() != '\t')) return false;
  const Cells first = sheet.cells(sheet.rows().front());
  const double n = first.empty() ? 0 : parse_number(first.front()).value_or(0);
  if (!(n >= 1 && n == std::trunc(n))) return false;

  std::size_t words = 0;
  bool ragged = false;
  for (const SheetRow& row : sheet.rows()) {
    const std::size_t width = sheet.cells(row).size();
    words += width;
    ragged = ragged || width != first.size();
  }
  const bool complete = static_cast<double>(words) == 1 + n * n;
  if (ragged) return first.size() == 1 || (complete && !has_table_name(path));
  if (has_table_name(path) || words == 1) return false;
  return first.size() == 1 || (sheet.rows().size() == 1 && complete);
}

CostFile read_or_library(Scanner text, bool maximize) {
  text.set_comment_marks("#");
  text.set_separators("\"");
  const auto n = static_cast<std::size_t>(
      text.integer("the size of an OR-Library problem", 1, kMaxAssignmentSide));
  const auto count = static_cast<double>(n * n);
  text.require_room(count, fmt::format("an OR-Library problem of size {}", n));
  require_memory(count * sizeof(double), "the matrix");

  CostFile file{.rows = n, .columns = n, .costs = std::vector<double>(n * n)};
  for (std::size_t k = 0; k < n * n; ++k) {
    if (text.peek().empty()) {
      text.fail("row {}, column {}: the file ends too early for an OR-Library problem of size {}",
                k / n + 1, k % n + 1, n);
    }
    const std::string_view word = text.word("a cost");
    const std::optional<double> number = parse_number(word);
    const std::string fault = fault_of_cost(word, number, maximize);
    if (!number || !fault.empty()) text.fail("row {}, column {}: {}", k / n + 1, k % n + 1, fault);
    file.costs[k] = *number;
  }
  if (!text.peek().empty()) {
    const std::string_view extra = text.word("the end");
    text.fail("{} follows the last cost of an OR-Library problem of size {}", quote(extra), n);
  }
  return file;
}

}  // namespace

CostFile read_costs(const std::filesystem::path& path, const CostReadOptions& options) {
  return naming_file(path, [&] {
    std::string text = load_text(path, options.max_unpacked_bytes);
    if (const Sheet sheet(text); options.header || options.labels || !is_or_library(sheet, path)) {
      return read_cost_table(sheet, options);
    }
    return read_or_library(Scanner(std::move(text)), options.maximize);
  });
}

}  // namespace stiction::io
