#pragma once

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

/// Throws InputError unless the array called `name` has one entry for each of `count` `things`.
template <class T>
void require_size(const char* name, VectorView<T> view, std::size_t count, const char* things) {
  if (view.size() != count) {
    throw InputError(
        sentence(name, " has ", view.size(), " entries, but the problem has ", count, ' ', things));
  }
  if (count > 0 && view.data() == nullptr) throw InputError(sentence(name, " is a null pointer"));
}

}  // namespace stiction
