#include "stiction/kernels/internal/linearise.hpp"

#include "math/body_jacobian.hpp"

namespace stiction::kernels {
namespace {

/// From a constraint's bodies, its rows of J for each, and its targets.
template <class T>
Linearised complete(const BodyForm<T>& form, Linearised made, const Vector3<double>& target) {
  made.q = math::opposite(target);
  for (Linearised::Side& side : made.sides) {
    if (side.body == kGround) continue;
    const math::Mobility<double> mobility = math::given_mobility<double>(form, side.body);
    const Twist<double> velocity = math::as<double>(form.bodies[side.body].velocity);
    for (int row = 0; row < 3; ++row) {
      made.q[row] += math::dot(side.jacobian[row], velocity);
      math::accelerate(side.response[row], mobility, side.jacobian[row]);
    }
    if (side.response == decltype(side.response){}) side.body = kGround;
  }
  return math::unless_idle(coupling(made, made)[0], 1.0) == 0 ? Linearised{} : made;
}

template <class T>
Linearised linearise(const BodyForm<T>& form, const Contact<T>& contact) {
  Linearised made{
      .sides = {{{contact.a}, {contact.b}}},
      .compliance = {contact.compliance, contact.tangent_compliance, contact.tangent_compliance}};
  const math::Frame<double> frame = math::frame_of(
      math::as<double>(contact), math::centres_of<double>(form, {contact.a, contact.b}));
  for (int row = 0; row < 3; ++row) {
    const auto jacobian = math::spread(frame, frame.axes[row]);
    for (int side = 0; side < 2; ++side) made.sides[side].jacobian[row] = jacobian[side];
  }
  return complete(form, made, math::as<double>(contact.target));
}

template <class T>
Linearised linearise(const BodyForm<T>& form, const BoundedRow<T>& row) {
  const Linearised made{.sides = {{{row.a, {math::as<double>(row.jacobian_a)}},
                                   {row.b, {math::as<double>(row.jacobian_b)}}}},
                        .compliance = {row.compliance}};
  return complete(form, made, {row.target});
}

}  // namespace

template <class T>
std::vector<Linearised> linearise(const BodyForm<T>& form) {
  const World world = form.world(0);
  BodyForm<T> within = form;
  within.bodies += world.bodies.first;
  std::vector<Linearised> constraints;
  constraints.reserve(world.contacts.count + world.rows.count);
  for (int index = 0; index < world.contacts.count; ++index) {
    constraints.push_back(linearise(within, form.contacts[world.contacts.first + index]));
  }
  for (int index = 0; index < world.rows.count; ++index) {
    constraints.push_back(linearise(within, form.rows[world.rows.first + index]));
  }
  return constraints;
}

template std::vector<Linearised> linearise(const BodyForm<float>&);
template std::vector<Linearised> linearise(const BodyForm<double>&);

std::array<double, 9> coupling(const Linearised& rows, const Linearised& columns) {
  std::array<double, 9> block{};
  for (const Linearised::Side& feels : rows.sides) {
    for (const Linearised::Side& pushes : columns.sides) {
      if (feels.body == kGround || feels.body != pushes.body) continue;
      for (int entry = 0; entry < 9; ++entry) {
        block[entry] += math::dot(feels.jacobian[entry / 3], pushes.response[entry % 3]);
      }
    }
  }
  return block;
}

}  // namespace stiction::kernels
