#include "solver/sub_problem.hpp"

#include <algorithm>

namespace stiction::solver {

void SubProblem::clear() {
  for (const int member : members) bodies_[member] = kGround;
  members.clear();
  origins_.clear();
  arrays.resize({});
}

int SubProblem::add_body(const BodyTable& table, int member, const Twist<Real>& velocity) {
  if (!table.moves(member)) return kGround;
  if (member >= std::ssize(bodies_)) bodies_.resize(table.size(), kGround);
  if (bodies_[member] == kGround) {
    members.push_back(member);
    arrays.bodies.push_back(table.state(member));
    arrays.bodies.back().velocity = velocity;
    bodies_[member] = static_cast<int>(members.size()) - 1;
  }
  return bodies_[member];
}

void SubProblem::add_rows(const BodyTable& table, const IslandLayout& layout, Arrays& step,
                          const Edge& edge) {
  const auto body = [&](int member) {
    const int place = layout.place(member);
    return place == kGround ? kGround : add_body(table, member, step.velocities[place]);
  };
  const ConstraintSlice slice = step.slice(layout, edge);
  for (std::size_t k = 0; k < slice.rows.size(); ++k) {
    BoundedRow<Real> row = slice.rows[k];
    Real& impulse = slice.row_impulses[k];
    origins_.push_back({&slice.rows[k], &impulse});
    row.a = body(edge.a);
    row.b = body(edge.b);
    row.target -= row.compliance * impulse;
    row.lower -= impulse;
    row.upper -= impulse;
    arrays.rows.push_back(row);
  }
}

void SubProblem::return_rows(const IslandLayout& layout, Arrays& step) const {
  for (std::size_t k = 0; k < origins_.size(); ++k) {
    const auto [row, impulse] = origins_[k];
    *impulse = std::clamp(*impulse + arrays.impulses[k], row->lower, row->upper);
  }
  for (std::size_t body = 0; body < members.size(); ++body) {
    step.velocities[layout.place(members[body])] = arrays.velocities[body];
  }
}

}  // namespace stiction::solver
