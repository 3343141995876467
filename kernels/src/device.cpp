#include "stiction/kernels/device.hpp"

#include <string>

#include "backends.hpp"
#include "exec/worker.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction {
namespace {

using kernels::cpu::kMaxThreads;

std::string_view find_obstacle() {
  // A forked child stops here, and so never waits for a probe that its parent had begun.
  if (const char* why_none = ""; kernels::cuda::device_count(why_none) == 0) return why_none;
  // It is never destroyed, so that a static solver may ask until the end.
  static const auto* const verdict = new std::string(kernels::cuda::probe(Device::cuda()));
  return *verdict;
}

}  // namespace

Device Device::best(int threads) {
  Device device = cpu(threads);
  device.automatic_ = true;
  if (find_obstacle().empty()) device.backend_ = Backend::cuda;
  return device;
}

Device Device::cpu(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    throw InputError("threads is " + std::to_string(threads) + ", but must be from 0 to " +
                     std::to_string(kMaxThreads));
  }
  Device device;
  device.threads_ = threads > 0 ? threads : kernels::cpu::core_count();
  return device;
}

Device Device::cuda(int index, CUstream_st* stream) {
  const char* why_none = "";
  const int count = kernels::cuda::device_count(why_none);
  if (count == 0) throw DeviceError(std::string("no CUDA device: ") + why_none);
  if (index < 0 || index >= count) {
    throw DeviceError("no CUDA device " + std::to_string(index) + ": this machine has " +
                      std::to_string(count));
  }
  Device device = cpu();
  device.backend_ = Backend::cuda;
  device.index_ = index;
  device.stream_ = stream;
  return device;
}

int Device::cuda_count() noexcept {
  const char* why_none = "";
  return kernels::cuda::device_count(why_none);
}

std::string Device::why_no_gpu() { return std::string(find_obstacle()); }

std::string Device::name() const {
  return backend_ == Backend::cuda ? kernels::cuda::name(*this) : kernels::cpu::name();
}

void Device::synchronize() const {
  if (backend_ == Backend::cuda) kernels::cuda::synchronize(*this);
}

std::string_view to_string(Backend backend) { return backend == Backend::cuda ? "cuda" : "cpu"; }

std::string_view version() { return STICTION_VERSION; }

}  // namespace stiction
