#pragma once

// What the shared code calls in each back end. Without CUDA, cuda/absent.cpp stands in.

#include <cstddef>
#include <memory>
#include <string>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/transfer.hpp"

/// Defines a back end's `make` for one row of the table in entry_points.cpp. The interface and its
/// implementation are templates of the precision.
// NOLINTBEGIN(*-macro-*): the arguments are names of templates.
#define STICTION_PROVIDE(Interface, method, Implementation)                   \
  template <>                                                                 \
  std::unique_ptr<Interface<float>> make<Interface<float>, Method::method>(   \
      const Device& device, const Options<Interface<float>>& options) {       \
    return construct<Implementation<float>>(device, options);                 \
  }                                                                           \
  template <>                                                                 \
  std::unique_ptr<Interface<double>> make<Interface<double>, Method::method>( \
      const Device& device, const Options<Interface<double>>& options) {      \
    return construct<Implementation<double>>(device, options);                \
  }
// NOLINTEND(*-macro-*)

namespace stiction::kernels {

template <class Implementation, class Given>
std::unique_ptr<Implementation> construct(const Device& device,
                                          [[maybe_unused]] const Given& options) {
  if constexpr (std::is_same_v<Given, std::monostate>) {
    return std::make_unique<Implementation>(device);
  } else {
    return std::make_unique<Implementation>(device, options);
  }
}

}  // namespace stiction::kernels

namespace stiction::kernels::cpu {

int core_count();
std::string name();
void* allocate(std::size_t bytes);
void release(void* data) noexcept;

template <class Interface, Method kMethod>
std::unique_ptr<Interface> make(const Device& device, const Options<Interface>& options);

}  // namespace stiction::kernels::cpu

namespace stiction::kernels::cuda {

/// The number of cards. If that is 0, `why_none` gets the reason.
int device_count(const char*& why_none) noexcept;
/// Tries whether this build can run on a card. Returns why not, or nothing.
std::string probe(const Device& device);
std::string name(const Device& device);
void synchronize(const Device& device);
double free_bytes(const Device& device);
void* allocate(const Device& device, std::size_t bytes);
void release(const Device& device, void* data) noexcept;
void enqueue_copy(const Device& device, const void* from, void* to, const Lines& shape);
void enqueue_fill(const Device& device, void* data, int byte, std::size_t bytes);

template <class Interface, Method kMethod>
std::unique_ptr<Interface> make(const Device& device, const Options<Interface>& options);

}  // namespace stiction::kernels::cuda
