#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "io/refuse.hpp"
#include "io/words.hpp"

namespace stiction::io {

/// Reads a text file word by word. Its errors are LineErrors.
///
/// A `what` describes the expected word for those errors, as in "the number of rows".
class Scanner {
 public:
  explicit Scanner(std::string text) : text_(std::move(text)) {}

  /// From now on, each of these characters begins a comment that runs to the end of its line.
  void set_comment_marks(std::string marks) { comment_marks_ = std::move(marks); }

  /// From now on, each of these characters also separates words, as white space does.
  void set_separators(std::string separators) { separators_ = std::move(separators); }

  /// The next word, which stays unread. It is empty at the end of the file.
  [[nodiscard]] std::string_view peek() const;

  std::string_view word(std::string_view what);

  /// A finite number.
  double real(std::string_view what);

  /// A whole number from `least` to `most`, which may be written as 3.0 or 3e+00.
  std::int64_t integer(std::string_view what, std::int64_t least, std::int64_t most);

  /// Whether no word follows on the line of the last one.
  [[nodiscard]] bool at_line_end() const;

  /// Fails unless the rest of the file is long enough for `count` words.
  void require_room(double count, std::string_view what) const;

  /// Throws LineError for the line of the last word read.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    throw LineError(line(), cause, std::forward<Args>(args)...);
  }

 private:
  [[nodiscard]] bool separates(char c) const;
  [[nodiscard]] bool begins_comment(char c) const;
  [[nodiscard]] std::size_t next_word_start() const;
  [[nodiscard]] std::size_t line() const;

  std::string text_;
  std::string comment_marks_;
  std::string separators_;
  std::size_t position_ = 0;  ///< Just past the last word read.
};

}  // namespace stiction::io
