#include "stiction/kernels/internal/body_colours.hpp"

#include <algorithm>

#include "cpu/bodies/plan.hpp"
#include "math/bodies/packing.hpp"

namespace stiction::kernels {

template <class T>
std::vector<int> colours_of(const BodyForm<T>& form) {
  std::vector<math::Aligned<math::Effort<T>>> efforts(form.constraint_count());
  std::vector<math::Aligned<math::Mobility<T>>> mobilities(form.body_count);
  std::vector<T> jacobian_scale(form.body_count);
  std::vector<int> articulations(form.body_count);
  const math::BodyState<T> state{.form = form,
                                 .efforts = efforts.data(),
                                 .mobilities = mobilities.data(),
                                 .jacobian_scale = jacobian_scale.data(),
                                 .articulations = articulations.data()};
  for (int body = 0; body < form.body_count; ++body) math::admit_body(state, body);

  cpu::SweepPlan plan;
  plan.make(state, /*width=*/1);
  std::vector<int> colours(form.constraint_count(), -1);
  plan.for_each_run([&](const math::Run& run, int colour) {
    if (colour < math::kOverflowColour) std::fill_n(&colours[run.first], run.count, colour);
  });
  return colours;
}

template std::vector<int> colours_of(const BodyForm<float>&);
template std::vector<int> colours_of(const BodyForm<double>&);

}  // namespace stiction::kernels
