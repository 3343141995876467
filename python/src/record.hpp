#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace stiction::python {

/// Builds the pair of a struct's size and its fields' offsets, in bytes.
template <class Element>
class Record {
 public:
  template <class Field>
  Record& with(const char* name, Field Element::*field) {
    const Element element{};
    offsets_[name] = reinterpret_cast<std::uintptr_t>(&(element.*field)) -
                     reinterpret_cast<std::uintptr_t>(&element);
    return *this;
  }

  [[nodiscard]] nanobind::tuple layout() const {
    return nanobind::make_tuple(sizeof(Element), offsets_);
  }

 private:
  nanobind::dict offsets_;
};

}  // namespace stiction::python
