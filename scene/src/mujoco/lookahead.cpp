#include "mujoco/lookahead.hpp"

#include <algorithm>

#include "mujoco/constants.hpp"
#include "mujoco/near_miss.hpp"

namespace stiction::mujoco {

void Lookahead::widen_geoms(const mjModel& m, const mjData& d) {
  const double h = m.opt.timestep;
  fall_ = h * h * norm(vec_at(m.opt.gravity, 0));
  geom_gaps_.assign(m.geom_gap, m.geom_gap + m.ngeom);
  body_margins_.assign(m.body_margin, m.body_margin + m.nbody);
  pair_gaps_.assign(m.pair_gap, m.pair_gap + m.npair);
  for (int geom = 0; geom < m.ngeom; ++geom) {
    const int body = m.geom_bodyid[geom];
    const bool collides = m.npair > 0 || (m.geom_contype[geom] | m.geom_conaffinity[geom]) != 0;
    if (!collides || m.body_treeid[body] < 0) continue;
    const auto [linear, angular] = motion_.at(m, d, geom, vec_at(d.geom_xpos, geom));
    const double radius = m.geom_rbound[geom];
    const double speed = norm(linear) + norm(angular) * radius;
    geom_gaps_[geom] += kStepsAhead * (h * speed + fall_) + kReachOfContact * radius;
    body_margins_[body] = std::max(body_margins_[body], m.geom_margin[geom] + geom_gaps_[geom]);
  }
  for (int pair = 0; pair < m.npair; ++pair) {
    for (const int geom : {m.pair_geom1[pair], m.pair_geom2[pair]}) {
      pair_gaps_[pair] += geom_gaps_[geom] - m.geom_gap[geom];
    }
  }
  widened_.geom_gap = geom_gaps_.data();
  widened_.body_margin = body_margins_.data();
  widened_.pair_gap = pair_gaps_.data();
}

void Lookahead::widen_limits(const mjModel& m, const mjData& d) {
  const double ahead = kStepsAhead * m.opt.timestep;
  joint_margins_.assign(m.jnt_margin, m.jnt_margin + m.njnt);
  for (int joint = 0; joint < m.njnt; ++joint) {
    if (!m.jnt_limited[joint]) continue;
    const double* rate = d.qvel + m.jnt_dofadr[joint];
    const double speed = m.jnt_type[joint] == mjJNT_BALL ? norm(vec_at(rate, 0)) : std::abs(*rate);
    joint_margins_[joint] += ahead * speed + kReachOfLimit * size_of_joint(m, joint);
  }
  tendon_margins_.assign(m.tendon_margin, m.tendon_margin + m.ntendon);
  for (int tendon = 0; tendon < m.ntendon; ++tendon) {
    if (!m.tendon_limited[tendon]) continue;
    double rate = 0;
    const int first = m.ten_J_rowadr[tendon];
    for (int at = first; at < first + m.ten_J_rownnz[tendon]; ++at) {
      rate += d.ten_J[at] * d.qvel[m.ten_J_colind[at]];
    }
    tendon_margins_[tendon] += ahead * std::abs(rate) + kReachOfLimit * m.stat.meansize;
  }
  widened_.jnt_margin = joint_margins_.data();
  widened_.tendon_margin = tendon_margins_.data();
}

namespace {

/// The model's own distance beyond the margin within which a contact is listed without a force.
double gap_of(const mjModel& m, const mjContact& contact) {
  const auto [first, second] = contact.geom;
  for (int pair = 0; pair < m.npair; ++pair) {
    if (std::minmax(m.pair_geom1[pair], m.pair_geom2[pair]) == std::minmax(first, second)) {
      return m.pair_gap[pair];
    }
  }
  return m.geom_gap[first] + m.geom_gap[second];
}

}  // namespace

// Bodies that move fast together are within each other's reach, but will not touch. Their contacts
// would cost time, and mislead whoever reads the list.
void Lookahead::choose_contacts(const mjModel& m, mjData& d, const MovedMocap& mocap) const {
  constexpr int kInGap = 1;
  int kept = 0;
  for (int index = 0; index < d.ncon; ++index) {
    mjContact& contact = d.contact[index];
    if (contact.exclude == kInGap) {
      const auto [first, second] = contact.geom;
      const Vec velocity = motion_.relative(m, d, second, first, vec_at(contact.pos, 0)).linear;
      const double approach = std::max(-math::dot(velocity, vec_at(contact.frame, 0)), 0.0);
      const double gap = contact.dist - contact.includemargin;
      const double size = m.geom_rbound[smaller_geom(m, contact)];
      const double reach =
          kStepsAhead * (m.opt.timestep * approach + fall_) + kReachOfContact * size;
      if (gap < reach && !mocap.drives(m, contact) &&
          !is_near_miss(m, d, motion_, contact, approach, size)) {
        contact.exclude = 0;
      } else if (gap >= gap_of(m, contact)) {
        continue;
      }
    }
    if (kept != index) d.contact[kept] = contact;
    ++kept;
  }
  d.ncon = kept;
  d.parena = kept * sizeof(mjContact);
}

void Lookahead::make_constraints(const mjModel& m, mjData& d, const MovedMocap& mocap) {
  widened_ = m;
  // MuJoCo's own speculative contacts have distances that are made up for its soft law.
  widened_.opt.enableflags &= ~mjENBL_SPECULATIVE;
  motion_.find(m, d, d.qvel);
  widen_geoms(m, d);
  widen_limits(m, d);
  mj_collision(&widened_, &d);
  choose_contacts(m, d, mocap);
  mj_makeConstraint(&widened_, &d);
  for (int row = d.ne + d.nf; row < d.ne + d.nf + d.nl && row < d.nefc; ++row) {
    const bool of_joint = d.efc_type[row] == mjCNSTR_LIMIT_JOINT;
    d.efc_margin[row] = (of_joint ? m.jnt_margin : m.tendon_margin)[d.efc_id[row]];
  }
}

}  // namespace stiction::mujoco
