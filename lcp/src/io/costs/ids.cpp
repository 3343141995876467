#include "io/costs/ids.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "io/words.hpp"

namespace stiction::io {
namespace {

using Numbers = std::vector<double>;

/// Of two numbers one is always the greater, so an order says nothing below this length.
constexpr std::size_t kLeastOrdered = 3;

/// Random costs rise throughout such a line once in 720 times.
constexpr std::size_t kLongLine = 6;

/// Numbers that exceed every cost by this factor need no other sign.
constexpr double kOtherSize = 5;

bool are_distinct_and_whole(Numbers line) {
  std::ranges::sort(line);
  const auto is_whole = [](double x) { return x >= 0 && std::isfinite(x) && x == std::trunc(x); };
  return std::ranges::all_of(line, is_whole) && std::ranges::adjacent_find(line) == line.end();
}

bool rises(const Numbers& line) {
  return line.size() >= kLeastOrdered && std::ranges::is_sorted(line);
}

/// For distinct whole numbers.
bool is_consecutive(const Numbers& line) {
  return std::ranges::is_sorted(line) &&
         line.back() - line.front() + 1 == static_cast<double>(line.size());
}

bool leaves_square(const CostLines& lines) { return lines.count == lines.length + 1; }

/// The share of the finite costs beyond the first line that pass the test, or 0 if there are none.
template <class Test>
double share_of_rest(const CostLines& lines, const Test& test) {
  double finite = 0;
  double passed = 0;
  for (std::size_t line = 1; line < lines.count; ++line) {
    for (std::size_t cell = 0; cell < lines.length; ++cell) {
      const double cost = lines.at(line, cell);
      finite += std::isfinite(cost) ? 1 : 0;
      passed += std::isfinite(cost) && test(cost) ? 1 : 0;
    }
  }
  return passed / std::max(finite, 1.0);
}

bool stands_among_fractions(const CostLines& lines) {
  return lines.length >= kLeastOrdered &&
         share_of_rest(lines, [](double cost) { return cost != std::trunc(cost); }) > 0.5;
}

/// Ids such as staff numbers are often of another size than the costs.
bool exceeds_rest(const CostLines& lines, const Numbers& first, bool other_sign) {
  const double factor = other_sign && lines.length >= kLeastOrdered ? 1 : kOtherSize;
  const double limit = std::ranges::min(first) / factor;
  return share_of_rest(lines, [limit](double cost) { return std::abs(cost) < limit; }) == 1;
}

/// Costs that come from a formula, such as products or distances along a road, have an order too.
bool order_is_shared(const CostLines& lines) {
  bool symmetric = lines.count == lines.length;
  bool all_rise = true;
  for (std::size_t line = 1; line < lines.count && (symmetric || all_rise); ++line) {
    symmetric = symmetric && lines.at(line, 0) == lines.at(0, line);
    all_rise = all_rise && rises(lines.line(line));
  }
  return symmetric || all_rise;
}

/// What is left of 0, 1, 2, … after a filter, or a sorted list of ids.
bool rises_like_an_index(const CostLines& lines, const Numbers& first) {
  if (!rises(first)) return false;
  if (leaves_square(lines)) return true;
  const bool few_gaps = first.back() <= 2 * static_cast<double>(lines.length);
  const bool is_small_square = lines.count == lines.length && lines.length == kLeastOrdered;
  return (lines.length >= kLongLine || (few_gaps && !is_small_square)) && !order_is_shared(lines);
}

/// Whether two names belong to one series, as "A" and "B" do, or "job 9" and "job 12".
bool follows(std::string_view name, std::string_view next) {
  const auto stem = [](std::string_view text) {
    return text.substr(0, text.find_last_not_of("0123456789") + 1);
  };
  if (stem(name) != name && stem(next) != next) return stem(name) == stem(next);
  return !name.empty() && name.size() == next.size() && name.back() + 1 == next.back() &&
         name.starts_with(next.substr(0, next.size() - 1));
}

/// Whether the line has a name that may be a heading of ids, and not the first of a series.
bool has_own_name(const CostLines& lines) {
  return !lines.names.empty() && !follows(lines.names[0], lines.names[1]);
}

/// As "staff" is before "A", "B" and "C".
bool is_odd_one_out(const CostLines& lines) {
  return has_own_name(lines) && lines.count > 2 && follows(lines.names[1], lines.names[2]);
}

}  // namespace

bool names_ids(std::string_view name) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"id", "ids", "idx", "index", "key", "no", "no.", "nr", "nr.", "number", "#"});
  const std::string_view last_word = name.substr(name.find_last_of(" _-") + 1);
  const bool in_camel_case = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                             name[name.size() - 3] >= 'a';
  return in_camel_case || name.starts_with("Unnamed: ") ||
         std::ranges::any_of(kWords, std::bind_front(is_keyword, last_word));
}

bool may_begin_with_ids(const CostLines& lines, bool in_digits) {
  if (lines.count < 2 || lines.length == 0) return false;
  if (!lines.names.empty() && names_ids(lines.names[0])) return true;
  const Numbers first = lines.line(0);
  if (!are_distinct_and_whole(first)) return false;
  if (in_digits && first.front() == 0 && is_consecutive(first)) return true;
  if (lines.length == 1) return false;
  if (has_own_name(lines) &&
      (leaves_square(lines) || rises(first) || is_odd_one_out(lines) ||
       (is_consecutive(first) && lines.count > lines.length) || exceeds_rest(lines, first, true))) {
    return true;
  }
  return in_digits && (rises_like_an_index(lines, first) || stands_among_fractions(lines) ||
                       exceeds_rest(lines, first, leaves_square(lines)));
}

bool may_continue_with_ids(const CostLines& lines) {
  if (lines.count < 2 || lines.length < 2 || !has_own_name(lines)) return false;
  const Numbers first = lines.line(0);
  return are_distinct_and_whole(first) &&
         (is_odd_one_out(lines) ||
          (rises(first) && is_consecutive(first) && leaves_square(lines)) ||
          exceeds_rest(lines, first, leaves_square(lines) || rises(first)));
}

}  // namespace stiction::io
