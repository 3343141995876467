#include <cstring>
#include <limits>
#include <string>

#include "backends.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/transfer.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction {

void kernels::enqueue_copy(const Device& device, const void* from, void* to, std::size_t bytes) {
  enqueue_copy(device, from, to, Lines{1, bytes, bytes, bytes});
}

void kernels::enqueue_copy(const Device& device, const void* from, void* to, const Lines& shape) {
  if (shape.lines == 0 || shape.line_bytes == 0) return;
  if (device.backend() == Backend::cuda) return cuda::enqueue_copy(device, from, to, shape);
  for (std::size_t line = 0; line < shape.lines; ++line) {
    std::memmove(static_cast<std::byte*>(to) + line * shape.to_pitch,
                 static_cast<const std::byte*>(from) + line * shape.from_pitch, shape.line_bytes);
  }
}

void kernels::enqueue_fill(const Device& device, void* data, int byte, std::size_t bytes) {
  if (bytes == 0) return;
  if (device.backend() == Backend::cuda) return cuda::enqueue_fill(device, data, byte, bytes);
  std::memset(data, byte, bytes);
}

void* detail::allocate(const Device& device, std::size_t count, std::size_t element_bytes) {
  if (count > std::numeric_limits<std::ptrdiff_t>::max() / element_bytes) {
    throw InputError("a vector of " + std::to_string(count) + " elements is too large");
  }
  const std::size_t bytes = count * element_bytes;
  return device.backend() == Backend::cuda ? kernels::cuda::allocate(device, bytes)
                                           : kernels::cpu::allocate(bytes);
}

void detail::release(const Device& device, void* data) noexcept {
  if (data == nullptr) return;
  if (device.backend() == Backend::cuda) {
    kernels::cuda::release(device, data);
  } else {
    kernels::cpu::release(data);
  }
}

void detail::copy(const Device& device, VectorView<const std::byte> from,
                  VectorView<std::byte> to) {
  if (from.size() != to.size()) {
    throw InputError("cannot copy " + std::to_string(from.size()) + " bytes into " +
                     std::to_string(to.size()));
  }
  if (device.backend() == Backend::cpu &&
      (from.memory() == Memory::device || to.memory() == Memory::device)) {
    throw InputError("a vector on the CPU cannot copy device memory");
  }
  kernels::enqueue_copy(device, from.data(), to.data(), from.size());
  if (from.memory() == Memory::host || to.memory() == Memory::host) device.synchronize();
}

}  // namespace stiction
