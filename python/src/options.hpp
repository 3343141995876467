#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <utility>

#include "stiction/kernels/device.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::python {

/// Where the caller's arrays are: the index of a GPU and the current stream on it, or -1 and 0.
using Place = std::pair<int, std::uintptr_t>;

Device device_at(const Place& place, int threads = 0);

/// What the keyword arguments of a solve ask for.
struct Options {
  Device device;
  Settings settings;
  nanobind::handle callback;  ///< Null for none. It lives as long as the keywords.
};

/// Throws InputError for a bad value, and TypeError for an unknown name.
Options read_options(const nanobind::dict& keywords, const Place& place, Settings defaults);

}  // namespace stiction::python
