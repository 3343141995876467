#include "stiction/lcp/form.hpp"

#include <algorithm>
#include <array>

#include "policy/constants.hpp"

namespace stiction::io {
namespace {

constexpr auto kFormNames =
    std::to_array<std::string_view>({"auto", "dense", "sparse", "matrix-free"});

bool insists_on_gpu(const Device& device) {
  return device.backend() == Backend::cuda && !device.automatic();
}

Form by_density(const ContactFile& file, const Device& device, const Settings& settings) {
  const bool factorises = settings.method == Method::newton || settings.method == Method::admm ||
                          settings.method == Method::interior_point;
  if (file.is_global() && factorises && !asks_for_matrix(device, settings)) {
    return Form::matrix_free;
  }
  const double density = file.density();
  const double contacts = static_cast<double>(file.rows()) / 3;
  const double spare =
      asks_for_matrix(device, settings) ? policy::kSpareBlocksIfAsked : policy::kSpareBlocks;
  if (file.is_global() &&
      density * contacts * contacts > policy::kMostBlocksPerContact * contacts + spare) {
    return Form::matrix_free;
  }
  const double least =
      insists_on_gpu(device) ? policy::kLeastDenseShareOnGpu : policy::kLeastDenseShare;
  return density >= least ? Form::dense : Form::sparse;
}

}  // namespace

std::string_view to_string(Form form) { return kFormNames.at(static_cast<std::size_t>(form)); }

std::optional<Form> form_named(std::string_view name) {
  const auto* const found = std::ranges::find(kFormNames, name);
  if (found == kFormNames.end()) return std::nullopt;
  return static_cast<Form>(found - kFormNames.begin());
}

bool asks_for_matrix(const Device& device, const Settings& settings) {
  return insists_on_gpu(device) || settings.variant != Variant::automatic;
}

Form choose_form(const ContactFile& file, const Device& device, const Settings& settings) {
  switch (settings.variant) {
    case Variant::per_colour:
      return Form::sparse;
    case Variant::simd:
    case Variant::full_kernel:
      if (file.rows() <= policy::kMostRowsForNamedRung) return Form::dense;
      [[fallthrough]];
    case Variant::automatic:
    case Variant::reference:
      return by_density(file, device, settings);
    default:
      return Form::dense;
  }
}

}  // namespace stiction::io
