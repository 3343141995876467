#include "io/mps/lines.hpp"

#include <algorithm>

namespace stiction::io {
namespace {

/// A field of the fixed format, by columns from 0. Numbers get the gaps beside them too.
struct FixedField {
  std::size_t begin;
  std::size_t end;
};

/// Punched cards were numbered from column 72 on.
constexpr std::array<FixedField, 6> kFixedFields{
    {{1, 3}, {4, 12}, {14, 22}, {23, 38}, {39, 47}, {48, 72}}};

constexpr std::string_view kSenseComment = "*SENSE:";

}  // namespace

bool MpsLines::next() {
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

void MpsLines::split_at_spaces() {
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

void MpsLines::split_by_columns() {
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

std::string MpsLines::squeezed() const {
  std::string text(words_[0]);
  for (std::size_t word = 1; word < size_; ++word) (text += ' ') += words_[word];
  return text;
}

std::string_view MpsLines::after_first_word() const {
  return trimmed({words_[0].data() + words_[0].size(), line_.data() + line_.size()});
}

}  // namespace stiction::io
