#include "mujoco/mass.hpp"

#include <algorithm>
#include <array>

namespace stiction::mujoco {
namespace {

/// -∂f/∂v of a freedom's damper, with what its actuators add.
double damping_of(const mjModel& m, const mjData& d, int dof) {
  std::array<double, mjNPOLY> poly{};
  std::copy_n(m.dof_dampingpoly + mjNPOLY * dof, mjNPOLY, poly.begin());
  double linear = m.dof_damping[dof];
  const int joint = m.dof_jntid[dof];
  if (m.jnt_actuatorid[joint] != -1) {
    linear += mj_actuatorDamping(&m, mjOBJ_JOINT, joint, poly.data());
  }
  if (poly == decltype(poly){}) return linear;
  return mjd_xPolyForce(linear, poly.data(), d.qvel[dof], mjNPOLY, 1);
}

/// x ← A⁻¹ x, for a matrix by rows that is close to positive definite, and so needs no pivoting.
void eliminate(double* a, int size, double* x) {
  for (int k = size - 1; k > 0; --k) {
    for (int i = 0; i < k; ++i) {
      if (a[i * size + k] == 0) continue;
      const double multiple = a[i * size + k] / a[k * size + k];
      for (int j = 0; j < k; ++j) a[i * size + j] -= multiple * a[k * size + j];
      x[i] -= multiple * x[k];
    }
  }
  for (int k = 0; k < size; ++k) {
    for (int j = 0; j < k; ++j) x[k] -= a[k * size + j] * x[j];
    x[k] /= a[k * size + k];
  }
}

/// `implicit` has the derivatives of the Coriolis forces too, which are not symmetric.
void solve_implicit(const mjModel& m, mjData& d, std::vector<double>& block, double* x) {
  mjd_smooth_vel(&m, &d, /*flg_bias=*/1);
  for (int tree = 0; tree < m.ntree; ++tree) {
    const int first = m.tree_dofadr[tree];
    const int size = m.tree_dofnum[tree];
    block.assign(std::size_t{1} * size * size, 0);
    for (int i = 0; i < size; ++i) {
      const int start = m.D_rowadr[first + i];
      for (int at = start; at < start + m.D_rownnz[first + i]; ++at) {
        const double mass = m.mapM2D[at] < 0 ? 0 : d.M[m.mapM2D[at]];
        block[i * size + m.D_colind[at] - first] = mass - m.opt.timestep * d.qDeriv[at];
      }
    }
    eliminate(block.data(), size, x + first);
  }
}

/// `implicitfast` has them for lone free bodies.
void solve_free_bodies(const mjModel& m, const mjData& d, double* x) {
  constexpr int kSize = 6;
  for (int tree = 0; tree < m.ntree; ++tree) {
    const int first = m.tree_dofadr[tree];
    std::array<double, kSize * kSize> block{};
    if (mjd_freeMhat(&m, &d, m.dof_jntid[first], m.opt.timestep, block.data(), 0) == 0) continue;
    std::copy_n(d.qfrc_smooth + first, kSize, x + first);
    eliminate(block.data(), kSize, x + first);
  }
}

}  // namespace

void read_mass(const mjModel& m, mjData& d, joint_space::Problem& problem) {
  const double h = m.opt.timestep;
  const bool is_euler = m.opt.integrator == mjINT_EULER;
  const bool damps = is_euler && !is_disabled(m, mjDSBL_EULERDAMP | mjDSBL_DAMPER);
  if (!is_euler) mjd_smooth_vel(&m, &d, /*flg_bias=*/0);
  problem.block_starts.assign(m.tree_dofadr, m.tree_dofadr + m.ntree);
  problem.block_starts.push_back(static_cast<int>(m.nv));
  std::size_t entries = 0;
  for (int tree = 0; tree < m.ntree; ++tree) {
    entries += std::size_t{1} * m.tree_dofnum[tree] * m.tree_dofnum[tree];
  }
  joint_space::assign_zeros(problem.mass, entries);
  double* row = problem.mass.data();
  for (int dof = 0; dof < m.nv; ++dof) {
    const int tree = m.dof_treeid[dof];
    const int first = m.tree_dofadr[tree];
    for (int at = m.M_rowadr[dof]; at < m.M_rowadr[dof] + m.M_rownnz[dof]; ++at) {
      row[m.M_colind[at] - first] = d.M[at] - (is_euler ? 0 : h * d.qDeriv[m.mapD2M[at]]);
    }
    if (damps) row[dof - first] += h * damping_of(m, d, dof);
    row += m.tree_dofnum[tree];
  }
}

void find_free_velocity(const mjModel& m, mjData& d, joint_space::Solver& solver,
                        std::vector<double>& scratch) {
  std::vector<double>& velocity = solver.problem.velocity;
  velocity.assign(d.qfrc_smooth, d.qfrc_smooth + m.nv);
  if (m.opt.integrator == mjINT_IMPLICIT) {
    solve_implicit(m, d, scratch, velocity.data());
  } else {
    solver.whitening().solve_mass(velocity.data());
    if (m.opt.integrator == mjINT_IMPLICITFAST) solve_free_bodies(m, d, velocity.data());
  }
  for (int dof = 0; dof < m.nv; ++dof) velocity[dof] = d.qvel[dof] + m.opt.timestep * velocity[dof];
}

}  // namespace stiction::mujoco
