#include "contact/placement.hpp"

#include "contact/messages.hpp"

namespace stiction {
namespace {

// While W fits in a core's cache, the GPU gains only microseconds a sweep, and a short solve loses
// more than that to the upload and the round trips.
constexpr std::size_t kLargestCpuMatrixBytes = std::size_t{1} << 20;

// A sparse sweep costs the GPU a barrier for each block in a row, and the CPU a few nanoseconds for
// each block of W. So the number of rows decides.
constexpr std::size_t kFewestGpuContacts = 4096;

// A core solves a small world while the GPU is still receiving it, and the GPU needs many at once.
// These are for each of the CPU's threads.
constexpr std::size_t kFewestGpuWorlds = 64;
constexpr std::size_t kFewestGpuBatchRows = 4096;

Variant fastest_variant(const Device& device, bool wants_gpu) {
  const bool on_gpu = device.backend() == Backend::cuda && (wants_gpu || !device.automatic());
  return on_gpu ? Variant::full_kernel : Variant::simd;
}

bool runs_on_cpu(Variant variant) {
  return variant == Variant::reference || variant == Variant::simd;
}

std::size_t matrix_bytes(const DenseShape& shape) {
  return shape.scalar_bytes * shape.rows * shape.rows;
}

Backend choose_backend(const Device& device, Variant variant, const DenseShape& shape) {
  if (variant == Variant::automatic) {
    const bool small = !shape.touches_device && matrix_bytes(shape) <= kLargestCpuMatrixBytes;
    return device.automatic() && small ? Backend::cpu : device.backend();
  }
  const Backend needed = runs_on_cpu(variant) ? Backend::cpu : Backend::cuda;
  if (needed != device.backend() && !device.automatic()) {
    throw InputError(sentence("variant ", to_string(variant), " runs on ", to_string(needed),
                              ", but the device is ", to_string(device.backend())));
  }
  return needed;
}

// On the slow side, so that the first run of sweeps is short rather than long.
double guess_sweep_seconds(Variant variant, const DenseShape& shape) {
  const auto bytes = static_cast<double>(matrix_bytes(shape));
  if (variant == Variant::reference) return 1e-7 + bytes / 1e9;
  if (variant == Variant::full_kernel) return 5e-6 + 3e-8 * shape.rows + bytes / 2e11;
  if (launches_every_sweep(variant)) return 1e-3 + 5e-6 * shape.rows + bytes / 2e11;
  return 1e-6 + bytes / 1e10;
}

}  // namespace

bool launches_every_sweep(Variant variant) {
  return variant == Variant::per_row || variant == Variant::block_dependent ||
         variant == Variant::independent || variant == Variant::per_colour;
}

Placement place_dense(const Device& device, Variant variant, const DenseShape& shape) {
  const Backend backend = choose_backend(device, variant, shape);
  if (backend == Backend::cpu && shape.touches_device) {
    throw InputError("the problem has arrays in device memory, but the solve runs on the CPU");
  }
  if (variant == Variant::automatic) {
    variant = backend == Backend::cpu ? Variant::simd : Variant::full_kernel;
  }
  return {backend, variant, guess_sweep_seconds(variant, shape)};
}

Placement place_dense_batch(const Device& device, Variant variant, const BatchShape& shape) {
  if (variant == Variant::automatic) {
    const bool gains = shape.worlds >= kFewestGpuWorlds * device.threads() &&
                       shape.rows >= kFewestGpuBatchRows * device.threads();
    variant = fastest_variant(device, shape.touches_device || gains);
  }
  if (!runs_on_cpu(variant) && variant != Variant::full_kernel) {
    throw InputError(sentence("variant ", to_string(variant),
                              " cannot solve a batch; use auto, reference, simd or full-kernel"));
  }
  return place_dense(device, variant, {.touches_device = shape.touches_device});
}

Placement place_sparse(const Device& device, Variant variant, const SparseShape& shape) {
  if (variant == Variant::automatic) {
    variant = fastest_variant(device, shape.touches_device || shape.contacts >= kFewestGpuContacts);
  }
  if (!runs_on_cpu(variant) && variant != Variant::full_kernel && variant != Variant::per_colour) {
    throw InputError(sentence("variant ", to_string(variant), " is for dense problems only"));
  }
  Placement placement = place_dense(device, variant, {.touches_device = shape.touches_device});
  const auto work = static_cast<double>(shape.blocks + 10 * shape.contacts);
  placement.sweep_seconds =
      placement.backend == Backend::cpu ? 1e-6 + 5e-9 * work : 1e-3 + 1e-10 * work;
  return placement;
}

}  // namespace stiction
