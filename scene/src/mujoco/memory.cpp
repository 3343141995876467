#include "mujoco/memory.hpp"

#include <algorithm>
#include <cmath>

#include "joint_space/constants.hpp"
#include "mujoco/constants.hpp"
#include "mujoco/lookahead.hpp"

namespace stiction::mujoco {
namespace {

/// `radius` turns an angle into a length.
double length_of(const Twist<double>& twist, double radius) {
  return norm(twist.linear) + radius * norm(twist.angular);
}

/// How far a pair has moved since `old`, beyond what was expected.
Twist<double> drift_since(const Memory::Pair& old, const Memory::Pair& now, double radius) {
  std::array<double, 4> back{};
  std::array<double, 4> turn{};
  Twist<double> moved{.linear = math::minus(now.position, old.position)};
  mju_negQuat(back.data(), old.orientation.data());
  mju_mulQuat(turn.data(), now.orientation.data(), back.data());
  mju_quat2Vel(moved.angular.data(), turn.data(), 1);
  const Twist<double> drift = difference_of(moved, old.expected);
  // Geoms that roll or slide follow each other's curves. A wheel sees what rides on it go round,
  // and to straighten that path would lift the rider off. So such a bend does not count.
  const double bend = (old.turn_of_other + norm(moved.angular)) * length_of(moved, radius);
  if (bend == 0) return drift;
  return math::times(drift, std::clamp(length_of(drift, radius) / bend - 1, 0.0, 1.0));
}

/// Aims a contact's rows against a drift of its pair, which is in world axes.
void oppose(const mjModel& m, const mjData& d, const Memory::Pair& pair, const Twist<double>& drift,
            const ContactRows& rows, joint_space::Problem& problem) {
  const mjContact& contact = d.contact[rows.contact];
  const Vec arm = math::minus(vec_at(contact.pos, 0), vec_at(d.geom_xpos, pair.geom));
  const Vec shift =
      rotate(contact.frame, math::plus(drift.linear, math::cross(drift.angular, arm)));
  const Vec turn = rotate(contact.frame, drift.angular);
  // MuJoCo's rows give the motion of the second geom on the first.
  const double rate = (pair.geom == contact.geom[1] ? -1 : 1) / m.opt.timestep;
  const bool is_soft = problem.compliance[rows.first] > 0;
  for (int direction = is_soft ? 1 : 0; direction < contact.dim; ++direction) {
    problem.target[rows.row(direction)] += rate * scale_of(contact, direction) *
                                           (direction < 3 ? shift[direction] : turn[direction - 3]);
  }
}

/// Gives a contact the impulses of the nearest old one, which no other may then have.
void inherit(const mjModel& m, const mjData& d, const Memory::Pair& pair, const Vec& point,
             std::span<Memory::Contact> old, const ContactRows& rows, double* impulses) {
  Memory::Contact* nearest = nullptr;
  double least = std::pow(kSameContact * m.geom_rbound[pair.geom], 2);
  for (Memory::Contact& candidate : old) {
    const Vec apart = math::minus(candidate.point, point);
    if (!(math::dot(apart, apart) < least)) continue;
    least = math::dot(apart, apart);
    nearest = &candidate;
  }
  if (nearest == nullptr) return;
  nearest->point[0] = HUGE_VAL;
  if (nearest->normal == 0) return;
  const mjContact& contact = d.contact[rows.contact];
  const double* axes = d.geom_xmat + 9 * pair.geom;
  impulses[rows.first] = nearest->normal;
  if (contact.dim == 1) return;
  const Vec friction = rotate(contact.frame, rotate(axes, nearest->friction));
  impulses[rows.row(1)] = friction[1];
  impulses[rows.row(2)] = friction[2] / scale_of(contact, 2);
  if (contact.dim == 3) return;
  const Vec torque = rotate(contact.frame, rotate(axes, nearest->torque));
  std::copy_n(torque.begin(), contact.dim - 3, impulses + rows.first_angular);
}

/// Returns whether the contact sticks.
bool remember(const mjData& d, const Memory::Pair& pair, const ContactRows& rows,
              const double* impulses, Memory::Contact& kept) {
  const mjContact& contact = d.contact[rows.contact];
  kept.normal = impulses[rows.first];
  if (contact.dim == 1 || kept.normal == 0) return false;
  const double* axes = d.geom_xmat + 9 * pair.geom;
  const Vec friction{0, impulses[rows.row(1)], impulses[rows.row(2)]};
  const Vec unscaled{0, friction[1], friction[2] * scale_of(contact, 2)};
  kept.friction = rotate_back(axes, rotate_back(contact.frame, unscaled));
  if (contact.dim > 3) {
    Vec torque{};
    std::copy_n(impulses + rows.first_angular, contact.dim - 3, torque.begin());
    kept.torque = rotate_back(axes, rotate_back(contact.frame, torque));
  }
  return norm(friction) < kernels::joint::kSliding * contact.friction[0] * kept.normal;
}

/// A weld has three rows of lengths, and then three of angles.
double& row_of(Twist<double>& twist, int row) {
  return row < 3 ? twist.linear[row] : twist.angular[row - 3];
}

/// Whether the correction, and not the velocities, made much of the terms of these rows' rates.
bool is_mostly_corrected(const joint_step::JointStep& step, int first, int rows) {
  const joint_space::Problem& problem = step.solver.problem;
  double own = 0;
  double added = 0;
  for (int at = problem.starts[first]; at < problem.starts[first + rows]; ++at) {
    const int j = problem.columns[at];
    own += std::abs(problem.values[at] * step.velocity[j]);
    added += std::abs(problem.values[at] * (step.motion[j] - step.velocity[j]));
  }
  return added > kSlightCorrection * own;
}

}  // namespace

Twist<double> Drift::update(const Twist<double>& latest, double radius, bool was_held,
                            double lead) {
  const bool repays = is_steady && was_held;
  const Twist<double> missed = difference_of(latest, foreseen);
  is_steady = length_of(difference_of(latest, measured), radius) <=
              std::max(kSteadyDrift * length_of(measured, radius), kSmallJump * radius);
  const Twist<double> trend = math::times(difference_of(latest, measured), has_trend ? lead : 0);
  has_trend = is_steady;
  measured = latest;
  foreseen = is_steady ? math::plus(latest, trend) : Twist<double>{};
  return is_steady && repays ? math::plus(foreseen, missed) : foreseen;
}

void Memory::clear() {
  pairs.clear();
  contacts.clear();
  joint_rows.clear();
  equalities.clear();
}

void Memory::notice_reset(const mjModel& m, const mjData& d) {
  const bool continues = d.time == time && m.opt.timestep == timestep &&
                         std::ranges::equal(qpos, std::span(d.qpos, m.nq));
  if (!continues) {
    clear();
    mocap.clear();
  }
  mocap.update(m, d);
}

void Memory::mark(const mjModel& m, const mjData& d) {
  qpos.assign(d.qpos, d.qpos + m.nq);
  time = d.time;
  timestep = m.opt.timestep;
}

void Recall::list_pairs(const mjModel& m, const mjData& d, const RowMap& rows) {
  for (const ContactRows& own : rows.contacts()) {
    const mjContact& contact = d.contact[own.contact];
    const int geom = smaller_geom(m, contact);
    const int other = contact.geom[0] + contact.geom[1] - geom;
    const Vec centre = vec_at(d.geom_xpos, geom);
    if (next_.pairs.empty() || next_.pairs.back().key() != std::pair(geom, other)) {
      Memory::Pair& pair = next_.pairs.emplace_back(
          Memory::Pair{geom, other, static_cast<int>(next_.contacts.size())});
      pair.position =
          rotate_back(d.geom_xmat + 9 * other, math::minus(centre, vec_at(d.geom_xpos, other)));
      std::array<double, 4> back{};
      mju_negQuat(back.data(), d.geom_xquat + 4 * other);
      mju_mulQuat(pair.orientation.data(), back.data(), d.geom_xquat + 4 * geom);
    }
    ++next_.pairs.back().contacts;
    next_.contacts.push_back(
        {rotate_back(d.geom_xmat + 9 * geom, math::minus(vec_at(contact.pos, 0), centre))});
  }
}

void Recall::recall_joint_rows(const mjData& d, const RowMap& rows, const Memory& memory,
                               joint_step::JointStep& step) {
  auto old = memory.joint_rows.begin();
  for (int index = 0; index < rows.joint_rows(); ++index) {
    const Memory::JointRow& own =
        next_.joint_rows.emplace_back(Memory::JointRow{{d.efc_type[index], d.efc_id[index]}});
    while (old != memory.joint_rows.end() && old->key < own.key) ++old;
    if (old == memory.joint_rows.end() || old->key != own.key) continue;
    step.impulses[rows.first_joint_row() + index] = old->impulse;
    ++old;
  }
}

void Recall::recall_equalities(const mjModel& m, const mjData& d, const RowMap& rows,
                               const Memory& memory, joint_step::JointStep& step) {
  for (int index = 0; index < d.ne; ++index) {
    if (index == 0 || d.efc_id[index] != d.efc_id[index - 1]) {
      next_.equalities.push_back({d.efc_id[index], index});
    }
    ++next_.equalities.back().rows;
  }
  joint_space::Problem& problem = step.solver.problem;
  for (Memory::Equality& own : next_.equalities) {
    const auto old = std::ranges::lower_bound(memory.equalities, own.id, {}, &Memory::Equality::id);
    const int first = rows.first_joint_row() + own.first_row;
    if (old == memory.equalities.end() || old->id != own.id) continue;
    if (problem.compliance[first] > 0 || old->was_recovering) continue;
    Twist<double> position{};
    for (int k = 0; k < own.rows; ++k) row_of(position, k) = d.efc_pos[own.first_row + k];
    const double size = step.positions[problem.contacts() + own.first_row].size;
    own.drift = old->drift;
    Twist<double> drift =
        own.drift.update(difference_of(position, old->expected), size, true, kLeadOfEquality);
    for (int k = 0; k < own.rows; ++k) {
      problem.target[first + k] -= row_of(drift, k) / m.opt.timestep;
    }
  }
}

void Recall::before(const mjModel& m, const mjData& d, const RowMap& rows, Memory& memory,
                    joint_step::JointStep& step) {
  next_.clear();
  step.impulses.assign(step.solver.problem.rows(), 0);
  recall_joint_rows(d, rows, memory, step);
  recall_equalities(m, d, rows, memory, step);
  list_pairs(m, d, rows);
  for (Memory::Pair& pair : next_.pairs) {
    const auto old = std::ranges::lower_bound(memory.pairs, pair.key(), {}, &Memory::Pair::key);
    if (old == memory.pairs.end() || old->key() != pair.key()) continue;
    Twist<double> drift{};
    if (!memory.was_recovering) {
      pair.drift = old->drift;
      const double radius = m.geom_rbound[pair.geom];
      drift = pair.drift.update(drift_since(*old, pair, radius), radius, old->sticks, 0);
      const double* axes = d.geom_xmat + 9 * pair.other;
      drift = {rotate(axes, drift.linear), rotate(axes, drift.angular)};
    }
    const auto candidates = std::span(memory.contacts).subspan(old->first_contact, old->contacts);
    for (int index = pair.first_contact; index < pair.first_contact + pair.contacts; ++index) {
      const ContactRows& own = rows.contacts()[index];
      oppose(m, d, pair, drift, own, step.solver.problem);
      inherit(m, d, pair, next_.contacts[index].point, candidates, own, step.impulses.data());
    }
  }
}

void Recall::after(const mjModel& m, const mjData& d, const RowMap& rows,
                   const joint_step::JointStep& step, Memory& memory) {
  const double h = m.opt.timestep;
  for (int index = 0; index < rows.joint_rows(); ++index) {
    next_.joint_rows[index].impulse = step.impulses[rows.first_joint_row() + index];
  }
  for (Memory::Equality& own : next_.equalities) {
    const int first = rows.first_joint_row() + own.first_row;
    for (int k = 0; k < own.rows; ++k) {
      row_of(own.expected, k) = d.efc_pos[own.first_row + k] +
                                h * step.solver.problem.rate(first + k, step.motion.data());
    }
    own.was_recovering = step.is_recovering && is_mostly_corrected(step, first, own.rows);
  }
  motion_.find(m, d, step.motion.data());
  for (Memory::Pair& pair : next_.pairs) {
    const auto [linear, angular] =
        motion_.relative(m, d, pair.geom, pair.other, vec_at(d.geom_xpos, pair.geom));
    const double* axes = d.geom_xmat + 9 * pair.other;
    pair.expected =
        math::times(Twist<double>{rotate_back(axes, linear), rotate_back(axes, angular)}, h);
    pair.turn_of_other = h * norm(motion_.angular(m, pair.other));
    for (int index = pair.first_contact; index < pair.first_contact + pair.contacts; ++index) {
      pair.sticks |=
          remember(d, pair, rows.contacts()[index], step.impulses.data(), next_.contacts[index]);
    }
  }
  std::ranges::sort(next_.pairs, {}, &Memory::Pair::key);
  memory.pairs = next_.pairs;
  memory.contacts = next_.contacts;
  memory.joint_rows = next_.joint_rows;
  memory.equalities = next_.equalities;
  memory.was_recovering = step.is_recovering;
}

}  // namespace stiction::mujoco
