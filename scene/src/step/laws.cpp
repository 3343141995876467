#include "step/laws.hpp"

#include <algorithm>
#include <limits>

#include "step/constants.hpp"
#include "step/constraint.hpp"
#include "step/joint_geometry.hpp"

namespace stiction::step {
namespace {

using math::as;
using math::larger;
using math::largest_magnitude;

// Engines write the largest number for no bound.
constexpr double kFarBound = 1e18;

/// The side of a cube with the same mass and mean inertia, or 0.
double size_from_inertia(const math::InverseMass<double>& inverse) {
  const double turning = inverse.angular[0] + inverse.angular[1] + inverse.angular[2];
  return turning > 0 ? std::sqrt(18 * largest_magnitude(inverse.linear) / turning) : 0;
}

// The bounce belongs at the surface, but the step finds the bodies at a distance d from it. With
// the normal acceleration a, a semi-implicit Euler step conserves u² - 2ad, where u = v + ah/2. So
//
//   u'² - 2ad = e² (u² - 2ad),   v' = u' + ah/2
//
// and heights above the surface shrink by e² exactly. Without forces, v' = -e v.
double bounce_speed(double before, double after, double gap, double restitution,
                    const Problem& problem) {
  const double h = problem.seconds;
  // Overlap beyond the last step's travel is older than this impact.
  const double d = std::max(gap, before * h);
  const bool hits = d <= 0 || d + after * h <= 0;
  if (before >= 0 || -before < problem.settings.least_bounce_speed || !hits) return 0;
  const double u = (before + after) / 2;
  const double work = 2 * (after - before) / h * d;
  const double square = restitution * restitution * std::max(u * u - work, 0.0) + work;
  return std::max(std::sqrt(std::max(square, 0.0)) + (after - before) / 2, 0.0);
}

// A body moves along a chord and turns along an arc. So two that turn together at Ω, with the
// relative velocity w of their centres, part at their contact unless it slips at h/2 Ω × w. That is
// the term J̇v h/2. It fades as they turn apart, since a rolling point's path is no guide to its
// gap.
Triple curvature_term(const Motion& a, const Motion& b, double seconds) {
  const Triple common = times(plus(a.angular, b.angular), 0.5);
  const Triple apart = minus(a.angular, b.angular);
  if (!(dot(apart, apart) < dot(common, common))) return {};
  const double share = 1 - std::sqrt(dot(apart, apart) / dot(common, common));
  return times(cross(common, minus(a.linear, b.linear)), share * seconds / 2);
}

/// J M⁻¹ Jᵀ for a constraint's first row, or 0 if that is only rounding.
template <class T, class Constraint>
double diagonal_of(const Constraint& constraint, const Problem& problem) {
  const std::array<Motion, 2> row = wrenches_of(constraint, problem.bodies.data(), {1, 0, 0});
  const std::array ends{constraint.a, constraint.b};
  double sum = 0;
  double most = 0;
  for (int side = 0; side < 2; ++side) {
    if (ends[side] == kGround) continue;
    const Body& body = problem.bodies[ends[side]];
    const auto& [linear, angular] = body.inverse_mass;
    Motion response{};
    math::accelerate(response, body.inverse_mass, row[side]);
    sum += dot(row[side], response);
    most += dot(row[side].linear, row[side].linear) * (linear[0] + linear[1] + linear[2]) +
            dot(row[side].angular, row[side].angular) * (angular[0] + angular[1] + angular[2]);
    for (int other = 0; other < 2 && body.articulation >= 0; ++other) {
      if (ends[other] == kGround || problem.bodies[ends[other]].articulation != body.articulation) {
        continue;
      }
      const auto pushed = problem.columns_of(ends[side]);
      const auto moved = problem.columns_of(ends[other]);
      for (std::size_t j = 0; j < pushed.size(); ++j) {
        sum += dot(row[side], pushed[j].response) * dot(row[other], moved[j].jacobian);
        most += std::abs(dot(pushed[j].response, pushed[j].jacobian)) * dot(row[side], row[side]);
      }
    }
  }
  return sum > kernels::kZeroDiagonal<T> * most ? sum : 0;
}

/// How far a step opens a contact by its velocity, and by a correction.
struct GapResponse {
  double opening = 0;
  double push = 0;
};

// A gap may close within the step. A spring k with a damper c removes the share hk/(hk + c) of its
// overlap. A correction leaves a slight overlap, and a sliding contact sinks into one, since many
// engines find no new points between faces that rounding has parted.
template <class T>
GapResponse response_to_gap(const StepContact<T>& given, double slop, bool slides, double h) {
  const double gap = given.gap;
  const double firmness = h * given.stiffness + given.damping;
  const double erp = given.stiffness > 0 ? h * given.stiffness / firmness : given.erp;
  const bool pushes = !given.baumgarte && given.stiffness == 0;
  const double excess = -gap - slop / 2;
  const double push = pushes && gap < -slop ? erp * excess : std::min(excess, 0.0);
  if (firmness > 0 || given.baumgarte ? gap > 0 : gap > slop) return {-gap, push};
  if (!pushes) return {-erp * gap, push};
  return {excess < 0 && slides ? erp * excess : 0, push};
}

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

/// ‖F(0)‖ for q, as in math::coulomb_need.
double need_of(const Triple& q, double mu) {
  if (q[0] >= 0) return 0;
  const double slip = std::sqrt(q[1] * q[1] + q[2] * q[2]);
  const double approach = -(q[0] + mu * slip);
  return slip <= mu * approach ? std::sqrt(approach * approach + slip * slip)
                               : -q[0] / std::sqrt(1 + mu * mu);
}

}  // namespace

template <class T>
typename Laws<T>::Side Laws<T>::given_side(int body) const {
  if (body == kGround) return {};
  const StepBody<T>& given = input_.bodies[body];
  const Motion before = as<double>(given.velocity);
  return {as<double>(given.centre), before,
          plus(before, times(as<double>(given.acceleration), problem_.seconds))};
}

template <class T>
void Laws<T>::pose_body(Body& body) const {
  const StepBody<T>& given = input_.bodies[body.source];
  const Side side = given_side(body.source);
  body.inverse_mass = {as<double>(given.inverse_mass), as<double>(given.inverse_inertia)};
  body.centre = side.centre;
  body.before = side.before;
  body.free = side.free;
  body.push = {};
  body.size = given.size > 0 ? given.size : size_from_inertia(body.inverse_mass);
  body.node = -1;
}

template <class T>
void Laws<T>::pose_group(int index) const {
  Group& group = problem_.groups[index] = {places_.place_of_group(index)};
  if (group.island < 0) return;
  find_earlier(memory_, index, problem_.seconds, group);
  for (const int body : group.bodies) {
    const double size = body == kGround ? 0 : problem_.bodies[body].size;
    if (size > 0 && (group.size == 0 || size < group.size)) group.size = size;
  }
  const Sides sides{given_side(group.given[0]), given_side(group.given[1])};
  group.key.of_rows ? pose_rows(group, sides) : pose_contacts(group, sides);
}

template <class T>
typename Laws<T>::Manifold Laws<T>::manifold_of(const Group& group, const Sides& sides,
                                                double slop) const {
  const Triple& centre = sides[group.bodies[0] == kGround ? 1 : 0].centre;
  const auto relative = [&](const Motion& first, const Motion& second) {
    return minus(seen_from(centre, first, sides[0].centre),
                 seen_from(centre, second, sides[1].centre));
  };
  // A kinematic body is the ground with another target, so islands need not share it.
  const auto driving = [&](int side) {
    return group.bodies[side] == kGround ? sides[side].free : Motion{};
  };
  Manifold manifold{.centre = centre,
                    .before = relative(sides[0].before, sides[1].before),
                    .free = relative(sides[0].free, sides[1].free),
                    .is_driven = driving(0) != Motion{} || driving(1) != Motion{}};
  if (manifold.is_driven) manifold.driven = relative(driving(0), driving(1));
  if (problem_.is_rigid()) return manifold;
  manifold.curvature = curvature_term(sides[0].before, sides[1].before, problem_.seconds);
  manifold.slop = slop;
  return manifold;
}

template <class T>
void Laws<T>::pose_contacts(Group& group, const Sides& sides) const {
  const std::span<ContactConstraint> contacts = part(problem_.contacts, group.constraints);
  int place = group.constraints.first;
  for (ContactConstraint& contact : contacts) contact.source = places_.source_of_contact(place++);
  const Triple first_point = as<double>(input_.contacts[contacts[0].source].point);
  if (group.size == 0) {
    const double reach = norm(minus(first_point, sides[group.bodies[0] == kGround ? 1 : 0].centre));
    group.size = reach > 0 ? 2 * reach : 1;
  }
  const double slop = kSlop * group.size + kRoundingsInSlop * std::numeric_limits<T>::epsilon() *
                                               largest_magnitude(first_point);
  for (ContactConstraint& contact : contacts) {
    const StepContact<T>& given = input_.contacts[contact.source];
    contact.a = group.bodies[given.a == group.given[0] ? 0 : 1];
    contact.b = group.bodies[given.a == group.given[0] ? 1 : 0];
    contact.point = as<double>(given.point);
    contact.normal = as<double>(given.normal);
    contact.tangents = {as<double>(given.tangents[0]), as<double>(given.tangents[1])};
    if (given.tangents == decltype(given.tangents){}) {
      const auto [normal, first, second] = math::frame_of<double>(contact, {}).axes;
      contact.normal = normal;
      contact.tangents = {first, second};
    } else {
      contact.normal = math::direction(contact.normal);
    }
    contact.mu = given.mu;
    contact.bias = 0;
    contact.remembered = contact.creep = {};
    // Until the recall is over, this says whether the point can bear a load.
    contact.impulse[0] = given.gap <= slop ? 1 : 0;
    if (group.earlier >= 0 || given.warm_start[0] <= 0) continue;
    contact.remembered =
        times(as<double>(given.warm_start), problem_.seconds * problem_.settings.warm_start);
    group.age = kColdSteps;
  }
  if (group.earlier >= 0) recall(memory_, group, problem_);

  const Manifold manifold = manifold_of(group, sides, slop);
  Demand demand;
  double load = 0;
  double least_diagonal = HUGE_VAL;
  for (ContactConstraint& contact : contacts) {
    demand.merge(pose_contact(contact, group, sides, manifold));
    load += contact.remembered[0];
    if (contact.diagonal > 0) least_diagonal = math::smaller(contact.diagonal, least_diagonal);
  }
  group.demand = demand;
  group.load = load / group.constraints.count;
  group.mass = 1 / least_diagonal;
}

// An implicit step of a spring k and a damper c has the compliance 1/(h (hk + c)).
template <class T>
Demand Laws<T>::pose_contact(ContactConstraint& contact, const Group& group, const Sides& sides,
                             const Manifold& manifold) const {
  const StepContact<T>& given = input_.contacts[contact.source];
  const double h = problem_.seconds;
  const double slop = manifold.slop;
  const double sign = side_of(group, contact);
  const Triple arm = minus(contact.point, manifold.centre);
  const auto rate_at_point = [&](const Motion& relative) {
    return times(in_own_axes(contact, velocity_at(relative, arm)), sign);
  };
  const Triple before = rate_at_point(manifold.before);
  const Triple free = rate_at_point(manifold.free);
  const double gap = given.gap;
  const double firmness = h * given.stiffness + given.damping;
  contact.compliance = firmness > 0 ? rate_ / firmness : 0;
  contact.tangent_compliance = given.tangent_compliance * rate_;

  Triple target = as<double>(given.target);
  const double slip = std::abs(before[1] - target[1]) + std::abs(before[2] - target[2]);
  const auto [opening, push] = response_to_gap(given, slop, /*slides=*/slip * h > slop, h);
  contact.push = push * rate_;
  const double normal = opening * rate_;
  const double bounce = given.restitution > 0
                            ? bounce_speed(before[0], free[0], gap, given.restitution, problem_)
                            : 0;
  target[0] += bounce > 0 ? std::max(normal, bounce) : normal;
  if (problem_.is_rigid()) {
    contact.give = 0;
    const Triple back = in_own_axes(contact, times(contact.creep, -kCreepRecovery * rate_));
    target = plus(target, {0, back[1], back[2]});
  } else {
    contact.give = bounce > 0 ? 1 / kBounceStiffening : 1;
    target = plus(target, times(in_own_axes(contact, manifold.curvature), sign));
  }
  const Triple driven = manifold.is_driven ? rate_at_point(manifold.driven) : Triple{};
  contact.target = minus(target, driven);
  contact.driven = driven[0];

  contact.diagonal = diagonal_of<T>(contact, problem_);
  const bool parts = !problem_.is_rigid() && before[0] * h > kLeastParting * group.size;
  contact.remembered = contact.diagonal == 0
                           ? Triple{}
                           : admissible(contact, problem_,
                                        times(contact.remembered, parts ? kDoubtfulWarmStart : 1));
  contact.impulse = contact.remembered;
  const std::array arms{minus(contact.point, sides[0].centre),
                        minus(contact.point, sides[1].centre)};
  contact.rounding =
      math::kRoundingOfTerms<T> * math::size_of_terms<double>(contact, {.axes = {}, .arms = arms},
                                                              {sides[0].free, sides[1].free});
  if (contact.diagonal == 0) return {};

  const bool loaded = contact.remembered[0] > 0;
  const double need = need_of(minus(free, target), contact.mu);
  const double impact = larger(target[0] - before[0], loaded || group.earlier >= 0 ? 0 : need);
  return {.need = need,
          .impact = impact,
          .unrest = loaded ? larger(std::abs(target[0] - before[0]), slip) : impact,
          .load = contact.remembered[0] * contact.diagonal,
          .drive = firmness > 0 ? 0 : contact.target[0],
          .depth = contact.push > 0 ? -gap : 0,
          .push = contact.push};
}

template <class T>
void Laws<T>::pose_rows(Group& group, const Sides& sides) const {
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
  if (group.earlier >= 0) recall(memory_, group, problem_);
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
  row.diagonal = diagonal_of<T>(row, problem_);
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
