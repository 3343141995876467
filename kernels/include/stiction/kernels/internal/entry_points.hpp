#pragma once

#include <memory>
#include <variant>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::kernels {

/// What an interface needs beside a device.
template <class Interface>
struct OptionsOf {
  using Type = std::monostate;
};

template <class Interface>
requires requires { typename Interface::Options; }
struct OptionsOf<Interface> {
  using Type = typename Interface::Options;
};

template <class Interface>
using Options = typename OptionsOf<Interface>::Type;

/// The device's implementation of an interface, by a method where it has several.
/// src/entry_points.cpp is the table of those that there are.
template <class Interface, Method kMethod = Method::automatic>
std::unique_ptr<Interface> make(const Device& device, const Options<Interface>& options = {});

}  // namespace stiction::kernels
