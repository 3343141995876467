#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <set>

#include "io/costs/cell.hpp"
#include "io/costs/lines.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {
namespace {

/// Costs and margins are each rounded as they are written.
constexpr double kMarginTolerance = 1e-3;

/// Below this many rows or columns, with the margins, costs end in their least too often by chance.
constexpr std::size_t kLeastSideWithoutName = 4;

/// What pandas' `aggfunc` makes of a line. `typical` is whatever lies within its range, or its sum.
enum class Summary : std::uint8_t { sum, mean, least, greatest, typical };

/// Whether each line but the last ends in that summary of its finite costs.
bool end_in(const CostLines& lines, Summary summary) {
  for (std::size_t index = 0; index + 1 < lines.count; ++index) {
    std::vector<double> costs = lines.line(index);
    const double last = costs.back();
    costs.pop_back();
    const bool forbids = std::erase_if(costs, [](double cost) { return std::isinf(cost); }) > 0;
    if (costs.empty() || (forbids && std::isinf(last))) continue;
    const auto [least, most] = std::ranges::minmax(costs);
    const double sum = std::accumulate(costs.begin(), costs.end(), 0.0);
    const auto count = static_cast<double>(costs.size());
    const double slack = kMarginTolerance * std::max(-least, most);
    const bool is_sum = std::abs(last - sum) <= count * slack;
    const std::array holds{is_sum, std::abs(last - sum / count) <= slack, last == least,
                           last == most, is_sum || (last >= least - slack && last <= most + slack)};
    // Equal costs are their own mean, least and greatest, which shows nothing.
    if (!holds.at(static_cast<std::size_t>(summary)) ||
        (summary != Summary::typical && least == most)) {
      return false;
    }
  }
  return true;
}

bool ends_in(const CostFile& file, Summary summary) {
  return end_in(rows_of(file), summary) && end_in(columns_of(file), summary);
}

bool ends_in_exact_summaries(const CostFile& file) {
  return std::ranges::any_of(
      std::array{Summary::sum, Summary::mean, Summary::least, Summary::greatest},
      [&](Summary summary) { return ends_in(file, summary); });
}

bool has_all_names(const CostFile& file) {
  return file.row_names.size() >= 2 && file.column_names.size() >= 2;
}

/// Whether the last row and column share a name, and no others do. Numbers are shared by chance.
bool only_the_last_share_a_name(const CostFile& file) {
  if (!has_all_names(file)) return false;
  const std::string& last = file.row_names.back();
  if (last != file.column_names.back() || last.empty() || number_in(last)) return false;
  const std::set<std::string_view> columns(file.column_names.begin(), file.column_names.end() - 1);
  return std::none_of(file.row_names.begin(), file.row_names.end() - 1,
                      [&](const auto& name) { return columns.contains(name) && !number_in(name); });
}

/// A margin under a name that is not known must show it by exact summaries.
bool has_margins(const CostFile& file) {
  if (!has_all_names(file)) return false;
  if (names_a_margin(file.row_names.back()) && names_a_margin(file.column_names.back())) {
    return ends_in(file, Summary::typical);
  }
  return only_the_last_share_a_name(file) && ends_in_exact_summaries(file);
}

/// A pivot table has such margins if it was saved without its header or its index.
bool has_half_named_margins(const CostFile& file) {
  return file.row_names.empty() != file.column_names.empty() &&
         std::min(file.rows, file.columns) >= kLeastSideWithoutName &&
         ends_in_exact_summaries(file);
}

void remove_last_row_and_column(CostFile& file) {
  const std::size_t stride = file.columns--;
  --file.rows;
  for (std::size_t k = 0; k < file.rows * file.columns; ++k) {
    file.costs[k] = file.costs[k / file.columns * stride + k % file.columns];
  }
  file.costs.resize(file.rows * file.columns);
  file.row_names.pop_back();
  file.column_names.pop_back();
}

}  // namespace

bool names_a_margin(std::string_view name) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"all", "total", "totals", "grand total", "sum", "mean", "average"});
  return std::ranges::any_of(kWords, std::bind_front(is_keyword, name));
}

void remove_margins(CostFile& file) {
  constexpr std::string_view kNoOption =
      "since --header and --labels leave out only a first row and column";
  if (has_margins(file)) {
    file.notices.push_back(fmt::format("the last row and column, {}, are left out as margins",
                                       quote(file.row_names.back())));
    remove_last_row_and_column(file);
  }
  const bool shared = only_the_last_share_a_name(file);
  for (const auto* names : {&file.row_names, &file.column_names}) {
    if (names->empty() || !(shared || names_a_margin(names->back()))) continue;
    refuse("the last {} is named {}{}; remove it, or rename it if it holds costs, {}",
           names == &file.row_names ? "row" : "column", quote(names->back()),
           shared ? ", as is the last column" : "", kNoOption);
  }
  if (has_half_named_margins(file)) {
    refuse(
        "the last row and column sum up the others; remove them, or name both the rows and the "
        "columns if they hold costs, {}",
        kNoOption);
  }
}

}  // namespace stiction::io
