#include "cli/form.hpp"

#include <algorithm>

namespace stiction::cli {
namespace {

// With this share of its blocks, a sweep over W takes the CPU as long in either form. A GPU waits
// for each of the many colours of such a W, so one that must be used takes the dense form sooner.
constexpr double kLeastDenseShare = 1.0 / 3;
constexpr double kLeastDenseShareOnGpu = 1.0 / 16;

// Whoever names a rung of the ladder expects its order of updates, which colours would change. So
// it gets the dense form while that takes no more than 512 MiB.
constexpr std::size_t kMostRowsForNamedRung = 8192;

}  // namespace

std::string_view to_string(Form form) { return kFormNames.at(static_cast<std::size_t>(form)); }

Form form_named(std::string_view name) {
  return static_cast<Form>(std::find(kFormNames.begin(), kFormNames.end(), name) -
                           kFormNames.begin());
}

Form choose_form(const io::ContactFile& file, Form asked, const Device& device, Variant variant) {
  if (asked != Form::automatic) return asked;
  const bool on_gpu = device.backend() == Backend::cuda && !device.automatic();
  const double least_share = on_gpu ? kLeastDenseShareOnGpu : kLeastDenseShare;
  switch (variant) {
    case Variant::per_colour:
      return Form::sparse;
    case Variant::simd:
    case Variant::full_kernel:
      if (file.rows() <= kMostRowsForNamedRung) return Form::dense;
      [[fallthrough]];
    case Variant::automatic:
    case Variant::reference:
      return file.density() >= least_share ? Form::dense : Form::sparse;
    default:
      return Form::dense;
  }
}

}  // namespace stiction::cli
