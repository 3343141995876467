#include "derivative/active_set.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stiction::derivative {

/// The solution at which the laws are linearised.
struct ActiveSet::Point {
  const methods::System& system;
  std::span<const double> x;
  Margins margins{};
  Values u{};

  /// As in the error measure.
  [[nodiscard]] double rho(int row) const {
    const linear::SparseColumns& w = system.w;
    for (int k = w.starts[row]; k < w.starts[row + 1]; ++k) {
      if (w.rows[k] == row && w.values[k] > 0) return w.values[k];
    }
    return 1;
  }
};

ActiveSet::ActiveSet(const methods::System& system, std::span<const double> x,
                     std::span<const Margins> margins)
    : conditions_(system.rows()), contacts_(system.contacts()) {
  Point at{system, x};
  system.velocities(x, at.u);
  for (int index = 0; index < system.constraints(); ++index) {
    at.margins = margins[index];
    index < contacts_ ? add_contact(at, index) : add_bounded_row(at, system.first_row_of(index));
  }
  chain_pins();
}

// Its impulse is an unknown, and its velocity stays 0.
void ActiveSet::add_free_row(int row, double unit) {
  conditions_[row] = {size(), unit};
  unknowns_.push_back({.motion = {{row, unit}}});
}

// A contact touches if ρ r_n ≥ u_n, and sticks if also ‖u_t - ρ r_t‖ ≤ μ ρ r_n.
//
// Otherwise r_t = -μ r_n s, where s = u_t/‖u_t‖. With p at a right angle to s,
//
//     dr_t = -(μ dr_n + r_n dμ) s + b p,  and  μ r_n p·du_t + ‖u_t‖ b = 0.
//
// The unknowns are dr_n and b. The condition of b is divided by ‖u_t‖ + μ ρ r_n, so that it stays
// finite from the slowest slip to the fastest.
void ActiveSet::add_contact(const Point& at, int contact) {
  const int n = 3 * contact;
  const double rho = at.rho(n);
  const double pressure = rho * at.x[n] - at.u[n];
  if (pressure < -at.margins.tie) {
    if (pressure >= -at.margins.doubt) ++kinks_;
    return;
  }

  const double mu = at.system.mu[contact];
  const double load = std::max(at.x[n], 0.0);
  const double grip = mu * rho * load;
  const std::array pull{at.u[n + 1] - rho * at.x[n + 1], at.u[n + 2] - rho * at.x[n + 2]};
  const double demand = std::hypot(pull[0], pull[1]);
  if (pressure <= at.margins.doubt || (mu > 0 && std::abs(demand - grip) <= at.margins.doubt)) {
    ++kinks_;
  }

  const double unit = 1 / std::sqrt(rho);
  add_free_row(n, unit);
  if (demand <= grip + at.margins.tie) {
    if (mu == 0) return;
    add_free_row(n + 1, unit);
    add_free_row(n + 2, unit);
    return;
  }

  const std::array s{pull[0] / demand, pull[1] / demand};
  slides_.push_back({contact, {-load * s[0], -load * s[1]}});
  for (int k = 0; k < 2; ++k) unknowns_.back().motion.push_back({n + 1 + k, -mu * s[k] * unit});
  if (grip == 0) return;

  const std::array p{-s[1] * unit, s[0] * unit};
  const double share = grip / demand;
  for (int k = 0; k < 2; ++k) conditions_[n + 1 + k] = {size(), share * p[k]};
  unknowns_.push_back({.motion = {{n + 1, p[0]}, {n + 2, p[1]}}, .diagonal = 1 - share});
}

// A row is free if ρ lower ≤ ρ z - w ≤ ρ upper. Otherwise z is a bound, or a bound times |z_j|.
void ActiveSet::add_bounded_row(const Point& at, int row) {
  const methods::Bounds& given = at.system.bounds_of(row);
  const auto [lower, upper] = given.at(at.x.data());
  const double rho = at.rho(row);
  const double above_lower = rho * (at.x[row] - lower) - at.u[row];
  const double below_upper = rho * (upper - at.x[row]) + at.u[row];
  const double room = std::min(above_lower, below_upper);
  if (rho * (upper - lower) > at.margins.tie) {
    if (std::abs(room) <= at.margins.doubt) ++kinks_;
    if (room >= -at.margins.tie) return add_free_row(row, 1 / std::sqrt(rho));
  }

  Pin& pin = pins_.emplace_back(Pin{.row = row, .upper = below_upper < above_lower});
  const int leader = given.scaled_by;
  if (leader < 0) return;
  const methods::Bounds& range = at.system.bounds_of(leader);
  const double size = at.rho(leader) * std::abs(at.x[leader]);
  const bool negative = size <= at.margins.tie ? range.upper <= 0 : at.x[leader] < 0;
  const bool may_cross_zero = range.lower < 0 && range.upper > 0 && range.scaled_by < 0;
  if (may_cross_zero && size <= at.margins.doubt) ++kinks_;
  pin.by_bound = std::abs(at.x[leader]);
  pin.by_leader = {leader, (pin.upper ? given.upper : given.lower) * (negative ? -1 : 1)};
}

// A pinned row moves with the free row, if any, at the end of its chain of leaders. Rows that scale
// each other in a ring hold each other at 0, and are dropped.
void ActiveSet::chain_pins() {
  std::vector<const Pin*> pin_at(conditions_.size());
  std::vector<int> followers(conditions_.size());
  for (const Pin& pin : pins_) {
    pin_at[pin.row] = &pin;
    if (pin.by_leader.index >= 0) ++followers[pin.by_leader.index];
  }
  std::vector<Pin> ordered;
  for (const Pin& start : pins_) {
    for (int row = start.row; row >= 0 && pin_at[row] != nullptr && followers[row] == 0;) {
      ordered.push_back(*std::exchange(pin_at[row], nullptr));
      row = ordered.back().by_leader.index;
      if (row >= 0) --followers[row];
    }
  }
  pins_ = std::move(ordered);

  std::vector<Term> moves_with = conditions_;  // A free row has the same entry in B as in C.
  for (std::size_t left = pins_.size(); left > 0; --left) {
    const Pin& pin = pins_[left - 1];
    const auto [leader, slope] = pin.by_leader;
    if (leader < 0 || moves_with[leader].index < 0) continue;
    const Term term{moves_with[leader].index, slope * moves_with[leader].weight};
    moves_with[pin.row] = term;
    unknowns_[term.index].motion.push_back({pin.row, term.weight});
  }
}

linear::SparseColumns ActiveSet::reduce(const linear::SparseColumns& w) const {
  linear::SparseColumns a;
  linear::ColumnBuilder builder(a, size());
  for (const Unknown& unknown : unknowns_) {
    builder.add(a.size(), unknown.diagonal);
    for (const auto& [column, weight] : unknown.motion) {
      for (int k = w.starts[column]; k < w.starts[column + 1]; ++k) {
        const Term& condition = conditions_[w.rows[k]];
        if (condition.index < 0) continue;
        builder.add(condition.index, condition.weight * w.values[k] * weight);
      }
    }
    builder.end_column();
  }
  return a;
}

Values ActiveSet::gather(std::span<const double> g) const {
  Values sums(size());
  for (int k = 0; k < size(); ++k) {
    for (const auto& [row, weight] : unknowns_[k].motion) sums[k] += weight * g[row];
  }
  return sums;
}

double ActiveSet::gathered_size(std::span<const double> g) const {
  Values sums(size());
  for (int k = 0; k < size(); ++k) {
    for (const auto& [row, weight] : unknowns_[k].motion) sums[k] += std::abs(weight * g[row]);
  }
  return methods::norm(sums);
}

Values ActiveSet::scatter(std::span<const double> lambda) const {
  Values rows(conditions_.size());
  std::transform(conditions_.begin(), conditions_.end(), rows.begin(), [&](const Term& condition) {
    return condition.index < 0 ? 0 : -condition.weight * lambda[condition.index];
  });
  return rows;
}

ActiveSet::LawGradients ActiveSet::law_gradients(Values h) const {
  LawGradients laws{Values(contacts_), Values(h.size()), Values(h.size())};
  for (const auto& [contact, by_mu] : slides_) {
    laws.mu[contact] = by_mu[0] * h[3 * contact + 1] + by_mu[1] * h[3 * contact + 2];
  }
  for (const Pin& pin : pins_) {
    (pin.upper ? laws.upper : laws.lower)[pin.row] = pin.by_bound * h[pin.row];
    if (pin.by_leader.index >= 0) h[pin.by_leader.index] += pin.by_leader.weight * h[pin.row];
  }
  return laws;
}

}  // namespace stiction::derivative
