#include "io/costs/sheet.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {
namespace {

constexpr std::string_view kPadding = " \t";

/// A comma comes last, since it may be a decimal mark among any of the others.
constexpr std::string_view kSeparators = "\t;|,";

std::string_view without_quotes(std::string_view cell) {
  const bool quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return quoted ? cell.substr(1, cell.size() - 2) : cell;
}

/// Where one of `marks` first stands outside a quoted cell, or else the end.
std::size_t find_unquoted(std::string_view text, std::string_view marks) {
  bool quoted = false;
  bool may_open = true;  // a quote within a bare cell is an inch mark
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' && (quoted || may_open)) {
      quoted = !quoted;
      may_open = true;
    } else if (!quoted) {
      if (std::find(marks.begin(), marks.end(), c) != marks.end()) return at;
      may_open = c == ',' || c == ';' || c == '\t' || c == '|' || (c == ' ' && may_open);
    }
  }
  return text.size();
}

bool is_remark(const SheetRow& row) { return row.text == "#" || row.text.starts_with("# "); }

std::vector<SheetRow> rows_in(std::string_view text) {
  std::vector<SheetRow> rows;
  for (std::size_t line = 1; !text.empty();) {
    const std::string_view row = text.substr(0, find_unquoted(text, "\n"));
    if (row.find_first_not_of(" \t;|,\"") != std::string_view::npos) {
      append(rows, {line, row}, "the list of rows");
    }
    if (row.size() == text.size() && row.ends_with('\n')) {
      refuse("row {}: a quote is never closed", line);
    }
    line += 1 + std::count(row.begin(), row.end(), '\n');
    text.remove_prefix(std::min(row.size() + 1, text.size()));
  }
  return rows;
}

/// The first that most rows have between two cells.
char separator_of(const std::vector<SheetRow>& rows) {
  for (const char candidate : kSeparators) {
    const auto has_it = [candidate](const SheetRow& row) {
      const std::string_view inner = trimmed(row.text);
      const std::size_t at = find_unquoted(inner, {&candidate, 1});
      // A tab after another separator only aligns the cells.
      return at < inner.size() &&
             (candidate != '\t' || kSeparators.find(inner[at - 1]) == std::string_view::npos);
    };
    const auto count = std::count_if(rows.begin(), rows.end(), has_it);
    if (2 * count > std::ssize(rows) || (candidate == ',' && count > 0)) return candidate;
  }
  return ' ';
}

}  // namespace

Sheet::Sheet(std::string_view text) : rows_(rows_in(text)) {
  std::ranges::copy_if(rows_, std::back_inserter(remarks_), is_remark);
  std::erase_if(rows_, is_remark);

  // Excel's way to name the separator.
  constexpr std::string_view kHint = "sep=";
  const std::string_view first = rows_.empty() ? "" : without_quotes(rows_.front().text);
  if (first.starts_with(kHint) && first.size() == kHint.size() + 1) {
    separator_ = first.back();
    rows_.erase(rows_.begin());
  } else {
    separator_ = separator_of(rows_);
  }

  std::size_t margin = std::numeric_limits<std::size_t>::max();
  for (auto row = rows_.begin(); row != rows_.end() && margin > 0; ++row) {
    const Cells all = cells(*row);
    const auto filled = std::find_if(all.begin(), all.end(), [](auto c) { return !c.empty(); });
    margin = std::min<std::size_t>(margin, filled - all.begin());
  }
  margin_ = rows_.empty() ? 0 : margin;
}

Cells Sheet::cells(const SheetRow& row) const {
  const bool spaced = separator_ == ' ';
  Cells found;
  std::size_t index = 0;
  for (std::string_view rest = row.text; !rest.empty(); ++index) {
    if (spaced) rest = trimmed(rest);
    const std::size_t end =
        find_unquoted(rest, spaced ? kPadding : std::string_view(&separator_, 1));
    const std::string_view cell = trimmed(without_quotes(trimmed(rest.substr(0, end))));
    if (index >= margin_) append(found, cell, "a row");
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  while (!found.empty() && found.back().empty()) found.pop_back();
  return found;
}

std::string name_in(std::string_view cell) {
  std::string name;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    name += cell[at];
    if (cell.substr(at).starts_with("\"\"")) ++at;
  }
  return name;
}

}  // namespace stiction::io
