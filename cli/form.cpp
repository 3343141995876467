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

// Eliminating M gives a mesh or a tray a full block of W for every two of its contacts. W is formed
// while it stays in proportion to the file: up to some 650 contacts if it is full.
constexpr double kMostBlocksPerContact = 256;
constexpr double kSpareBlocks = 1 << 18;
// 1.2 GiB, for those who ask for what needs it.
constexpr double kSpareBlocksIfAsked = 1 << 24;

bool insists_on_gpu(const Device& device) {
  return device.backend() == Backend::cuda && !device.automatic();
}

Form by_density(const io::ContactFile& file, const Device& device, const Settings& settings) {
  const double density = file.density();
  const double contacts = static_cast<double>(file.rows()) / 3;
  const double spare = asks_for_matrix(device, settings) ? kSpareBlocksIfAsked : kSpareBlocks;
  if (file.is_global() &&
      density * contacts * contacts > kMostBlocksPerContact * contacts + spare) {
    return Form::matrix_free;
  }
  const double least = insists_on_gpu(device) ? kLeastDenseShareOnGpu : kLeastDenseShare;
  return density >= least ? Form::dense : Form::sparse;
}

}  // namespace

std::string_view to_string(Form form) { return kFormNames.at(static_cast<std::size_t>(form)); }

Form form_named(std::string_view name) {
  return static_cast<Form>(std::find(kFormNames.begin(), kFormNames.end(), name) -
                           kFormNames.begin());
}

bool asks_for_matrix(const Device& device, const Settings& settings) {
  const bool factorises = settings.method != Method::automatic && settings.method != Method::pgs &&
                          settings.method != Method::gradient;
  return insists_on_gpu(device) || settings.variant != Variant::automatic || factorises;
}

Form choose_form(const io::ContactFile& file, Form asked, const Device& device,
                 const Settings& settings) {
  if (asked != Form::automatic) return asked;
  switch (settings.variant) {
    case Variant::per_colour:
      return Form::sparse;
    case Variant::simd:
    case Variant::full_kernel:
      if (file.rows() <= kMostRowsForNamedRung) return Form::dense;
      [[fallthrough]];
    case Variant::automatic:
    case Variant::reference:
      return by_density(file, device, settings);
    default:
      return Form::dense;
  }
}

}  // namespace stiction::cli
