#include "stiction/kernels/internal/body_colours.hpp"

#include <algorithm>

#include "cpu/bodies/plan.hpp"

namespace stiction::kernels {

template <class T>
std::vector<int> colours_of(const BodyForm<T>& form) {
  Arena arena(Device::cpu(1));
  auto state = math::BodyState<T>::allocate(arena, form);
  std::vector<T> no_impulses(form.first_row_impulse + form.row_count + 3 * form.contact_count);
  state.form.impulses = no_impulses.data();
  static_cast<void>(math::BodyGraph<T>{state}.admit(SingleThread{}));
  std::fill_n(state.islands.labels, form.constraint_count(), 0);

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
