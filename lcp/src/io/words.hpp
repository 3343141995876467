#pragma once

// What the words of every text format have in common.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace stiction::io {

inline bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether `word` is `keyword` in any case.
inline bool is_keyword(std::string_view word, std::string_view keyword) {
  const auto capital = [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; };
  return std::ranges::equal(word, keyword, {}, capital, capital);
}

/// One of the ways in which a format says something.
template <class Meaning>
struct Spelling {
  std::string_view word;
  Meaning meaning;
};

template <class Meaning, std::size_t kCount>
std::optional<Meaning> meaning_of(std::string_view word,
                                  const std::array<Spelling<Meaning>, kCount>& spellings) {
  for (const auto& spelling : spellings) {
    if (is_keyword(word, spelling.word)) return spelling.meaning;
  }
  return std::nullopt;
}

/// A decimal number, in any locale, also with a leading + or Fortran's D exponent. It may be
/// infinite or NaN.
std::optional<double> parse_number(std::string_view word);

/// A word of a file as a message may show it: in quotes, short, and without control characters.
std::string quote(std::string_view word);

}  // namespace stiction::io
