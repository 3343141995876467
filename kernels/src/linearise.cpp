#include "stiction/kernels/internal/linearise.hpp"

#include "math/bodies/row_scale.hpp"
#include "math/residual.hpp"

namespace stiction::kernels {
namespace {

/// If the side's body is a link, adds J G and M⁻¹GᵀJᵀ to the side that holds its articulation.
template <class T>
void reach_joints(const BodyForm<T>& form, Linearised& made, Linearised::Side& side) {
  const int index = math::articulation_with(form, &Articulation::links, side.body);
  if (index == math::kRigid) return;
  const Articulation& whole = form.articulations[index];
  const math::Link<T> link(form, whole, side.body);
  const bool joined = !made.sides[0].freedoms.empty() && made.sides[0].body == whole.links.first;
  Linearised::Side& holder = joined ? made.sides[0] : side;
  holder.body = whole.links.first;
  holder.freedoms.resize(whole.freedoms.count);
  for (int j = 0; j < whole.freedoms.count; ++j) {
    const auto& [jacobian, response] = link.columns[j];
    for (int row = 0; row < 3; ++row) {
      holder.freedoms[j].jacobian[row] += math::dot(side.jacobian[row], math::as<double>(jacobian));
      holder.freedoms[j].response[row] += math::dot(side.jacobian[row], math::as<double>(response));
    }
  }
}

/// From a constraint's bodies, its rows of J for each, and its targets. It is idle if its diagonal
/// is at most `zero`.
template <class T>
Linearised complete(const BodyForm<T>& form, Linearised made, const Vector3<double>& target,
                    double zero) {
  made.q = math::opposite(target);
  for (Linearised::Side& side : made.sides) {
    if (side.body == kGround) continue;
    const math::Mobility<double> mobility = math::given_mobility<double>(form, side.body);
    const Twist<double> velocity = math::as<double>(form.bodies[side.body].velocity);
    for (int row = 0; row < 3; ++row) {
      made.q[row] += math::dot(side.jacobian[row], velocity);
      math::accelerate(side.response[row], mobility, side.jacobian[row]);
    }
    reach_joints(form, made, side);
    if (side.freedoms.empty() && side.response == decltype(side.response){}) side.body = kGround;
  }
  return math::unless_idle(coupling(made, made)[0], zero, 1.0) == 0 ? Linearised{} : made;
}

template <class T>
Linearised linearise(const math::BodyState<T>& state, const Contact<T>& contact) {
  const BodyForm<T>& form = state.form;
  const math::Pair<double, T> pair{state, {contact.a, contact.b}};
  Linearised made{
      .sides = {{{contact.a}, {contact.b}}},
      .compliance = {contact.compliance, contact.tangent_compliance, contact.tangent_compliance}};
  const math::Frame<double> frame = math::frame_of(
      math::as<double>(contact), math::centres_of<double>(form, {contact.a, contact.b}));
  for (int row = 0; row < 3; ++row) {
    const auto jacobian = math::spread(frame, frame.axes[row]);
    for (int side = 0; side < 2; ++side) made.sides[side].jacobian[row] = jacobian[side];
  }
  made.rounding = math::kRoundingOfTerms<T> *
                  math::size_of_terms(math::as<double>(contact), frame,
                                      math::given_velocities<double>(form, pair.bodies));
  return complete(form, made, math::as<double>(contact.target),
                  math::zero_diagonal<T>(frame, pair));
}

template <class T>
Linearised linearise(const math::BodyState<T>& state, const BoundedRow<T>& row) {
  const math::Twists<double> given = math::given_velocities<double>(state.form, {row.a, row.b});
  const Linearised made{.sides = {{{row.a, {math::as<double>(row.jacobian_a)}},
                                   {row.b, {math::as<double>(row.jacobian_b)}}}},
                        .compliance = {row.compliance},
                        .rounding = math::kRoundingOfTerms<T> * math::size_of_terms(row, given)};
  return complete(state.form, made, {row.target},
                  math::zero_diagonal(math::Pair<double, T>{state, {row.a, row.b}},
                                      math::jacobian_of<double>(row)));
}

}  // namespace

template <class T>
std::vector<Linearised> linearise(const BodyForm<T>& form) {
  const World world = form.world(0);
  BodyForm<T> within = form;
  within.bodies += world.bodies.first;
  within.articulations += world.articulations.first;
  within.articulation_count = world.articulations.count;
  within.rows += world.rows.first;
  within.contact_count = world.contacts.count;
  T jacobian_scale = world.contacts.count > 0 ? 1 : 0;
  std::vector<int> articulations(world.bodies.count);
  for (int body = 0; body < world.bodies.count; ++body) {
    articulations[body] = math::articulation_with(within, &Articulation::links, body);
  }
  const math::BodyState<T> state{
      .form = within, .jacobian_scale = &jacobian_scale, .articulations = articulations.data()};
  for (int row = 0; row < world.rows.count; ++row) math::measure_row(state, row);

  std::vector<Linearised> constraints;
  constraints.reserve(world.contacts.count + world.rows.count);
  for (int index = 0; index < world.contacts.count; ++index) {
    constraints.push_back(linearise(state, form.contacts[world.contacts.first + index]));
  }
  for (int index = 0; index < world.rows.count; ++index) {
    constraints.push_back(linearise(state, form.rows[world.rows.first + index]));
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
        for (std::size_t j = 0; j < feels.freedoms.size(); ++j) {
          block[entry] +=
              feels.freedoms[j].jacobian[entry / 3] * pushes.freedoms[j].response[entry % 3];
        }
      }
    }
  }
  return block;
}

}  // namespace stiction::kernels
