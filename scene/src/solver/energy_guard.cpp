// A semi-implicit Euler step from the velocities v₋ to v, with the impulses x, changes the sum of
// kinetic and potential energy by
//
//   ΔE = xᵀJ v - ½ ‖v - v₋‖²_M
//
// So it adds no more than the work c of motors, kinematic bodies, springs and restitution if
// xᵀJ v ≤ c. A solution obeys that, but an unfinished solve need not. With the free velocities v₀,
// scaling x by α keeps it in its cones, and obeys it for
//
//   α = clamp((c - xᵀJ v₀) / xᵀW x, 0, 1)
//
// Correcting the drift of joints is work too. It counts towards c only in an island that is nearly
// solved, or it would feed the sway of a chain that the sweeps cannot hold.

#include "solver/energy_guard.hpp"

#include <algorithm>

#include "solver/parallel.hpp"
#include "solver/policy.hpp"

namespace stiction::solver {
namespace {

using kernels::cpu::ThreadTeam;

constexpr int kIslandsPerThread = 256;
constexpr int kContactsPerThread = 1024;

/// xᵀJ v₀ - c and xᵀW x.
struct Work {
  double linear = 0;
  double quadratic = 0;

  /// Adds impulses whose wrench on a body is `p`, and which leave it the velocity `solved`.
  void add(const Twist<Real>& p, const RigidBody<Real>& body, const Twist<Real>& solved) {
    const Twist<Real>& given = body.velocity;
    linear += dot(p, given);
    quadratic += dot(p, {plain(bullet(solved.linear) - bullet(given.linear)),
                         plain(bullet(solved.angular) - bullet(given.angular))});
  }

  /// Adds a constraint whose target offers this much work. A stalled motor does less than it
  /// offers, and must not leave the rest to others.
  void add(const Work& own, double offered) {
    linear += own.linear - std::min(offered, std::max(own.linear + own.quadratic, 0.0));
    quadratic += own.quadratic;
  }

  void merge(const Work& other) {
    linear += other.linear;
    quadratic += other.quadratic;
  }
};

class IslandImpulses {
 public:
  IslandImpulses(Arrays& arrays, const IslandLayout& layout, const Island& island)
      : arrays_(arrays),
        span_(island.span),
        first_body_(layout.worlds()[island.world].bodies.first),
        of_contacts_(part(arrays.impulses, layout.batch_of(island.world).contact_impulses(span_))),
        of_rows_(part(arrays.impulses, layout.batch_of(island.world).row_impulses(span_))) {}

  [[nodiscard]] Work work(const ThreadTeam& team, bool drift_may_work) const {
    return team.reduce<Work>(span_.contacts.count + span_.rows.count, [&](Work& work, int index) {
      const int k = index - span_.contacts.count;
      if (k < 0) {
        const Real* x = &of_contacts_[3 * index];
        return add_contact(work, arrays_.contacts[span_.contacts.first + index],
                           {x[0], x[1], x[2]});
      }
      const BoundedRow<Real>& row = arrays_.rows[span_.rows.first + k];
      const Real target = row.target - (drift_may_work ? 0 : arrays_.drifts[span_.rows.first + k]);
      // A row whose bounds force an impulse is a motor, and may do any work.
      const bool forced = row.lower > 0 || row.upper < 0;
      work.add(work_of(row, of_rows_[k]), forced ? HUGE_VAL : of_rows_[k] * target);
    });
  }

  void scale(Real factor) const {
    for (const std::span<Real> values :
         {of_contacts_, of_rows_, part(arrays_.joint_changes, span_.freedoms)}) {
      for (Real& value : values) value *= factor;
    }
    for (int body = span_.bodies.first; body < span_.bodies.first + span_.bodies.count; ++body) {
      const Twist<Real>& given = arrays_.bodies[body].velocity;
      Twist<Real>& solved = arrays_.velocities[body];
      solved = {plain(bullet(given.linear).lerp(bullet(solved.linear), factor)),
                plain(bullet(given.angular).lerp(bullet(solved.angular), factor))};
    }
  }

 private:
  void add_contact(Work& work, const Contact<Real>& contact, const Vector3<Real>& x) const {
    if (x == Vector3<Real>{}) return;
    const btVector3 impulse = bullet(contact.normal) * x[0] + bullet(contact.tangents[0]) * x[1] +
                              bullet(contact.tangents[1]) * x[2];
    Work own;
    for (const auto& [index, force] : {std::pair(contact.a, impulse), {contact.b, -impulse}}) {
      if (index == kGround) continue;
      const RigidBody<Real>& body = arrays_.bodies[first_body_ + index];
      const btVector3 torque = (bullet(contact.point) - bullet(body.centre)).cross(force);
      own.add({plain(force), plain(torque)}, body, arrays_.velocities[first_body_ + index]);
    }
    double offered = 0;
    for (int k = 0; k < 3; ++k) {
      own.quadratic += (k == 0 ? contact.compliance : contact.tangent_compliance) * x[k] * x[k];
      offered += x[k] * contact.target[k];
    }
    work.add(own, offered);
  }

  [[nodiscard]] Work work_of(const BoundedRow<Real>& row, Real x) const {
    Work own{.quadratic = row.compliance * x * x};
    for (const auto& [index, jacobian] :
         {std::pair(row.a, row.jacobian_a), {row.b, row.jacobian_b}}) {
      if (index == kGround) continue;
      own.add({plain(bullet(jacobian.linear) * x), plain(bullet(jacobian.angular) * x)},
              arrays_.bodies[first_body_ + index], arrays_.velocities[first_body_ + index]);
    }
    return own;
  }

  Arrays& arrays_;
  World span_;
  int first_body_;
  std::span<Real> of_contacts_;
  std::span<Real> of_rows_;
};

}  // namespace

void guard_energy(Arrays& arrays, const IslandLayout& layout, std::span<const Result> results,
                  int threads) {
  const auto guard = [&](int index) {
    const Island& island = layout.islands()[index];
    const Result& result = results[island.world];
    if (result.status == Status::solved || result.status == Status::invalid_input) return;
    const IslandImpulses impulses(arrays, layout, island);
    const bool drift_may_work =
        result.status == Status::unchecked || result.error <= policy::kGlaringError;
    // Threads share either the islands or the contacts of each.
    const bool shared = layout.island_count() < 2 * kIslandsPerThread;
    Work work;
    ThreadTeam team;
    team.assemble(shared ? std::min(threads, island.span.contacts.count / kContactsPerThread) : 1,
                  [&] { work = impulses.work(team, drift_may_work); });
    if (work.quadratic > 0 && work.linear + work.quadratic > 0) {
      impulses.scale(static_cast<Real>(std::max(-work.linear / work.quadratic, 0.0)));
    }
  };
  for_each_index(layout.island_count(), threads, guard, kIslandsPerThread);
}

}  // namespace stiction::solver
