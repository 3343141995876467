#include "step/laws.hpp"

#include <algorithm>

#include "step/constants.hpp"
#include "step/joint_geometry.hpp"

namespace stiction::step {
namespace {

// Engines write the largest number for no bound.
constexpr double kFarBound = 1e18;

/// Sets a row's target and push from its position error.
template <class T>
void respond_to_error(const StepRow<T>& given, RowConstraint& row, double h) {
  const bool has_room = (row.lower == 0 && given.error > 0) || (row.upper == 0 && given.error < 0);
  row.is_baumgarte = given.baumgarte;
  row.error = given.error;
  row.erp = given.erp;
  row.push = given.baumgarte || has_room ? 0 : -row.erp * row.error / h;
  if (given.baumgarte) row.bias = -row.erp * row.error / h;
  row.target = given.target + row.bias - (has_room && !given.baumgarte ? row.error / h : 0);
  // Room to move corrects no drift, and is never withheld.
  if (has_room) row.bias = row.erp = 0;
}

/// The most that a body at these speeds could add to a row's rate.
double reach_of(const Motion& jacobian, const Motion& velocity) {
  return std::sqrt(dot(jacobian.linear, jacobian.linear) * dot(velocity.linear, velocity.linear)) +
         std::sqrt(dot(jacobian.angular, jacobian.angular) *
                   dot(velocity.angular, velocity.angular));
}

}  // namespace

template <class T>
void Laws<T>::pose_group(int index) const {
  Group& group = problem_.groups[index] = {places_.place_of_group(index)};
  if (group.island < 0) return;
  find_earlier(memory_, index, problem_.seconds, group);
  group.key.of_rows ? pose_rows(group) : pose_contacts(group);
}

template <class T>
void Laws<T>::pose_contacts(Group& group) const {
  const std::span<ContactConstraint> contacts = part(problem_.contacts, group.constraints);
  int place = group.constraints.first;
  for (ContactConstraint& contact : contacts) contact.source = places_.source_of_contact(place++);
  const Slice earlier = group.earlier < 0 ? Slice{} : memory_.groups[group.earlier].constraints;
  contact_laws_.pose(group, contacts, part(memory_.contacts, earlier));
}

template <class T>
void Laws<T>::pose_rows(Group& group) const {
  const Sides sides = contact_laws_.sides_of(group);
  group.size = contact_laws_.size_of(group);
  const std::span<RowConstraint> rows = part(problem_.rows, group.constraints);
  if (group.size == 0) group.size = 1;
  int place = group.constraints.first;
  for (RowConstraint& row : rows) {
    const StepRow<T>& given = input_.rows[row.source = places_.source_of_row(place++)];
    row.a = places_.place_of_body(given.a);
    row.b = places_.place_of_body(given.b);
    row.jacobian_a = as<double>(given.jacobian_a);
    row.jacobian_b = as<double>(given.jacobian_b);
    row.bias = row.driven_drift = 0;
    row.earlier_error = HUGE_VAL;
    row.remembered = {};
    if (group.earlier >= 0 || given.warm_start == 0) continue;
    row.remembered[0] = given.warm_start * problem_.seconds * problem_.settings.warm_start;
    group.age = kColdSteps;
  }
  if (group.earlier >= 0) recall_rows(memory_, group, problem_);
  if (!problem_.is_rigid()) add_curvature(group);
  for (RowConstraint& row : rows) {
    const int a = input_.rows[row.source].a == group.given[0] ? 0 : 1;
    pose_row(row, sides[a], sides[1 - a], group);
  }
}

template <class T>
void Laws<T>::add_curvature(const Group& group) const {
  const std::span<RowConstraint> rows = part(problem_.rows, group.constraints);
  const auto curves = [this](const RowConstraint& row) {
    const StepRow<T>& given = input_.rows[row.source];
    return !given.baumgarte && given.scaled_by < 0;
  };
  if (std::ranges::none_of(rows, curves)) return;
  for (const int body : group.given) {
    if (body == kGround) continue;
    const auto jacobian_of = [&](const RowConstraint& row) -> const Motion& {
      return input_.rows[row.source].a == body ? row.jacobian_a : row.jacobian_b;
    };
    Anchor anchor;
    for (const RowConstraint& row : rows) anchor.add(jacobian_of(row));
    const Triple spin = as<double>(input_.bodies[body].velocity.angular);
    const Triple drift = anchor.drift(spin, problem_.seconds);
    const bool is_kinematic = places_.place_of_body(body) == kGround;
    for (RowConstraint& row : rows) {
      const double rate = curves(row) ? dot(jacobian_of(row).linear, drift) : 0;
      row.bias -= rate;
      row.driven_drift += is_kinematic ? rate : 0;
    }
  }
}

template <class T>
void Laws<T>::pose_row(RowConstraint& row, const Side& a, const Side& b, Group& group) const {
  const StepRow<T>& given = input_.rows[row.source];
  const double h = problem_.seconds;
  const bool is_scaled = given.scaled_by >= 0;
  row.lower = given.lower * (is_scaled ? 1 : h);
  row.upper = given.upper * (is_scaled ? 1 : h);
  row.scaled_by = is_scaled ? places_.place_of_contact(given.scaled_by) : -1;
  row.compliance = given.compliance / h;
  row.sweeps = given.sweeps;
  const double strength = std::max(-row.lower, row.upper);
  row.is_motor = !is_scaled && strength < kFarBound && given.target != 0;
  respond_to_error(given, row, h);

  const double target = row.target;
  const std::array free{dot(row.jacobian_a, a.free), dot(row.jacobian_b, b.free)};
  row.target -= (row.a == kGround ? free[0] : 0) + (row.b == kGround ? free[1] : 0);
  row.diagonal = diagonal_of<T>(row, contact_laws_.step);
  row.give = 0;
  row.remembered[0] = row.diagonal == 0 ? 0
                      : is_scaled       ? row.remembered[0]
                                        : std::clamp(row.remembered[0], row.lower, row.upper);
  row.impulse = row.remembered;
  row.rounding = math::kRoundingOfTerms<T> * math::size_of_terms<double>(row, {a.free, b.free});
  row.leverage = 1;
  if (row.diagonal == 0) return;

  const double linear = larger(dot(row.jacobian_a.linear, row.jacobian_a.linear),
                               dot(row.jacobian_b.linear, row.jacobian_b.linear));
  const double angular = larger(dot(row.jacobian_a.angular, row.jacobian_a.angular),
                                dot(row.jacobian_b.angular, row.jacobian_b.angular));
  row.leverage = linear > 0 ? std::sqrt(linear) : std::sqrt(angular) / group.size;
  // Drift cannot outrun the bodies. An error that does is the engine's command, and may do work.
  const double jump =
      std::abs(row.error) - row.earlier_error - kLeastCommand * group.size * row.leverage;
  if (given.baumgarte && jump > 0 &&
      jump > h * (reach_of(row.jacobian_a, a.before) + reach_of(row.jacobian_b, b.before))) {
    row.bias = row.erp = 0;
  }
  const std::array bounds = math::RowBounds{row.lower, row.upper, row.scaled_by}.scaled(0);
  const auto residual = [&](double x, double rate) {
    return std::abs(math::bounded_residual(x, rate - target + row.compliance * x, bounds,
                                           row.diagonal + row.compliance));
  };
  const double need = residual(0, free[0] + free[1]);
  const double unrest = is_scaled ? 0
                                  : residual(row.remembered[0], dot(row.jacobian_a, a.before) +
                                                                    dot(row.jacobian_b, b.before));
  const double load = std::abs(row.remembered[0]);
  group.demand.merge(
      {.need = need,
       .impact = larger(unrest, group.earlier >= 0 || load > 0 ? 0 : need) / row.leverage,
       .unrest = unrest / row.leverage,
       .load = load * row.diagonal / row.leverage,
       .drive = row.is_firm() ? std::abs(row.target) / row.leverage : 0,
       .strength = row.is_motor ? strength * row.leverage : 0,
       .push = std::abs(row.push)});
  group.load = larger(load * row.leverage, group.load);
  group.mass =
      larger(row.leverage * row.leverage / row.diagonal * (linear > 0 ? 1 : 0), group.mass);
  group.turning_mass = larger(row.leverage * row.leverage / row.diagonal, group.turning_mass);
}

template class Laws<float>;
template class Laws<double>;

}  // namespace stiction::step
