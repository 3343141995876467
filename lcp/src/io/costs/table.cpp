#include <algorithm>
#include <span>

#include "io/costs/cell.hpp"
#include "io/costs/lines.hpp"
#include "io/costs/sheet.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"
#include "stiction/kernels/assignment.hpp"

namespace stiction::io {
namespace {

using Line = std::span<const std::string_view>;

bool is_name(std::string_view cell) { return !is_missing(cell) && !number_in(cell); }

/// One number among them would make it a line of costs, with text in a number's place, unless the
/// line ends as a pivot table's names do.
bool are_names(Line cells) {
  if (!cells.empty() && names_a_margin(cells.back())) return true;
  return std::any_of(cells.begin(), cells.end(), is_name) &&
         std::all_of(cells.begin(), cells.end(),
                     [](std::string_view cell) { return is_name(cell) || is_missing(cell); });
}

bool are_digits(Line cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
  });
}

/// Whether they go 0, 1, 2, … or 1, 2, 3, …, or as years do.
bool count_up(Line cells) {
  const std::optional<double> first = cells.empty() ? std::nullopt : number_in(cells[0]);
  if (!first || !(*first == 0 || *first == 1 || (*first >= 1000 && *first < 1e15))) return false;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (number_in(cells[k]) != *first + static_cast<double>(k)) return false;
  }
  return true;
}

/// That is how pandas names rows and columns by default.
bool count_from_zero(Line cells) { return count_up(cells) && number_in(cells.front()) == 0; }

class TableReader {
 public:
  TableReader(const Sheet& sheet, const CostReadOptions& options)
      : sheet_(sheet), options_(options), rows_(sheet.rows()) {}

  CostFile read() {
    if (rows_.empty()) return {.notices = {"the file holds no costs"}};
    skip_titles();
    top_ = sheet_.cells(rows_.front());
    require_side(std::max(rows_.size(), top_.size()), 1);
    if (top_.empty()) top_.emplace_back();
    for (const SheetRow& row : rows_.subspan(1)) {
      const Cells cells = sheet_.cells(row);
      append(side_, cells.empty() ? "" : cells.front(), "the first column");
    }
    restore_corner();
    header_ = options_.header ? *options_.header : finds_header();
    if (header_) rows_ = rows_.subspan(1);
    if (!header_) side_.insert(side_.begin(), top_.front());
    if (rows_.empty()) refuse("holds one row of text, {}, and no costs", quote(top_.front()));
    width_ = sheet_.cells(rows_.front()).size();
    labels_ = options_.labels ? *options_.labels : finds_labels();

    read_names();
    read_costs();
    check_decimal_marks();
    remove_margins(file_);
    refuse_doubtful_ids();
    note_doubtful_remarks();
    return std::move(file_);
  }

 private:
  /// A title is a lone cell of text above a wider table.
  void skip_titles() {
    if (sheet_.cells(rows_.back()).size() <= 2) return;
    const auto is_title = [&](const SheetRow& row) {
      const Cells cells = sheet_.cells(row);
      return cells.size() == 1 && is_name(cells.front());
    };
    const auto titles = std::find_if_not(rows_.begin(), rows_.end(), is_title) - rows_.begin();
    if (titles == 0) return;
    file_.notices.push_back(fmt::format(
        "row {}, {}, is skipped as a title{}", rows_.front().line,
        quote(sheet_.cells(rows_.front()).front()),
        titles > 1 ? fmt::format(", and so is each up to row {}", rows_[titles - 1].line) : ""));
    rows_ = rows_.subspan(titles);
  }

  /// A line of names does not count towards the limit.
  static void require_side(std::size_t lines, std::size_t of_names = 0) {
    if (lines > kMaxAssignmentSide + of_names) {
      refuse("has more than {} rows or columns", kMaxAssignmentSide);
    }
  }

  /// R leaves out the corner, and so does pandas between spaces.
  void restore_corner() {
    if (side_.empty() || sheet_.cells(rows_[1]).size() != top_.size() + 1) return;
    const auto names = [](Line cells) { return are_names(cells) || count_from_zero(cells); };
    if (options_.header.value_or(names(top_)) &&
        options_.labels.value_or(are_names(side_) || count_up(side_) || count_from_zero(top_))) {
      top_.insert(top_.begin(), "");
    }
  }

  /// Numbers are names only beside a corner that could not be a cost.
  [[nodiscard]] bool finds_header() const {
    const Line heads = Line(top_).subspan(1);
    if (are_names(top_) && (heads.empty() || are_names(heads))) return true;
    if (!top_.front().empty()) return is_name(top_.front()) && count_up(heads) && count_up(side_);
    return options_.labels.value_or(false) || are_names(side_) || count_from_zero(heads) ||
           count_from_zero(side_) || (count_up(heads) && count_up(side_));
  }

  [[nodiscard]] bool finds_labels() const {
    if (width_ < 2) return false;
    if (are_names(side_)) return true;
    return header_ &&
           (top_.front().empty() ||
            (is_name(top_.front()) && count_up(Line(top_).subspan(1)) && count_up(side_)));
  }

  void read_names() {
    file_.rows = rows_.size();
    file_.columns = width_ - std::min<std::size_t>(width_, labels_ ? 1 : 0);
    if (header_) {
      require_width(rows_.front(), width_, top_.size(), "the header");
      for (const std::string_view cell : Line(top_).last(file_.columns)) {
        file_.column_names.push_back(name_in(cell));
      }
    }
    for (const std::string_view cell : labels_ ? Line(side_) : Line()) {
      file_.row_names.push_back(name_in(cell));
    }
  }

  void read_costs() {
    require_side(std::max(file_.rows, file_.columns));
    double bytes = 0;
    for (const SheetRow& row : rows_) bytes += static_cast<double>(row.text.size());
    // The text bounds the count, which a ragged table would overstate.
    const double count = std::min(bytes, static_cast<double>(file_.rows * file_.columns));
    require_memory(count * sizeof(double), "the matrix");
    file_.costs.reserve(static_cast<std::size_t>(count));

    const std::string first_row = fmt::format("row {}", rows_.front().line);
    for (const SheetRow& row : rows_) {
      const Cells cells = sheet_.cells(row);
      for (std::size_t column = labels_ ? 1 : 0; column < std::min(cells.size(), width_);
           ++column) {
        file_.costs.push_back(cost_in(cells[column], row, column));
      }
      require_width(row, cells.size(), width_, first_row);
    }
  }

  double cost_in(std::string_view cell, const SheetRow& row, std::size_t column) {
    const std::optional<double> number = number_in(cell);
    const std::string fault = fault_of_cost(cell, number, options_.maximize);
    if (!number) {
      refuse("{}: {}{}", place(row, column), fault, advice(&row == rows_.data(), column == 0));
    }
    if (!fault.empty()) refuse("{}: {}", place(row, column), fault);
    for (const auto& [mark, use] : {std::pair('.', &points_), std::pair(',', &commas_)}) {
      const std::size_t at = use->decimal ? std::string_view::npos : cell.find(mark);
      if (at == std::string_view::npos) continue;
      if (!use->seen()) use->first = fmt::format("{}: {}", place(row, column), quote(cell));
      use->decimal = !may_group_thousands(cell, at);
    }
    return *number;
  }

  void check_decimal_marks() {
    constexpr std::string_view kAdvice = "save the numbers without separators of thousands";
    if (points_.seen() && commas_.seen()) {
      refuse("{} has a comma, and {} a point; use one decimal mark, and {}", commas_.first,
             points_.first, kAdvice);
    }
    if (commas_.doubtful() && sheet_.separator() != ';') {
      refuse("{} may have a decimal comma or not; {}, and with a decimal point", commas_.first,
             kAdvice);
    }
    if (points_.doubtful() && sheet_.separator() == ';') {
      file_.notices.push_back(fmt::format("{} is taken to have a decimal point", points_.first));
    }
  }

  /// Where a line of numbers may be names as well as costs, only the user knows.
  void refuse_doubtful_ids() const {
    std::string doubts;
    const auto doubt = [&](std::string_view line, std::string_view named, std::string_view option) {
      doubts += fmt::format(
          "{}the first {} may name the {} or hold costs; say which with --{} yes or --{} no",
          doubts.empty() ? "" : "; and ", line, named, option, option);
    };
    if (may_have_header() &&
        may_begin_with_ids(rows_of(file_), are_digits(Line(top_).subspan(labels_ ? 1 : 0)))) {
      doubt("row", "columns", "header");
    }
    if (may_have_labels() && may_begin_with_ids(columns_of(file_), are_digits(side_))) {
      doubt("column", "rows", "labels");
    }
    if (!doubts.empty()) refuse("{}", doubts);
    if (options_.labels) return;

    const std::optional<std::size_t> ids = find_later_ids(columns_of(file_));
    if (!ids) return;
    refuse(
        "the column {} may name the rows, as only the first can; remove it, or give --labels {} "
        "if it holds costs",
        header_ ? quote(file_.column_names[*ids])
                : fmt::format("at {}", place(rows_.front(), *ids + (labels_ ? 1 : 0))),
        labels_ ? "yes" : "no");
  }

  [[nodiscard]] bool may_have_header() const { return !header_ && !options_.header; }
  [[nodiscard]] bool may_have_labels() const { return !labels_ && !options_.labels; }

  /// Advises on a fault that names in the first row, or in the first column, would explain.
  [[nodiscard]] std::string advice(bool row, bool column) const {
    std::string text;
    if (row && may_have_header()) text += "; if the first row names the columns, give --header yes";
    if (column && may_have_labels()) {
      text += "; if the first column names the rows, give --labels yes";
    }
    return text;
  }

  void note_doubtful_remarks() {
    const auto fits = [&](const SheetRow& row) { return sheet_.cells(row).size() == width_; };
    const auto remark = std::ranges::find_if(sheet_.remarks(), fits);
    if (width_ < 2 || remark == sheet_.remarks().end()) return;
    file_.notices.push_back(fmt::format(
        "row {}, like any that begins with '# ', is skipped as a remark", remark->line));
  }

  void require_width(const SheetRow& row, std::size_t width, std::size_t wanted,
                     std::string_view model) const {
    if (width == wanted) return;
    const bool may_lack_corner = width == wanted + 1 && row.line <= rows_[header_ ? 0 : 1].line;
    refuse("{}: the row has {} cells, but {} has {}{}", place(row, std::min(width, wanted)), width,
           model, wanted, advice(may_lack_corner, may_lack_corner));
  }

  [[nodiscard]] std::string place(const SheetRow& row, std::size_t column) const {
    return fmt::format("row {}, column {}", row.line, sheet_.margin() + column + 1);
  }

  const Sheet& sheet_;
  const CostReadOptions& options_;
  std::span<const SheetRow> rows_;
  Cells top_;   // the first row
  Cells side_;  // the first column, below any header
  bool header_ = false;
  bool labels_ = false;
  std::size_t width_ = 0;
  MarkUse points_;
  MarkUse commas_;
  CostFile file_;
};

}  // namespace

CostFile read_cost_table(const Sheet& sheet, const CostReadOptions& options) {
  return TableReader(sheet, options).read();
}

}  // namespace stiction::io
