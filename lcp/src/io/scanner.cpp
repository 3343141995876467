#include "io/scanner.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::io {
namespace {

bool is_one_of(char c, std::string_view set) {
  return std::find(set.begin(), set.end(), c) != set.end();
}

std::string_view advice_on(std::string_view word) {
  if (word.find_first_of(",;") == std::string_view::npos) return "";
  return "; write decimals with a point, and separate numbers by white space";
}

}  // namespace

std::string_view Scanner::peek() const {
  const std::size_t start = next_word_start();
  std::size_t end = start;
  while (end < text_.size() && !separates(text_[end]) && !begins_comment(text_[end])) ++end;
  return std::string_view(text_).substr(start, end - start);
}

std::string_view Scanner::word(std::string_view what) {
  const std::string_view next = peek();
  if (next.empty()) fail("the file ends too early: expected {}", what);
  position_ = static_cast<std::size_t>(next.data() - text_.data()) + next.size();
  return next;
}

double Scanner::real(std::string_view what) {
  const std::string_view text = word(what);
  const std::optional<double> value = parse_number(text);
  if (!value) fail("expected {}, found {}{}", what, quote(text), advice_on(text));
  if (!std::isfinite(*value)) fail("{} is not finite: {}", what, quote(text));
  return *value;
}

std::int64_t Scanner::integer(std::string_view what, std::int64_t least, std::int64_t most) {
  const double value = real(what);
  if (value != std::trunc(value)) fail("{} must be a whole number, not {}", what, value);
  if (value < static_cast<double>(least) || value > static_cast<double>(most)) {
    if (least == most) fail("{} must be {}, not {}", what, least, value);
    fail("{} must be from {} to {}, not {}", what, least, most, value);
  }
  return static_cast<std::int64_t>(value);
}

bool Scanner::at_line_end() const {
  const std::size_t next = next_word_start();
  const std::string_view gap = std::string_view(text_).substr(position_, next - position_);
  return next == text_.size() || gap.find('\n') != std::string_view::npos;
}

void Scanner::require_room(double count, std::string_view what) const {
  // The shortest word is one character after one space.
  const std::size_t rest = text_.size() - position_;
  if (2 * count > static_cast<double>(rest)) {
    fail("the file ends too early: its last {} bytes cannot hold the {} numbers of {}", rest, count,
         what);
  }
}

bool Scanner::separates(char c) const { return is_blank(c) || is_one_of(c, separators_); }

bool Scanner::begins_comment(char c) const { return is_one_of(c, comment_marks_); }

std::size_t Scanner::next_word_start() const {
  std::size_t at = position_;
  while (at < text_.size()) {
    if (separates(text_[at])) {
      ++at;
    } else if (begins_comment(text_[at])) {
      at = std::min(text_.find('\n', at), text_.size());
    } else {
      break;
    }
  }
  return at;
}

std::size_t Scanner::line() const {
  return 1 + std::count(text_.data(), text_.data() + position_, '\n');
}

}  // namespace stiction::io
