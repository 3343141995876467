// With pyramidal cones, MuJoCo has the two rows n ± μ t for each direction t of friction. Their
// mean and their difference give back n and t, and the law is Coulomb's round cone either way.

#include "mujoco/rows.hpp"

#include <algorithm>

#include "mujoco/lookahead.hpp"

namespace stiction::mujoco {
namespace {

/// A mocap body has no velocity, so what is tied to one must be drawn along by a spring.
bool follows_mocap(const mjModel& m, int equality) {
  if (m.nmocap == 0) return false;
  if (m.eq_type[equality] != mjEQ_CONNECT && m.eq_type[equality] != mjEQ_WELD) return false;
  const auto is_mocap = [&](int object) {
    const int body = m.eq_objtype[equality] == mjOBJ_SITE ? m.site_bodyid[object] : object;
    return m.body_mocapid[m.body_rootid[body]] >= 0;
  };
  return is_mocap(m.eq_obj1id[equality]) != is_mocap(m.eq_obj2id[equality]);
}

/// A weld has three rows of lengths, and then three of angles.
joint_step::Position position_of_equality(const mjModel& m, const mjData& d, int row) {
  const int equality = d.efc_id[row];
  int earlier = 0;
  while (earlier < row && d.efc_id[row - earlier - 1] == equality) ++earlier;
  const bool of_joint = m.eq_type[equality] == mjEQ_JOINT;
  const double length = of_joint ? size_of_joint(m, m.eq_obj1id[equality]) : m.stat.meansize;
  return {d.efc_pos[row], earlier < 3 ? length : 1, earlier % 3 > 0};
}

}  // namespace

RowMap::Mix RowMap::mix_of(const mjContact& contact, int direction) const {
  const double scale = scale_of(contact, direction);
  if (!pyramidal_ || contact.dim == 1) return {contact.efc_address + direction, scale, 0};
  if (direction == 0) return {contact.efc_address, 0.5, 0.5};
  const double weight = scale / (2 * contact.friction[direction - 1]);
  return {contact.efc_address + 2 * (direction - 1), weight, -weight};
}

void RowMap::append(const mjModel& m, const mjData& d, const Mix& mix) {
  joint_space::Problem& problem = step_->solver.problem;
  const auto count = static_cast<int>(sparse_ ? d.efc_J_rownnz[mix.row] : m.nv);
  const std::ptrdiff_t first = sparse_ ? d.efc_J_rowadr[mix.row] : mix.row * m.nv;
  const double* own = d.efc_J + first;
  const bool mixed = mix.weight_of_next != 0;
  const double* next = !mixed ? own : sparse_ ? d.efc_J + d.efc_J_rowadr[mix.row + 1] : own + count;
  const int* given_columns = sparse_ ? d.efc_J_colind + first : nullptr;
  int* const columns = problem.columns.data();
  double* const values = problem.values.data();
  const double weight = mix.weight;
  const double weight_of_next = mix.weight_of_next;
  int end = problem.starts.back();
  // A row of dry friction in a joint has one entry, which a dense J would hide among zeros.
  const bool is_single = !sparse_ && d.efc_type[mix.row] == mjCNSTR_FRICTION_DOF;
  const int begin = is_single ? d.efc_id[mix.row] : 0;
  for (int at = begin; at < (is_single ? begin + 1 : count); ++at) {
    const double value = weight * own[at] + weight_of_next * next[at];
    columns[end] = given_columns != nullptr ? given_columns[at] : at;
    values[end] = value;
    end += value != 0 ? 1 : 0;
  }
  problem.starts.push_back(end);
  problem.target.push_back(0);
  problem.compliance.push_back(0);
}

// MuJoCo's law is J a - a_ref + R f = 0. Times h, that is J v - (J v₀ + h a_ref) + R x = 0.
void RowMap::soften(const mjModel& m, const mjData& d, const Mix& mix, double compliance) {
  joint_space::Problem& problem = step_->solver.problem;
  const auto target = [&](int row) { return d.efc_vel[row] + m.opt.timestep * d.efc_aref[row]; };
  problem.target.back() = mix.weight * target(mix.row);
  if (mix.weight_of_next != 0) problem.target.back() += mix.weight_of_next * target(mix.row + 1);
  problem.compliance.back() = compliance;
  step_->positions.back().error = 0;
}

void RowMap::append_normal(const mjModel& m, const mjData& d, const mjContact& contact) {
  const Mix mix = mix_of(contact, 0);
  append(m, d, mix);
  step_->positions.push_back(
      {contact.dist - contact.includemargin, m.geom_rbound[smaller_geom(m, contact)]});
  if (!soft_ && !mocap_->drives(m, contact)) return;
  // The edges of a pyramid bear a load side by side.
  const int edges = mix.weight_of_next != 0 ? 2 * (contact.dim - 1) : 1;
  soften(m, d, mix, d.efc_R[contact.efc_address] / edges);
}

void RowMap::append_friction(const mjModel& m, const mjData& d, const mjContact& contact,
                             int direction) {
  append(m, d, mix_of(contact, direction));
  if (!m.flg_surfacevel || direction < 1 || direction > 3) return;
  step_->solver.problem.target.back() =
      -scale_of(contact, direction) * contact.surfacevel[direction - 1];
}

void RowMap::append_joint_row(const mjModel& m, const mjData& d, int row) {
  joint_space::Problem& problem = step_->solver.problem;
  append(m, d, {row});
  const int type = d.efc_type[row];
  if (type == mjCNSTR_FRICTION_DOF || type == mjCNSTR_FRICTION_TENDON) {
    const double bound = m.opt.timestep * d.efc_frictionloss[row];
    problem.bounds.push_back({-bound, bound});
    step_->positions.emplace_back();
    return;
  }
  if (type == mjCNSTR_EQUALITY) {
    problem.bounds.push_back({-HUGE_VAL, HUGE_VAL});
    step_->positions.push_back(position_of_equality(m, d, row));
  } else {
    problem.bounds.push_back({0, HUGE_VAL});
    step_->positions.push_back(
        {d.efc_pos[row] - d.efc_margin[row],
         type == mjCNSTR_LIMIT_JOINT ? size_of_joint(m, d.efc_id[row]) : m.stat.meansize});
  }
  if (soft_ || (type == mjCNSTR_EQUALITY && follows_mocap(m, d.efc_id[row]))) {
    soften(m, d, {row}, d.efc_R[row]);
  }
}

void RowMap::read(const mjModel& m, const mjData& d, bool soft, const MovedMocap& mocap,
                  joint_step::JointStep& step) {
  step_ = &step;
  mocap_ = &mocap;
  soft_ = soft;
  pyramidal_ = mj_isPyramidal(&m) != 0;
  sparse_ = mj_isSparse(&m) != 0;
  joint_space::Problem& problem = step.solver.problem;
  // `append` writes one entry ahead, and a pyramid has no fewer entries than its cone.
  const std::size_t room = (sparse_ ? d.nJ : d.nefc * m.nv) + 1;
  problem.columns.resize(std::max(room, problem.columns.size()));
  problem.values.resize(problem.columns.size());
  problem.starts.assign(1, 0);
  for (auto* array : {&problem.target, &problem.compliance, &problem.mu}) array->clear();
  problem.bounds.clear();
  step.positions.clear();
  contacts_.clear();
  const auto next_row = [&] { return static_cast<int>(problem.target.size()); };

  for (int index = 0; index < d.ncon; ++index) {
    const mjContact& contact = d.contact[index];
    if (contact.efc_address < 0) continue;
    contacts_.push_back({index, next_row()});
    if (contact.dim == 1) continue;
    append_normal(m, d, contact);
    append_friction(m, d, contact, 1);
    append_friction(m, d, contact, 2);
    problem.mu.push_back(contact.friction[0]);
  }
  first_joint_row_ = next_row();
  joint_rows_ = d.ne + d.nf + d.nl;
  for (int row = 0; row < joint_rows_; ++row) append_joint_row(m, d, row);
  for (ContactRows& rows : contacts_) {
    const mjContact& contact = d.contact[rows.contact];
    if (contact.dim == 1) {
      rows.first = next_row();
      append_normal(m, d, contact);
      problem.bounds.push_back({0, HUGE_VAL});
    }
    rows.first_angular = next_row();
    for (int direction = 3; direction < contact.dim; ++direction) {
      append_friction(m, d, contact, direction);
      const double bound = contact.friction[direction - 1];
      problem.bounds.push_back({-bound, bound, rows.first / 3});
      step.positions.emplace_back();
    }
  }
}

// MuJoCo decodes a pyramid as n = Σ (p₊ + p₋) and t = μ (p₊ - p₋). Each pair of edges gets what its
// friction needs, and an equal part of the rest, which is negative for a force outside the pyramid.
void RowMap::write_contact(mjData& d, const ContactRows& rows, const double* impulses,
                           double rate) const {
  const mjContact& contact = d.contact[rows.contact];
  const auto force = [&](int direction) {
    return rate * scale_of(contact, direction) * impulses[rows.row(direction)];
  };
  double* const written = d.efc_force + contact.efc_address;
  if (!pyramidal_ || contact.dim == 1) {
    for (int direction = 0; direction < contact.dim; ++direction) {
      written[direction] = force(direction);
    }
    return;
  }
  const int edges = 2 * (contact.dim - 1);
  double rest = force(0);
  for (int pair = 0; pair < contact.dim - 1; ++pair) {
    const double difference = force(pair + 1) / contact.friction[pair];
    written[2 * pair] = std::max(difference, 0.0);
    written[2 * pair + 1] = std::max(-difference, 0.0);
    rest -= std::abs(difference);
  }
  for (int edge = 0; edge < edges; ++edge) written[edge] += rest / edges;
}

void RowMap::write_forces(const mjModel& m, mjData& d, const joint_step::JointStep& step) const {
  const joint_space::Problem& problem = step.solver.problem;
  const double rate = 1 / m.opt.timestep;
  for (int row = 0; row < joint_rows_; ++row) {
    d.efc_force[row] = rate * step.impulses[first_joint_row_ + row];
  }
  for (const ContactRows& rows : contacts_) write_contact(d, rows, step.impulses.data(), rate);
  for (int row = 0; row < d.nefc; ++row) {
    d.efc_state[row] = d.efc_force[row] == 0 ? mjCNSTRSTATE_SATISFIED : mjCNSTRSTATE_QUADRATIC;
  }
  std::fill_n(d.qfrc_constraint, m.nv, 0);
  problem.add_forces(step.impulses.data(), rate, d.qfrc_constraint);
}

}  // namespace stiction::mujoco
