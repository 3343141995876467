#include "step/primal_solver.hpp"

#include <algorithm>
#include <utility>

#include "step/constants.hpp"
#include "step/constraint.hpp"
#include "step/energy.hpp"
#include "step/measure.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::step {
namespace {

// A line search has so many trials, each at most this many times as long as the last.
constexpr int kMostTrials = 6;
constexpr double kLongestLeap = 4;
// The factors are renewed if this many iterations have not gained that factor.
constexpr int kIterationsPerReview = 4;
constexpr double kLeastGain = 0.1;
constexpr int kMostIterations = 60;
// Unfinished velocities are used after so many iterations, for contacts and for joints.
constexpr int kFewestTrustedIterations = 6;
constexpr int kFewestTrustedWithJoints = 2;
// Unfinished velocities that have changed by this many times the need were thrown by a stale load.
constexpr double kMostPrimalChange = 4;
// A bound this many times the impulse that the whole island needs is seldom reached.
constexpr double kSeldomReached = 1e6;

template <class Constraint>
Triple stiffness_of(const Constraint& constraint, double softness) {
  if (constraint.diagonal == 0) return {};
  const Triple compliance = compliance_of(constraint);
  const double across = 1 / (compliance[1] + constraint.give + softness);
  if (compliance[0] == compliance[1]) return {across, across, across};
  return {1 / (compliance[0] + constraint.give + softness), across, across};
}

/// Whether it stays in one state, as far as the impulses of this island go.
bool is_bilateral(const ContactConstraint& /*contact*/, const Island& /*island*/) { return false; }
bool is_bilateral(const RowConstraint& row, const Island& island) {
  return std::min(-row.lower, row.upper) * row.leverage >
         kSeldomReached * island.mass * island.demand.need;
}

/// Π, with the disc of friction that the present impulse has.
Triple projected(const ContactConstraint& contact, const Triple& trial) {
  const double square = trial[1] * trial[1] + trial[2] * trial[2];
  const double radius = contact.mu * contact.impulse[0];
  const double shrink = square > radius * radius ? radius / std::sqrt(square) : 1;
  return {math::larger(trial[0], 0.0), shrink * trial[1], shrink * trial[2]};
}

Triple projected(const RowConstraint& row, const Triple& trial) {
  return {std::clamp(trial[0], row.lower, row.upper), 0, 0};
}

/// Calls `visit(axis, weight)` for the terms of G, in the constraint's own axes. Factors that are
/// to be kept take a constraint at its limit for stiff, since it is likely to be so again.
template <class Visit>
void for_each_stiff_axis(const ContactConstraint& contact, const Triple& trial,
                         const Triple& stiffness, bool is_kept, const Visit& visit) {
  const double load = std::max(contact.impulse[0], is_kept ? contact.remembered[0] : 0);
  if (load <= 0) return;
  visit({1, 0, 0}, stiffness[0]);
  if (contact.mu == 0) return;
  const double slip = std::sqrt(trial[1] * trial[1] + trial[2] * trial[2]);
  const double share = slip > contact.mu * load ? contact.mu * load / slip : 1;
  // A contact that slides is free along its slip.
  const bool slides = share < 1 && !is_kept;
  visit(slides ? Triple{0, -trial[2] / slip, trial[1] / slip} : Triple{0, 0, 1},
        share * stiffness[1]);
  if (!slides) visit({0, 1, 0}, share * stiffness[1]);
}

template <class Visit>
void for_each_stiff_axis(const RowConstraint& row, const Triple& trial, const Triple& stiffness,
                         bool is_kept, const Visit& visit) {
  const auto is_free = [&](double x) { return row.lower < x && x < row.upper; };
  if (is_free(trial[0]) || (is_kept && is_free(row.remembered[0]))) visit({1, 0, 0}, stiffness[0]);
}

}  // namespace

bool PrimalSolver::suits(Problem& problem, const Island& island) {
  const auto is_scaled = [](const RowConstraint& row) { return row.scaled_by >= 0; };
  return island.demand.need > 0 && island.span.articulations.count == 0 &&
         std::ranges::none_of(part(problem.rows, island.span.rows), is_scaled);
}

inline Triple PrimalSolver::Term::trial(double step) const {
  return each_times(stiffness, minus(times(multiplier, softness), plus(u, times(rate, step))));
}

template <class Visit>
void PrimalSolver::for_each_term(const Visit& visit) {
  Term* term = terms_.data();
  problem_->for_each_constraint(*island_, [&](auto& constraint) { visit(constraint, *term++); });
}

void PrimalSolver::take_velocities() {
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    bodies_[node].velocity = plus(bodies_[node].free, nodes_[node].root.motion_of(nodes_[node].y));
  }
}

// It starts from the last velocities, or from none if they are all slow.
STICTION_FLATTEN void PrimalSolver::start(Problem& problem, Island& island, int threads) {
  problem_ = &problem;
  island_ = &island;
  bodies_ = part(problem.bodies, island.span.bodies);
  threads_ = threads;
  has_bilateral_part_ = false;
  const bool stands = std::ranges::all_of(bodies_, [this](const Body& body) {
    return body.speed_of(body.before) <= kCalm * island_->demand.need;
  });
  nodes_.resize(bodies_.size());
  terms_.resize(island_->constraints());
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    const Body& body = bodies_[index];
    Node& node = nodes_[index];
    node.root = MassRoot(body.inverse_mass);
    node.y = node.root.scaled_motion(minus(stands ? Motion{} : body.before, body.free));
  }
  take_velocities();
  for_each_term([this](const auto& constraint, Term& term) {
    const Triple rate = rate_of(constraint, problem_->bodies.data(), &Body::velocity);
    const Triple aim = plus(target_of(constraint), times(constraint.remembered, constraint.give));
    term = {minus(rate, aim),
            {},
            stiffness_of(constraint, 0),
            constraint.impulse,
            0,
            constraint.impulse,
            is_bilateral(constraint, *island_)};
  });
}

// ∇φ = y - LᵀJᵀx
STICTION_FLATTEN double PrimalSolver::find_gradient() {
  for (Body& body : bodies_) body.wrench = {};
  for_each_term([this](auto& constraint, const Term& term) {
    constraint.impulse = admissible(constraint, *problem_, term.trial());
    add_wrenches(constraint, problem_->bodies.data(), constraint.impulse);
  });
  double imbalance = 0;
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    node.gradient = node.y;
    add_multiple(node.gradient, nodes_[index].root.scaled_wrench(bodies_[index].wrench), -1);
    const double speed = bodies_[index].speed_of(nodes_[index].root.motion_of(node.gradient));
    imbalance = std::isnan(speed) ? HUGE_VAL : std::max(imbalance, speed);
  }
  return imbalance;
}

double PrimalSolver::find_violation() {
  double violation = 0;
  for_each_term([&](const auto& constraint, const Term& term) {
    const double change = math::largest_magnitude(minus(constraint.impulse, term.multiplier));
    violation = math::larger(term.softness * change, violation);
  });
  return violation;
}

void PrimalSolver::harden() {
  for_each_term([](const auto& constraint, Term& term) {
    term.multiplier = constraint.impulse;
    term.softness *= kHardening;
    term.stiffness = stiffness_of(constraint, term.softness);
  });
}

double PrimalSolver::analyse() {
  if (factors_.use_count() != 1) factors_ = std::make_shared<KeptFactors>();
  matrix_.find_pattern(*problem_, *island_, /*with_contacts=*/true);
  const double cost = factors_->analyse(matrix_) + kAssemblyCost * island_->weight();
  island_->history.factor_cost = cost / island_->weight();
  island_->work += kAnalysisCost * island_->weight();
  return cost;
}

STICTION_FLATTEN void PrimalSolver::assemble(const Group& group, bool bilateral, bool is_kept) {
  const World& span = island_->span;
  const std::array nodes = nodes_of(group, *island_);
  const bool has_second = nodes[1] >= 0;
  BodyMatrix::Terms sums;
  const auto add_each = [&](const auto& constraints, int first_term) {
    const Term* term = &terms_[first_term];
    for (const auto& constraint : part(constraints, group.constraints)) {
      const int own = constraint.a == span.bodies.first + nodes[0] ? 0 : 1;
      const auto add = [&](const Triple& axis, double weight) {
        const auto wrenches = wrenches_of(constraint, problem_->bodies.data(), axis);
        sums.add({nodes_[nodes[0]].root.scaled_wrench(wrenches[own]),
                  has_second ? nodes_[nodes[1]].root.scaled_wrench(wrenches[1 - own]) : Scaled{}},
                 weight, has_second);
      };
      if (bilateral && term->is_bilateral) add({1, 0, 0}, term->stiffness[0]);
      if (!bilateral && !term->is_bilateral) {
        for_each_stiff_axis(constraint, term->trial(), term->stiffness, is_kept, add);
      }
      ++term;
    }
  };
  if (group.key.of_rows) {
    add_each(problem_->rows, span.contacts.count + group.constraints.first - span.rows.first);
  } else {
    add_each(problem_->contacts, group.constraints.first - span.contacts.first);
  }
  matrix_.add(nodes, sums);
}

bool PrimalSolver::factorise(bool is_kept) {
  // Bilateral rows add the same terms in every iteration of a solve.
  if (has_bilateral_part_) {
    matrix_.restore();
  } else {
    matrix_.set_to_identity();
    problem_->for_each_group(*island_, [&](const Group& group) {
      if (group.key.of_rows) assemble(group, /*bilateral=*/true, is_kept);
    });
    has_bilateral_part_ = island_->span.rows.count > 0;
    if (has_bilateral_part_) matrix_.save();
  }
  problem_->for_each_group(
      *island_, [&](const Group& group) { assemble(group, /*bilateral=*/false, is_kept); });
  island_->work += island_->history.factor_cost * island_->weight();
  ++island_->factorisations;
  for (int node = 0; node < std::ssize(bodies_); ++node) bodies_[node].node = node;
  island_->history.factors.reset();
  if (!factors_->factor(matrix_, threads_)) return false;
  if (is_kept) island_->history.factors = std::move(factors_);
  return true;
}

// Polak and Ribière's rule, which starts afresh by itself where the states have changed.
double PrimalSolver::find_direction(KeptFactors& factors, bool afresh) {
  work_.assign(nodes_.size(), {});
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    add_multiple(work_[bodies_[index].node], nodes_[index].gradient, 1);
  }
  factors.solve(work_, threads_);
  double now = 0;
  double mixed = 0;
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    mixed += afresh ? 0 : product(node.gradient, node.descent);
    node.descent = work_[bodies_[index].node];
    now += product(node.gradient, node.descent);
  }
  const double momentum = afresh ? 0 : std::max((now - mixed) / last_product_, 0.0);
  last_product_ = now;
  double slope = 0;
  for (Node& node : nodes_) {
    const Scaled last = std::exchange(node.direction, {});
    add_multiple(node.direction, node.descent, -1);
    if (momentum > 0) add_multiple(node.direction, last, momentum);
    slope += product(node.gradient, node.direction);
  }
  return slope;
}

// φ' rises along the line, so false position finds its root.
STICTION_FLATTEN double PrimalSolver::search_line(double slope) {
  double inertia = 0;
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    bodies_[index].velocity = nodes_[index].root.motion_of(nodes_[index].direction);
    inertia += product(nodes_[index].direction, nodes_[index].direction);
  }
  for_each_term([this](const auto& constraint, Term& term) {
    term.rate = rate_of(constraint, problem_->bodies.data(), &Body::velocity);
  });
  std::array low{0.0, slope};
  std::array high{0.0, 0.0};
  double step = 1;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    double now = slope + step * inertia;
    for_each_term([&](const auto& constraint, const Term& term) {
      now -= dot(minus(projected(constraint, term.trial(step)), constraint.impulse), term.rate);
    });
    (now > 0 ? high : low) = {step, now};
    const std::array other = high[0] > 0 ? high : std::array{0.0, slope};
    const double root = low[0] + (other[0] - low[0]) * low[1] / (low[1] - other[1]);
    step = std::min(std::isfinite(root) && root > 0 ? root : HUGE_VAL, kLongestLeap * step);
    if (std::abs(now) <= -kFlatSlope * slope) break;
  }
  for (Node& node : nodes_) add_multiple(node.y, node.direction, step);
  for (Term& term : terms_) term.u = plus(term.u, times(term.rate, step));
  return step;
}

double PrimalSolver::descend(KeptFactors& factors, bool afresh) {
  island_->work += factors.iteration_cost(island_->weight());
  ++island_->iterations;
  double slope = find_direction(factors, afresh);
  if (!(slope < 0) && !afresh) slope = find_direction(factors, /*afresh=*/true);
  return slope < 0 ? search_line(slope) : 0;
}

bool PrimalSolver::is_roughly_balanced() {
  loads_.assign(nodes_.size(), 0);
  const int first = island_->span.bodies.first;
  problem_->for_each_constraint(*island_, [&](const auto& constraint) {
    for (const int body : {constraint.a, constraint.b}) {
      if (body != kGround) {
        loads_[body - first] += std::abs(constraint.impulse[0]) * leverage_of(constraint);
      }
    }
  });
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    const Body& body = bodies_[node];
    const double speed = body.speed_of(nodes_[node].root.motion_of(nodes_[node].gradient));
    const double borne = loads_[node] * math::largest_magnitude(body.inverse_mass.linear);
    if (!(speed <= kRoughBalance * (borne + island_->demand.need))) return false;
  }
  return true;
}

void PrimalSolver::take_back_unless_better(double error_before) {
  if (island_->error < error_before) {
    island_->method = Method::newton;
    return;
  }
  for_each_term([](Spring& spring, const Term& term) { spring.impulse = term.first; });
  measure(*problem_, *island_);
}

void PrimalSolver::solve_at_rest(Problem& problem, Island& island, double allowance, int threads) {
  start(problem, island, threads);
  IslandHistory& history = island.history;
  const double tolerated = problem.settings.tolerance * island.demand.need;
  const double limit = island.work + allowance;
  const auto can_pay = [&](double cost) { return island.work + cost <= limit; };
  const auto renew_factors = [&] {
    return can_pay((kAnalysisCost + history.factor_cost) * island.weight()) && can_pay(analyse()) &&
           factorise(/*is_kept=*/true);
  };
  double imbalance = find_gradient();
  double reviewed = imbalance;
  for (int done = 0; done < kMostIterations && imbalance > kBalance * tolerated; ++done) {
    const bool reviews = done > 0 && done % kIterationsPerReview == 0;
    const bool is_slow = reviews && imbalance > kLeastGain * std::exchange(reviewed, imbalance);
    if (is_slow && imbalance <= kStandstill * tolerated) break;
    const bool is_fresh = (!history.factors || is_slow) && renew_factors();
    if (!history.factors) break;
    if (done > 0 && !can_pay(history.factors->iteration_cost(island.weight()))) break;
    if (descend(*history.factors, is_fresh || done == 0) == 0) break;
    imbalance = find_gradient();
  }

  const double before = island.error;
  measure_from_wrenches(problem, island);
  island.is_done = problem.is_solved(island) ||
                   (history.factors && !island.is_jointed() && is_roughly_balanced());
  take_back_unless_better(island.is_done ? HUGE_VAL : before);
  // These velocities are far nearer to the answer than those that the impulses give.
  if (!island.is_done) return;
  take_velocities();
  if (!problem.is_solved(island)) guard_velocities(problem, island);
}

void PrimalSolver::solve_in_motion(Problem& problem, Island& island, const Spending& spending,
                                   int threads) {
  const double spent_before = island.work;
  start(problem, island, threads);
  const double factor_cost = analyse();
  const double cost = factor_cost + factors_->iteration_cost(island.weight());
  for_each_term([&](const auto& constraint, Term& term) {
    if (constraint.diagonal == 0 || term.is_bilateral) return;
    const double mass =
        std::max(1 / constraint.diagonal, std::abs(constraint.impulse[0]) / island.demand.need);
    term.softness = kFirstSoftness / mass;
    term.stiffness = stiffness_of(constraint, term.softness);
  });
  double imbalance = find_gradient();
  double violation = HUGE_VAL;
  int done = 0;
  for (; done < kMostIterations; ++done) {
    const double error = 2 * (imbalance + violation) / island.divisor;
    const double allowance =
        error > kGlaringError || island.is_cold ? spending.at_most : spending.freely;
    if (error <= problem.settings.tolerance || island.work + cost > spent_before + allowance) break;
    if (done > 0 && imbalance <= violation) {
      harden();
      find_gradient();
    }
    if (!factorise(/*is_kept=*/false)) break;
    const double step = descend(*factors_, /*afresh=*/true);
    imbalance = find_gradient();
    violation = find_violation();
    if (step == 0) break;
  }
  const double before = island.error;
  measure_from_wrenches(problem, island);
  double square = 0;
  for (const Node& node : nodes_) square += product(node.y, node.y);
  const double most = kMostPrimalChange * (island.demand.need + island.pull);
  // Sweeps would let such an island sag or tear, and these velocities do not.
  island.has_primal_velocities =
      square <= island.mass * most * most && island.is_hard && island.error > kGlaringError &&
      std::isfinite(island.error) &&
      done >= (island.is_jointed() ? kFewestTrustedWithJoints : kFewestTrustedIterations);
  take_back_unless_better(island.has_primal_velocities ? HUGE_VAL : before);
  if (!island.has_primal_velocities) return;
  take_velocities();
  guard_velocities(problem, island);
}

}  // namespace stiction::step
