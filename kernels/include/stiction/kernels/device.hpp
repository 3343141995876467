#pragma once

#include <cstdint>
#include <string>
#include <string_view>

struct CUstream_st;  // What cudaStream_t points to, so that users need no CUDA header.

namespace stiction {

enum class Backend : std::uint8_t { cpu, cuda };

/// Where work runs: a small value that is cheap to copy and owns nothing.
class Device {
 public:
  /// The first GPU if it can be used, or else the CPU. With this device, a solver still keeps
  /// problems in host memory on the CPU while they are too small to gain from the GPU.
  /// `threads` limits the CPU's share, as for cpu().
  static Device best(int threads = 0);

  /// The CPU, with at most `threads` threads. 0 means one for each core.
  static Device cpu(int threads = 0);

  /// A GPU, and the caller's stream on it. Throws DeviceError if there is no such card.
  static Device cuda(int index = 0, CUstream_st* stream = nullptr);

  /// The number of GPUs that the driver shows: 0 without a fit driver, in a build without CUDA,
  /// and in a child that was forked after CUDA had started.
  static int cuda_count() noexcept;

  /// Why best() is the CPU, or nothing if it is a GPU. The first call of either probes the GPU, and
  /// that verdict stands. It leaves no context behind.
  static std::string why_no_gpu();

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] CUstream_st* stream() const { return stream_; }

  /// Whether this came from best(), so that a solver may choose the back end.
  [[nodiscard]] bool automatic() const { return automatic_; }

  /// The model of the GPU or the processor.
  [[nodiscard]] std::string name() const;

  /// Waits for all work on the device's stream.
  void synchronize() const;

 private:
  Device() = default;

  Backend backend_ = Backend::cpu;
  bool automatic_ = false;
  int threads_ = 1;
  int index_ = 0;
  CUstream_st* stream_ = nullptr;
};

/// "cpu" or "cuda".
std::string_view to_string(Backend backend);

/// The vector instruction set that the CPU back end uses on this processor, such as "AVX2".
std::string_view vector_instruction_set();

/// The library's version, such as "1.2.3".
std::string_view version();

}  // namespace stiction
