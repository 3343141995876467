#pragma once

// The checks of sizes that every solver makes, and the wording of its errors.

#include <sstream>
#include <string>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction {

template <class... Parts>
std::string sentence(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn, gnu::cold]] void reject(Parts... parts) {
  throw InputError(sentence(parts...));
}

/// Throws InputError with the sentence of these parts, unless the condition holds.
template <class... Parts>
void require_that(bool holds, Parts... parts) {
  if (!holds) reject(parts...);
}

/// Throws InputError unless the array called `name` has one entry for each of `count` `things`.
template <class T>
void require_size(const char* name, VectorView<T> view, std::size_t count, const char* things) {
  require_that(view.size() == count, name, " has ", view.size(), " entries, but the problem has ",
               count, ' ', things);
  require_that(count == 0 || view.data() != nullptr, name, " is a null pointer");
}

inline void require_at_most(const char* name, std::size_t size, std::size_t limit) {
  require_that(size <= limit, name, " has ", size, " entries, past the limit of ", limit);
}

/// The length of a row or of a column, whichever is consecutive in memory.
template <class T>
std::size_t line_length(const MatrixView<T>& view) {
  return view.layout() == Layout::row_major ? view.columns() : view.rows();
}

template <class... Views>
bool any_on_device(const Views&... views) {
  return ((views.memory() == Memory::device) || ...);
}

}  // namespace stiction
