#include <cusolverDn.h>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "bench/cholesky_peers.hpp"
#include "bench/timing.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/vendor.hpp"

// Looks a function up once, so that a timing holds nothing but the call.
#define CUSOLVER(name)                                                    \
  [](auto... arguments) {                                                 \
    static auto* const call = STICTION_VENDOR_FUNCTION(cusolver(), name); \
    require_cusolver(call(arguments...), #name);                          \
  }

namespace stiction::bench {
namespace {

const kernels::VendorLibrary& cusolver() {
  static const kernels::VendorLibrary library("cusolver", CUSOLVER_VER_MAJOR);
  return library;
}

void require_cusolver(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceError(call + (" failed with code " + std::to_string(status)));
}

cusolverDnHandle_t cusolver_handle() {
  static cusolverDnHandle_t handle = nullptr;
  if (handle == nullptr) CUSOLVER(cusolverDnCreate)(&handle);
  return handle;
}

/// Copies of a case that a solve may overwrite.
template <class T>
struct Consumable {
  explicit Consumable(const DenseCase<T>& given) : h(given) {}

  /// From the first call until the GPU is done. The status stays on the device.
  template <class Solve>
  double seconds(Solve solve) {
    const auto once = [&] {
      l.assign(h.entries);
      b.assign({h.entries.data(), b.size(), Memory::device});
      device.synchronize();
      return seconds_of([&] {
        solve();
        device.synchronize();
      });
    };
    once();
    return median_of(once);
  }

  const DenseCase<T>& h;
  Device device = h.entries.device();
  Vector<T> l{device, h.entries.size()};
  Vector<T> b{device, static_cast<std::size_t>(h.columns)};
  Vector<int> info{device, static_cast<std::size_t>(h.columns / h.rows)};
};

template <class T, class Size, class Factor, class Solve>
double classic_seconds(Consumable<T>& work, cublasFillMode_t half, Size size, Factor factor,
                       Solve solve) {
  const int n = work.h.rows;
  int elements = 0;
  size(cusolver_handle(), half, n, work.l.data(), n, &elements);
  Vector<T> room(work.device, elements);
  return work.seconds([&] {
    factor(cusolver_handle(), half, n, work.l.data(), n, room.data(), elements, work.info.data());
    solve(cusolver_handle(), half, n, 1, work.l.data(), n, work.b.data(), n, work.info.data());
  });
}

double classic_seconds(Consumable<float>& work, cublasFillMode_t half) {
  return classic_seconds(work, half, CUSOLVER(cusolverDnSpotrf_bufferSize),
                         CUSOLVER(cusolverDnSpotrf), CUSOLVER(cusolverDnSpotrs));
}

double classic_seconds(Consumable<double>& work, cublasFillMode_t half) {
  return classic_seconds(work, half, CUSOLVER(cusolverDnDpotrf_bufferSize),
                         CUSOLVER(cusolverDnDpotrf), CUSOLVER(cusolverDnDpotrs));
}

template <class T>
double generic_seconds(Consumable<T>& work, cublasFillMode_t half) {
  constexpr cudaDataType kType = sizeof(T) == sizeof(float) ? CUDA_R_32F : CUDA_R_64F;
  const int n = work.h.rows;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  const auto size = CUSOLVER(cusolverDnXpotrf_bufferSize);
  const auto factor = CUSOLVER(cusolverDnXpotrf);
  const auto solve = CUSOLVER(cusolverDnXpotrs);
  size(cusolver_handle(), nullptr, half, n, kType, work.l.data(), n, kType, &device_bytes,
       &host_bytes);
  Vector<std::byte> room(work.device, device_bytes);
  std::vector<std::byte> host_room(host_bytes);
  return work.seconds([&] {
    factor(cusolver_handle(), nullptr, half, n, kType, work.l.data(), n, kType, room.data(),
           device_bytes, host_room.data(), host_bytes, work.info.data());
    solve(cusolver_handle(), nullptr, half, n, 1, kType, work.l.data(), n, kType, work.b.data(), n,
          work.info.data());
  });
}

}  // namespace

template <class T>
std::optional<double> cusolver_factor_solve_seconds(const DenseCase<T>& h) {
  if (!cusolver().installed()) return std::nullopt;
  Consumable<T> work(h);
  double best = std::numeric_limits<double>::infinity();
  for (const cublasFillMode_t half : {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER}) {
    best = std::min({best, classic_seconds(work, half), generic_seconds(work, half)});
  }
  return best;
}

template std::optional<double> cusolver_factor_solve_seconds(const DenseCase<float>&);
template std::optional<double> cusolver_factor_solve_seconds(const DenseCase<double>&);

std::optional<double> cusolver_batch_seconds(const DenseCase<double>& h) {
  if (!cusolver().installed()) return std::nullopt;
  Consumable<double> work(h);
  const int n = h.rows;
  const int count = h.columns / n;
  std::vector<double*> pointers(2 * static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i) {
    pointers[i] = work.l.data() + i * n * n;
    pointers[count + i] = work.b.data() + i * n;
  }
  Vector<std::byte> bytes(work.device, detail::as_bytes(VectorView<double*>(pointers)));
  auto** on_device = reinterpret_cast<double**>(bytes.data());
  const auto factor = CUSOLVER(cusolverDnDpotrfBatched);
  const auto solve = CUSOLVER(cusolverDnDpotrsBatched);
  const auto seconds = [&](cublasFillMode_t half) {
    return work.seconds([&] {
      factor(cusolver_handle(), half, n, on_device, n, work.info.data(), count);
      solve(cusolver_handle(), half, n, 1, on_device, n, on_device + count, n, work.info.data(),
            count);
    });
  };
  return std::min(seconds(CUBLAS_FILL_MODE_LOWER), seconds(CUBLAS_FILL_MODE_UPPER));
}

}  // namespace stiction::bench
