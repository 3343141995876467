#pragma once

// Since CUDA 12, cudaSetDevice opens a context on its card, which costs hundreds of MiB. A thread
// that has chosen no card counts as being on card 0, so going back with it would open one there.
// These scopes use the driver's stack of contexts instead, whose top the runtime works on.

#include <cuda.h>

#include "stiction/kernels/device.hpp"

namespace stiction::kernels::cuda {

/// Whether this process has opened the card's primary context, which is the runtime's.
bool has_primary_context(const Device& device);

/// Makes the card's primary context current. It stays open afterwards.
class PrimaryContext {
 public:
  explicit PrimaryContext(const Device& device);
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext();

 private:
  CUdevice card_;
};

/// Opens a context of its own and makes it current. Nothing of it stays.
class TemporaryContext {
 public:
  explicit TemporaryContext(const Device& device);
  TemporaryContext(const TemporaryContext&) = delete;
  TemporaryContext& operator=(const TemporaryContext&) = delete;
  ~TemporaryContext();

 private:
  CUcontext context_ = nullptr;
};

}  // namespace stiction::kernels::cuda
