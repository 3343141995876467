#include "io/costs/table.hpp"

#include <algorithm>
#include <span>

#include "io/append.hpp"
#include "io/costs/cell.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"
#include "stiction/kernels/assignment.hpp"

namespace stiction::io {
namespace {

using Line = std::span<const std::string_view>;

bool is_name(std::string_view cell) { return !is_missing(cell) && !number_in(cell); }

/// One number among them would make it a line of costs, with text in a number's place.
bool are_names(Line cells) {
  return std::any_of(cells.begin(), cells.end(), is_name) &&
         std::all_of(cells.begin(), cells.end(),
                     [](std::string_view cell) { return is_name(cell) || is_missing(cell); });
}

/// The first of the cells, if each is a whole number and one more than the last.
std::optional<double> start_of_run(Line cells) {
  const std::optional<double> first = cells.empty() ? std::nullopt : number_in(cells[0]);
  if (!first || !(*first >= 0 && *first < 1e15)) return std::nullopt;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (cells[k] != std::to_string(static_cast<std::size_t>(*first) + k)) return std::nullopt;
  }
  return first;
}

/// Whether they might be numbers of things, such as 11, 12, 13.
bool run_on(Line cells) { return cells.size() > 2 && start_of_run(cells); }

/// Whether they go 0, 1, 2, … or 1, 2, 3, …, or as years do.
bool count_up(Line cells) {
  const std::optional<double> first = start_of_run(cells);
  return first && (*first <= 1 || (*first >= 1000 && run_on(cells)));
}

bool names_a_total(std::string_view name) {
  return is_keyword(name, "total") || is_keyword(name, "totals") ||
         is_keyword(name, "grand total") || is_keyword(name, "sum");
}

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
    header_ = options_.header ? *options_.header : finds_header();
    if (header_) rows_ = rows_.subspan(1);
    if (!header_) side_.insert(side_.begin(), top_.front());
    if (rows_.empty()) refuse("holds one row of text, {}, and no costs", quote(top_.front()));
    width_ = sheet_.cells(rows_.front()).size();
    labels_ = options_.labels ? *options_.labels : finds_labels();

    read_names();
    read_costs();
    judge_decimal_marks();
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

  bool finds_header() {
    const Line heads = Line(top_).subspan(1);
    if (are_names(top_) && (heads.empty() || are_names(heads))) return true;
    if (side_.empty() || !count_up(heads)) {
      if ((top_.size() == side_.size() && top_.size() > 2 && count_up(top_)) ||
          (is_name(top_.front()) && run_on(heads))) {
        file_.notices.emplace_back(
            "the first row is taken for costs; if it numbers the columns, "
            "say that there is a header");
      }
      return top_.front().empty() && are_names(side_);
    }
    if (top_.front().empty()) return are_names(side_) || count_up(side_);
    if (!is_name(top_.front())) return false;
    // Such as "worker,1,2,3", which might also be a worker and its costs.
    const bool header = heads.size() == side_.size() && heads.size() > 1;
    if (heads.size() > 1) {
      file_.notices.push_back(fmt::format("the first row, which counts up, is taken for {}",
                                          header ? "a header" : "costs"));
    }
    return header;
  }

  bool finds_labels() {
    if (width_ < 2) return false;
    if (are_names(side_)) return true;
    if (!header_) return false;
    if (top_.front().empty()) return true;
    if (top_.size() + 1 == width_) return count_up(side_);
    const bool counts = count_up(side_) && side_.size() > 1;
    const bool square_without = width_ == side_.size() + 1;
    if (counts || square_without || run_on(side_)) {
      file_.notices.push_back(fmt::format("the numbers under {} are taken for {}",
                                          quote(top_.front()),
                                          counts && square_without ? "labels" : "costs"));
    }
    return counts && square_without;
  }

  void read_names() {
    file_.rows = rows_.size();
    file_.columns = width_ - std::min<std::size_t>(width_, labels_ ? 1 : 0);
    if (header_) {
      // R leaves out the corner.
      if (labels_ && top_.size() + 1 == width_) top_.insert(top_.begin(), "");
      require_width(rows_.front(), width_, top_.size(), "the header");
      for (const std::string_view cell : Line(top_).last(file_.columns)) {
        file_.column_names.push_back(name_in(cell));
      }
    }
    for (const std::string_view cell : labels_ ? Line(side_) : Line()) {
      file_.row_names.push_back(name_in(cell));
    }
    for (const auto* names : {&file_.row_names, &file_.column_names}) {
      if (names->empty() || !names_a_total(names->back())) continue;
      refuse("the last {} is named {}; remove it, or rename it if it holds costs",
             names == &file_.row_names ? "row" : "column", quote(names->back()));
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
    if (!number || !fault.empty()) refuse("{}: {}", place(row, column), fault);
    for (const auto& [mark, use] : {std::pair('.', &points_), std::pair(',', &commas_)}) {
      const std::size_t at = use->decimal ? std::string_view::npos : cell.find(mark);
      if (at == std::string_view::npos) continue;
      if (!use->seen()) use->first = fmt::format("{}: {}", place(row, column), quote(cell));
      use->decimal = !may_group_thousands(cell, at);
    }
    return *number;
  }

  void judge_decimal_marks() {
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
    refuse("{}: the row has {} cells, but {} has {}", place(row, std::min(width, wanted)), width,
           model, wanted);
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
