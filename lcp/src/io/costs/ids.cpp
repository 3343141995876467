// Numbers may be names too: pandas numbers its rows and columns, and people number their jobs. No
// test can tell such ids from costs for sure, so these only decide when to ask.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string_view>

#include "io/costs/lines.hpp"
#include "io/words.hpp"

namespace stiction::io {
namespace {

using Numbers = std::vector<double>;

/// Of two numbers one is always the greater, so an order says nothing below this length.
constexpr std::size_t kLeastOrdered = 3;

/// Random costs rise throughout such a line once in 120 times.
constexpr std::size_t kLeastRising = 5;

/// Random digits make such a line a numbering once in 200 times, and a shorter one once in 80.
constexpr std::size_t kLeastNumbering = 4;

/// A filter that keeps a quarter of the rows leaves an index below this many times its length.
constexpr double kFilteredRange = 4;

/// Numbers that exceed every cost by this factor need no other sign.
constexpr double kOtherSize = 5;

bool is_square(const CostLines& lines) { return lines.count == lines.length; }

bool leaves_square(const CostLines& lines) { return lines.count == lines.length + 1; }

bool are_distinct_and_whole(Numbers line) {
  std::ranges::sort(line);
  const auto is_whole = [](double x) { return x >= 0 && std::isfinite(x) && x == std::trunc(x); };
  return std::ranges::all_of(line, is_whole) && std::ranges::adjacent_find(line) == line.end();
}

bool rises(const Numbers& line) {
  return line.size() >= kLeastOrdered && std::ranges::is_sorted(line);
}

/// Whether each number is one more than the last.
bool is_consecutive(const CostLines& lines, std::size_t line) {
  const double first = std::trunc(lines.at(line, 0));
  for (std::size_t cell = 0; cell < lines.length; ++cell) {
    if (lines.at(line, cell) - first != static_cast<double>(cell)) return false;
  }
  return true;
}

/// Whether it holds each of the numbers from `base` on once, in any order.
bool is_numbering(const CostLines& lines, std::size_t line, double base) {
  std::vector<bool> seen(lines.length);
  for (std::size_t cell = 0; cell < lines.length; ++cell) {
    const double x = lines.at(line, cell) - base;
    if (x < 0 || x >= static_cast<double>(lines.length) || x != std::trunc(x)) return false;
    if (seen[static_cast<std::size_t>(x)]) return false;
    seen[static_cast<std::size_t>(x)] = true;
  }
  return true;
}

template <class Test>
bool every_line(const CostLines& lines, const Test& test) {
  for (std::size_t line = 0; line < lines.count; ++line) {
    if (!test(line)) return false;
  }
  return true;
}

bool are_ranks(const CostLines& lines) {
  return every_line(lines, [&](std::size_t line) { return is_numbering(lines, line, 0); }) ||
         every_line(lines, [&](std::size_t line) { return is_numbering(lines, line, 1); });
}

/// Ranks, distances and products have an order in every line, so that of one line is no sign.
bool has_pattern(const CostLines& lines) {
  const CostLines across = lines.transposed();
  const auto is_mirrored = [&](std::size_t line) { return lines.line(line) == across.line(line); };
  const auto is_rising = [&](std::size_t line) {
    const Numbers cells = lines.line(line);
    return std::ranges::adjacent_find(cells, std::greater_equal()) == cells.end();
  };
  return (is_square(lines) && every_line(lines, is_mirrored)) || every_line(lines, is_rising) ||
         are_ranks(lines) || are_ranks(across);
}

/// The share of the finite costs outside a line that pass the test, or 0 if there are none.
template <class Test>
double share_of_rest(const CostLines& lines, std::size_t left_out, const Test& test) {
  double finite = 0;
  double passed = 0;
  for (std::size_t line = 0; line < lines.count; ++line) {
    for (std::size_t cell = 0; line != left_out && cell < lines.length; ++cell) {
      const double cost = lines.at(line, cell);
      finite += std::isfinite(cost) ? 1 : 0;
      passed += std::isfinite(cost) && test(cost) ? 1 : 0;
    }
  }
  return passed / std::max(finite, 1.0);
}

bool stands_among_fractions(const CostLines& lines) {
  return lines.length >= kLeastOrdered &&
         share_of_rest(lines, 0, [](double cost) { return cost != std::trunc(cost); }) > 0.5;
}

/// Ids such as staff numbers are often of another size than the costs.
bool exceeds_rest(const CostLines& lines, std::size_t line, bool other_sign) {
  const double factor = other_sign && lines.length >= kLeastOrdered ? 1 : kOtherSize;
  const double limit = std::ranges::min(lines.line(line)) / factor;
  return share_of_rest(lines, line, [limit](double cost) { return std::abs(cost) < limit; }) == 1;
}

/// What is left of 0, 1, 2, … after a filter, or a sorted list of ids. Small numbers, and a table
/// that is not square, each make up for one number less.
bool rises_like_an_index(const CostLines& lines, const Numbers& first) {
  const bool small = first.back() < kFilteredRange * static_cast<double>(lines.length);
  return rises(first) &&
         lines.length + (small ? 1 : 0) + (is_square(lines) ? 0 : 1) >= kLeastRising;
}

/// Whether it is a name such as "id", "worker_id" or pandas' "Unnamed: 0".
bool names_ids(std::string_view name) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"id", "ids", "idx", "index", "key", "no", "no.", "nr", "nr.", "number", "#"});
  const std::string_view last_word = name.substr(name.find_last_of(" _-") + 1);
  const bool in_camel_case = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                             name[name.size() - 3] >= 'a';
  return in_camel_case || name.starts_with("Unnamed: ") ||
         std::ranges::any_of(kWords, std::bind_front(is_keyword, last_word));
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

bool is_in_series(const CostLines& lines, std::size_t line) {
  const auto& names = lines.names;
  return !names.empty() && ((line > 0 && follows(names[line - 1], names[line])) ||
                            (line + 1 < lines.count && follows(names[line], names[line + 1])));
}

/// Whether the line has a name that may be a heading of ids.
bool has_own_name(const CostLines& lines, std::size_t line) {
  return !lines.names.empty() && !is_in_series(lines, line);
}

/// The line is the first or the last, with a name of its own. A series beside it sets it apart, as
/// "A", "B" and "C" do "staff", and so do numbers above all costs, or a name such as "workerid".
bool stands_apart(const CostLines& lines, std::size_t line, bool other_sign) {
  return is_in_series(lines, line == 0 ? 1 : line - 1) || lines.names[line].ends_with("id") ||
         exceeds_rest(lines, line, other_sign);
}

bool may_hold_later_ids(const CostLines& lines, std::size_t line) {
  if (is_in_series(lines, line)) return false;
  const bool is_last = line + 1 == lines.count;
  if ((lines.length >= kLeastNumbering || (is_last && !is_square(lines))) &&
      (is_numbering(lines, line, 0) || is_numbering(lines, line, 1))) {
    return true;
  }
  if (lines.names.empty()) return false;
  if (lines.length >= kLeastOrdered && is_consecutive(lines, line)) return true;
  if (line != 0 && !is_last) return false;
  const Numbers cells = lines.line(line);
  return are_distinct_and_whole(cells) &&
         stands_apart(lines, line, leaves_square(lines) || rises(cells));
}

}  // namespace

bool may_begin_with_ids(const CostLines& lines, bool in_digits) {
  if (lines.count < 2 || lines.length == 0) return false;
  if (!lines.names.empty() && names_ids(lines.names[0])) return true;
  const Numbers first = lines.line(0);
  if (!are_distinct_and_whole(first)) return false;
  if (in_digits && first.front() == 0 && is_consecutive(lines, 0)) return true;
  if (lines.length == 1) return false;
  if (has_own_name(lines, 0)) {
    if (leaves_square(lines) || rises(first) || stands_apart(lines, 0, true)) return true;
  } else if (!in_digits) {
    return false;
  }
  if ((rises(first) && leaves_square(lines)) || (in_digits && stands_among_fractions(lines)) ||
      exceeds_rest(lines, 0, leaves_square(lines))) {
    return true;
  }
  const bool numbers_lines =
      is_numbering(lines, 0, 0) ||
      (is_numbering(lines, 0, 1) && (lines.length >= kLeastNumbering || !is_square(lines)));
  return (numbers_lines || rises_like_an_index(lines, first)) && !has_pattern(lines);
}

std::optional<std::size_t> find_later_ids(const CostLines& lines) {
  const auto named = std::ranges::find_if(lines.names, names_ids);
  if (named != lines.names.end()) return named - lines.names.begin();
  if (lines.count < 2 || lines.length < 2) return std::nullopt;
  for (std::size_t line = 0; line < lines.count; ++line) {
    if (!may_hold_later_ids(lines, line)) continue;
    const bool heads_square = has_own_name(lines, line) && leaves_square(lines);
    return heads_square || !has_pattern(lines) ? std::optional(line) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace stiction::io
