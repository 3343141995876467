#pragma once

#include <cstddef>

#include "stiction/kernels/device.hpp"

namespace stiction::kernels {

/// Queues a copy between any two memories on the device's stream.
void enqueue_copy(const Device& device, const void* from, void* to, std::size_t bytes);

/// The same for `lines` runs of `line_bytes` each, which start a pitch apart.
struct Lines {
  std::size_t lines = 0;
  std::size_t line_bytes = 0;
  std::size_t from_pitch = 0;
  std::size_t to_pitch = 0;
};
void enqueue_copy(const Device& device, const void* from, void* to, const Lines& shape);

/// Queues the setting of `bytes` of the device's own memory to `byte`.
void enqueue_fill(const Device& device, void* data, int byte, std::size_t bytes);

}  // namespace stiction::kernels
