#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "available_memory.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::io {

/// It is UTF-8 where paths are wide, and otherwise the path's own bytes.
inline std::string text_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// An error whose message already begins with its file.
class FileError : public InputError {
 public:
  FileError(std::string_view place, std::string_view cause)
      : InputError(fmt::format("{}: {}", place, cause)) {}
};

/// An error whose cause was found on one line of a text.
struct LineError : InputError {
  template <class... Args>
  LineError(std::size_t number, fmt::format_string<Args...> cause, Args&&... args)
      : InputError(fmt::format(cause, std::forward<Args>(args)...)), line(number) {}

  std::size_t line;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw InputError(fmt::format(cause, std::forward<Args>(args)...));
}

/// Runs `work` and puts the file's name, and any line, before any cause that it is refused for.
template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const FileError&) {
    throw;
  } catch (const LineError& error) {
    throw FileError(fmt::format("{}:{}", text_of(path), error.line), error.what());
  } catch (const InputError& error) {
    throw FileError(text_of(path), error.what());
  } catch (const std::bad_alloc&) {
    throw FileError(text_of(path), "needs more memory than is available");
  }
}

/// Appends to a list whose length a file decides. Refuses `what` if the list cannot grow.
template <class Element>
void append(std::vector<Element>& elements, const Element& element, std::string_view what) {
  if (elements.size() == elements.capacity()) {
    require_memory(2.0 * sizeof(Element) * static_cast<double>(elements.size()), what);
  }
  elements.push_back(element);
}

/// Refuses a vector or matrix view that the host cannot read.
template <class View>
void require_on_host(const View& view, bool empty, std::string_view name) {
  if (empty) return;
  if (view.data() == nullptr) refuse("{} is a null pointer", name);
  if (view.memory() != Memory::host) refuse("{} is in device memory; copy it to the host", name);
}

template <class T>
void require_on_host(VectorView<T> view, std::string_view name) {
  require_on_host(view, view.empty(), name);
}

inline void require_impulses(VectorView<const double> impulses, std::size_t size) {
  if (impulses.size() != size) refuse("expected {} impulses, not {}", size, impulses.size());
  require_on_host(impulses, "impulses");
}

}  // namespace stiction::io
