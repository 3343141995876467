#include "solver/excerpt.hpp"

#include <algorithm>

namespace stiction::solver {

void Excerpt::clear() {
  for (const int member : members) bodies_[member] = kGround;
  members.clear();
  origins_.clear();
  arrays.resize({});
}

int Excerpt::admit(const Roster& roster, int member, const Twist<Real>& velocity) {
  if (!roster.moves(member)) return kGround;
  if (member >= std::ssize(bodies_)) bodies_.resize(roster.size(), kGround);
  if (bodies_[member] == kGround) {
    members.push_back(member);
    arrays.bodies.push_back(roster.state(member));
    arrays.bodies.back().velocity = velocity;
    bodies_[member] = static_cast<int>(members.size()) - 1;
  }
  return bodies_[member];
}

void Excerpt::add_rows(const Roster& roster, const Layout& layout, Arrays& step, const Edge& edge) {
  const auto body = [&](int member) {
    const int place = layout.place(member);
    return place == kGround ? kGround : admit(roster, member, step.velocities[place]);
  };
  const Seat seat = step.seat(layout, edge);
  for (std::size_t k = 0; k < seat.rows.size(); ++k) {
    BoundedRow<Real> row = seat.rows[k];
    Real& impulse = seat.row_impulses[k];
    origins_.push_back({&seat.rows[k], &impulse});
    row.a = body(edge.a);
    row.b = body(edge.b);
    row.target -= row.compliance * impulse;
    row.lower -= impulse;
    row.upper -= impulse;
    arrays.rows.push_back(row);
  }
}

void Excerpt::return_rows(const Layout& layout, Arrays& step) const {
  for (std::size_t k = 0; k < origins_.size(); ++k) {
    const auto [row, impulse] = origins_[k];
    *impulse = std::clamp(*impulse + arrays.impulses[k], row->lower, row->upper);
  }
  for (std::size_t body = 0; body < members.size(); ++body) {
    step.velocities[layout.place(members[body])] = arrays.velocities[body];
  }
}

}  // namespace stiction::solver
