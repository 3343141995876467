#include "contact/body_placement.hpp"

#include "contact/messages.hpp"
#include "stiction/kernels/internal/body_form.hpp"

namespace stiction {
namespace {

// The GPU pays for a barrier after each colour, however few contacts there are.
constexpr std::size_t kFewestOnGpu = 4096;

Variant choose_variant(const Device& device, const BodyShape& shape) {
  const bool small = !shape.touches_device && shape.constraints < kFewestOnGpu;
  if (device.backend() == Backend::cuda && !(device.automatic() && small)) {
    return Variant::full_kernel;
  }
  return shape.constraints < kernels::kFewestColoured ? Variant::reference : Variant::simd;
}

void require_suitable(Variant variant, const BodyShape& shape) {
  if (variant == Variant::reference || variant == Variant::simd) return;
  if (variant == Variant::full_kernel) return;
  if (variant == Variant::per_colour) {
    if (!shape.batch) return;
    throw InputError("variant per-colour cannot solve a batch; use auto or full-kernel");
  }
  throw InputError(sentence("variant ", to_string(variant), " is for dense problems only"));
}

}  // namespace

Placement place_bodies(const Device& device, Variant variant, const BodyShape& shape) {
  if (variant == Variant::automatic) variant = choose_variant(device, shape);
  require_suitable(variant, shape);
  // Once the variant is known, the back end follows by the rule for any problem.
  Placement placement = place_dense(device, variant, {.touches_device = shape.touches_device});
  const auto constraints = static_cast<double>(shape.constraints);
  placement.sweep_seconds =
      placement.backend == Backend::cpu ? 1e-6 + 5e-8 * constraints : 1e-4 + 5e-10 * constraints;
  return placement;
}

}  // namespace stiction
