#pragma once

// What this folder needs of MuJoCo beyond mujoco.h, and its vectors as ours.

#include <mujoco/mujoco.h>

#include <type_traits>

#include "math/scalar.hpp"

// The library exports these, but its installed headers leave them out. They are declared as in its
// sources of this release, and nothing is called before the library's release has been checked.
static_assert(mjVERSION_HEADER / 1000 == 4002, "stiction::mujoco is written for MuJoCo 4.2");
static_assert(std::is_same_v<mjtNum, double>, "stiction::mujoco needs MuJoCo in double precision");
extern "C" {
mjtNum mj_actuatorDamping(const mjModel* m, mjtObj type, int id, mjtNum* poly);
mjtNum mjd_xPolyForce(mjtNum linear, const mjtNum* poly, mjtNum x, int n, int flg_odd);
void mjd_smooth_vel(const mjModel* m, mjData* d, int flg_bias);
int mjd_freeMhat(const mjModel* m, const mjData* d, int jnt, mjtNum h, mjtNum* a, int flg_discrete);
mjfLogHandler _mjPRIVATE_setTlsLogHandler(mjfLogHandler handler);
mjfLogHandler _mjPRIVATE_getGlobalLogHandler();
}

namespace stiction::mujoco {

namespace math = kernels::math;
using Vec = Vector3<double>;

inline Vec vec_at(const mjtNum* array, int index) {
  return {array[3 * index], array[3 * index + 1], array[3 * index + 2]};
}

/// R v, for a 3 × 3 matrix by rows.
inline Vec rotate(const mjtNum* matrix, const Vec& v) {
  return {math::dot(vec_at(matrix, 0), v), math::dot(vec_at(matrix, 1), v),
          math::dot(vec_at(matrix, 2), v)};
}

/// Rᵀ v
inline Vec rotate_back(const mjtNum* matrix, const Vec& v) {
  return math::plus(
      math::plus(math::times(vec_at(matrix, 0), v[0]), math::times(vec_at(matrix, 1), v[1])),
      math::times(vec_at(matrix, 2), v[2]));
}

inline double norm(const Vec& v) { return std::sqrt(math::dot(v, v)); }

inline Twist<double> difference_of(const Twist<double>& a, const Twist<double>& b) {
  return math::plus(a, math::times(b, -1.0));
}

inline bool is_disabled(const mjModel& m, int flag) { return (m.opt.disableflags & flag) != 0; }
inline bool is_enabled(const mjModel& m, int flag) { return (m.opt.enableflags & flag) != 0; }

/// Throws InputError unless the library is the release of the headers.
void require_release();

/// Throws InputError, which names what the model has that is not supported.
void require_support(const mjModel& m);

/// Calls `work(argument)`, and turns an error of MuJoCo's into an EngineError. That leaves by a
/// long jump, so no caller of MuJoCo below this may hold an object with a destructor.
void catch_engine_errors(void (*work)(void*), void* argument);

template <class Work>
void catch_engine_errors(Work work) {
  catch_engine_errors([](void* own) { (*static_cast<Work*>(own))(); }, &work);
}

}  // namespace stiction::mujoco
