#include "stiction/kernels/internal/body_colours.hpp"

#include <algorithm>

#include "cpu/bodies/plan.hpp"

namespace stiction::kernels {

template <class T>
std::vector<int> colours_of(const BodyForm<T>& form) {
  Arena arena(Device::cpu(1));
  auto data = math::BodyData<T>::allocate(arena, form);
  std::vector<T> no_impulses(form.first_row_impulse + form.row_count + 3 * form.contact_count);
  data.form.impulses = no_impulses.data();
  static_cast<void>(math::BodyGraph<T>{data}.validate(SingleThread{}));
  std::fill_n(data.islands.labels, form.constraint_count(), 0);

  cpu::SweepPlan plan;
  plan.make(data, /*width=*/1);
  std::vector<int> colours(form.constraint_count(), -1);
  plan.for_each_group([&](const math::ConstraintGroup& group, int colour) {
    if (colour < math::kOverflowColour) std::fill_n(&colours[group.first], group.count, colour);
  });
  return colours;
}

template std::vector<int> colours_of(const BodyForm<float>&);
template std::vector<int> colours_of(const BodyForm<double>&);

}  // namespace stiction::kernels
