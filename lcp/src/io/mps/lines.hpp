#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {

/// Steps through the lines of an MPS text that are neither blank nor comments, and splits them.
class MpsLines {
 public:
  explicit MpsLines(std::string_view text) : rest_(text) {}

  /// Moves on, and splits the line at white space. False at the end of the text.
  bool next() {
    while (!rest_.empty()) {
      line_ = rest_.substr(0, rest_.find('\n'));
      unfinished_ = line_.size() == rest_.size();
      rest_.remove_prefix(line_.size() + (unfinished_ ? 0 : 1));
      ++number_;
      if (line_.starts_with('*')) {
        if (is_keyword(line_.substr(0, kSenseComment.size()), kSenseComment)) {
          commented_sense_ = trimmed(line_.substr(kSenseComment.size()));
        }
        continue;
      }
      split_at_spaces();
      // A name may begin with a star, so an indented comment needs a space after its own.
      if (size_ > 0 && words_[0] != "*") return true;
    }
    return false;
  }

  /// Splits the line again, into those fields of the fixed format that are not blank.
  void split_by_columns() {
    const auto columns = [&](std::size_t begin, std::size_t end) {
      return trimmed(line_.substr(std::min(begin, line_.size()), end - begin));
    };
    size_ = 0;
    std::size_t gap = 0;
    for (const auto [begin, end] : kFixedFields) {
      if (const auto stray = columns(gap, begin); !stray.empty()) {
        fail("column {} must be blank in the fixed format, which names with spaces need",
             stray.data() - line_.data() + 1);
      }
      if (const auto word = columns(begin, end); !word.empty()) words_[size_++] = word;
      gap = end;
    }
    if (size_ == 0) fail("the fixed format has no field past column {}", gap);
  }

  /// Drops the words from this one on.
  void keep_words(std::size_t count) { size_ = count; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](std::size_t word) const { return words_[word]; }
  [[nodiscard]] std::string_view back() const { return words_[size_ - 1]; }
  [[nodiscard]] bool is_indented() const { return words_[0].data() != line_.data(); }
  [[nodiscard]] std::string_view whole() const { return trimmed(line_); }
  [[nodiscard]] std::size_t number() const { return number_; }

  [[nodiscard]] std::string_view after_first_word() const {
    return trimmed({words_[0].data() + words_[0].size(), line_.data() + line_.size()});
  }

  /// The words with single spaces between them, for a message.
  [[nodiscard]] std::string squeezed() const {
    std::string text(words_[0]);
    for (std::size_t word = 1; word < size_; ++word) (text += ' ') += words_[word];
    return text;
  }

  /// What follows the colon of the last comment `*SENSE:` so far, in which PuLP states the sense.
  [[nodiscard]] std::string_view commented_sense() const { return commented_sense_; }

  /// Whether the text ends within this line.
  [[nodiscard]] bool is_unfinished() const { return unfinished_; }

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    throw LineError(number_, cause, std::forward<Args>(args)...);
  }

 private:
  /// A field of the fixed format, by columns from 0. Numbers get the gaps beside them too.
  struct FixedField {
    std::size_t begin;
    std::size_t end;
  };

  /// Punched cards were numbered from column 72 on.
  static constexpr std::array<FixedField, 6> kFixedFields{
      {{1, 3}, {4, 12}, {14, 22}, {23, 38}, {39, 47}, {48, 72}}};

  static constexpr std::string_view kSenseComment = "*SENSE:";

  void split_at_spaces() {
    const char* at = line_.data();
    const char* const end = at + line_.size();
    for (size_ = 0; size_ < words_.size(); ++size_) {
      while (at != end && is_blank(*at)) ++at;
      if (at == end) break;
      const char* const start = at;
      while (at != end && !is_blank(*at)) ++at;
      words_[size_] = {start, at};
    }
  }

  std::string_view rest_;
  std::string_view line_;
  std::string_view commented_sense_;
  std::size_t number_ = 0;
  bool unfinished_ = false;
  /// The fixed format has six fields. No valid line has more than five words.
  std::array<std::string_view, 6> words_{};
  std::size_t size_ = 0;
};

}  // namespace stiction::io
