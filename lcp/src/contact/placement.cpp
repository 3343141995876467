#include "contact/placement.hpp"

#include "messages.hpp"
#include "stiction/kernels/internal/body_form.hpp"

namespace stiction {
namespace {

// While W fits in a core's cache, the GPU gains only microseconds a sweep, and a short solve loses
// more than that to the upload and the round trips.
constexpr std::size_t kLargestCpuMatrixBytes = std::size_t{1} << 20;

// A sparse sweep costs the GPU a barrier for each block in a row, and the CPU a few nanoseconds for
// each block of W. So the number of rows decides, as it does for a problem of bodies.
constexpr std::size_t kFewestGpuContacts = 4096;

// A core solves a small world while the GPU is still receiving it, and the GPU needs many at once.
// The number of threads must not decide, or it would change the bits.
constexpr std::size_t kFewestGpuWorlds = 512;
constexpr std::size_t kFewestGpuBatchRows = 32'768;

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

/// Throws unless the device has the variant's back end, and that can reach the data.
Backend backend_for(const Device& device, Variant variant, bool touches_device) {
  const Backend needed = runs_on_cpu(variant) ? Backend::cpu : Backend::cuda;
  if (needed != device.backend() && !device.automatic()) {
    throw InputError(sentence("variant ", to_string(variant), " runs on ", to_string(needed),
                              ", but the device is ", to_string(device.backend())));
  }
  if (needed == Backend::cpu && touches_device) {
    throw InputError("the problem has arrays in device memory, but the solve runs on the CPU");
  }
  return needed;
}

void require_sparse_schedule(Variant variant) {
  if (runs_on_cpu(variant) || variant == Variant::full_kernel || variant == Variant::per_colour) {
    return;
  }
  throw InputError(sentence("variant ", to_string(variant), " is for dense problems only"));
}

void require_batch_schedule(Variant variant) {
  if (runs_on_cpu(variant) || variant == Variant::full_kernel) return;
  throw InputError(sentence("variant ", to_string(variant),
                            " cannot solve a batch; use auto, reference, simd or full-kernel"));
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
  if (variant == Variant::automatic) {
    const bool gains = matrix_bytes(shape) > kLargestCpuMatrixBytes;
    variant = fastest_variant(device, shape.touches_device || gains);
  }
  if (variant == Variant::per_colour) {
    throw InputError("variant per-colour is for sparse problems and problems of bodies only");
  }
  return {backend_for(device, variant, shape.touches_device), variant,
          guess_sweep_seconds(variant, shape)};
}

Placement place_dense_batch(const Device& device, Variant variant, const BatchShape& shape) {
  if (variant == Variant::automatic) {
    const bool gains = shape.worlds >= kFewestGpuWorlds && shape.rows >= kFewestGpuBatchRows;
    variant = fastest_variant(device, shape.touches_device || gains);
  }
  require_batch_schedule(variant);
  return {backend_for(device, variant, shape.touches_device), variant};
}

Placement place_sparse(const Device& device, Variant variant, const SparseShape& shape) {
  if (variant == Variant::automatic) {
    variant = fastest_variant(device, shape.touches_device || shape.contacts >= kFewestGpuContacts);
  }
  require_sparse_schedule(variant);
  const auto work = static_cast<double>(shape.blocks + 10 * shape.contacts);
  return {backend_for(device, variant, shape.touches_device), variant,
          runs_on_cpu(variant) ? 1e-6 + 5e-9 * work : 1e-3 + 1e-10 * work};
}

Placement place_bodies(const Device& device, Variant variant, const BodyShape& shape) {
  if (variant == Variant::automatic) {
    variant =
        fastest_variant(device, shape.touches_device || shape.constraints >= kFewestGpuContacts);
    if (variant == Variant::simd && shape.constraints < kernels::kFewestColoured) {
      variant = Variant::reference;
    }
  }
  require_sparse_schedule(variant);
  if (shape.batch) require_batch_schedule(variant);
  const auto work = static_cast<double>(shape.constraints);
  return {backend_for(device, variant, shape.touches_device), variant,
          runs_on_cpu(variant) ? 1e-6 + 5e-8 * work : 1e-4 + 5e-10 * work};
}

}  // namespace stiction
