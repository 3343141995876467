#pragma once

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
  bool next();

  /// Splits the line again, into those fields of the fixed format that are not blank.
  void split_by_columns();

  /// Drops the words from this one on.
  void keep_words(std::size_t count) { size_ = count; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](std::size_t word) const { return words_[word]; }
  [[nodiscard]] std::string_view back() const { return words_[size_ - 1]; }
  [[nodiscard]] bool is_indented() const { return words_[0].data() != line_.data(); }
  [[nodiscard]] std::string_view whole() const { return trimmed(line_); }
  [[nodiscard]] std::string_view after_first_word() const;
  [[nodiscard]] std::size_t number() const { return number_; }

  /// The words with single spaces between them, for a message.
  [[nodiscard]] std::string squeezed() const;

  /// What follows the colon of the last comment `*SENSE:` so far, in which PuLP states the sense.
  [[nodiscard]] std::string_view commented_sense() const { return commented_sense_; }

  /// Whether the text ends within this line.
  [[nodiscard]] bool is_unfinished() const { return unfinished_; }

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    throw LineError(number_, cause, std::forward<Args>(args)...);
  }

 private:
  void split_at_spaces();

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
