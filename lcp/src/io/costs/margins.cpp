#include "io/costs/margins.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "io/costs/lines.hpp"
#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {
namespace {

/// Costs and margins are each rounded as they are written.
constexpr double kMarginTolerance = 1e-3;

/// Whether each line but the last ends in the sum or the mean of its finite costs. With
/// `any_average`, whatever lies between the least and the greatest will do.
bool end_in_summaries(const CostLines& lines, bool any_average) {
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
    const bool is_average = any_average ? last >= least - slack && last <= most + slack
                                        : least < most && std::abs(last - sum / count) <= slack;
    if (!is_average && !(std::abs(last - sum) <= count * slack && (any_average || least < most))) {
      return false;
    }
  }
  return true;
}

/// A margin under a name that is not known must show it by exact sums or means.
bool has_margins(const CostFile& file) {
  if (file.row_names.size() < 2 || file.column_names.size() < 2) return false;
  const std::string& name = file.row_names.back();
  const bool known = names_a_margin(name) && names_a_margin(file.column_names.back());
  if (!known && (name != file.column_names.back() || file.row_names == file.column_names)) {
    return false;
  }
  return end_in_summaries(rows_of(file), known) && end_in_summaries(columns_of(file), known);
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
  if (has_margins(file)) {
    file.notices.push_back(fmt::format("the last row and column, {}, are left out as margins",
                                       quote(file.row_names.back())));
    remove_last_row_and_column(file);
  }
  for (const auto* names : {&file.row_names, &file.column_names}) {
    if (names->empty() || !names_a_margin(names->back())) continue;
    refuse(
        "the last {} is named {}; remove it, or rename it if it holds costs, since --header and "
        "--labels leave out only a first row and column",
        names == &file.row_names ? "row" : "column", quote(names->back()));
  }
}

}  // namespace stiction::io
