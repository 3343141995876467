#pragma once

// The caller's bodies, links and constraints as J and M⁻¹, in a precision V of choice.

#include <array>

#include "math/bodies/blocks.hpp"

namespace stiction::kernels::math {

template <class To, class From, std::size_t kSize>
STICTION_HD std::array<To, kSize> as(const std::array<From, kSize>& from) {
  std::array<To, kSize> to{};
  for (std::size_t k = 0; k < kSize; ++k) to[k] = static_cast<To>(from[k]);
  return to;
}

template <class To, class From>
STICTION_HD Twist<To> as(const Twist<From>& from) {
  return {as<To>(from.linear), as<To>(from.angular)};
}

template <class To, class From>
STICTION_HD Contact<To> as(const Contact<From>& from) {
  return {.point = as<To>(from.point),
          .normal = as<To>(from.normal),
          .mu = from.mu,
          .target = as<To>(from.target),
          .compliance = from.compliance,
          .tangent_compliance = from.tangent_compliance,
          .tangents = {as<To>(from.tangents[0]), as<To>(from.tangents[1])}};
}

template <class V, class T>
STICTION_HD Twists<V> jacobian_of(const BoundedRow<T>& row) {
  return {as<V>(row.jacobian_a), as<V>(row.jacobian_b)};
}

template <class V = double, class Map>
STICTION_HD Twist<V> mapped(Twist<V> twist, Map map) {
  for (int k = 0; k < 3; ++k) {
    twist.linear[k] = map(twist.linear[k]);
    twist.angular[k] = map(twist.angular[k]);
  }
  return twist;
}

template <class T>
STICTION_HD Vector3<T> warm_start_of(const BodyForm<T>& form, int constraint) {
  const int row = constraint - form.contact_count;
  if (row >= 0) return {form.impulses[form.first_row_impulse + row], 0, 0};
  const T* x = form.impulses + 3 * constraint;
  return {x[0], x[1], x[2]};
}

/// |J||v| + |target|
template <class T>
STICTION_HD double size_of_terms(const BoundedRow<T>& row, const Twists<double>& v) {
  const Twists<double> jacobian = jacobian_of<double>(row);
  double sum = std::abs(row.target);
  for (int side = 0; side < 2; ++side) {
    for (int k = 0; k < 3; ++k) {
      sum += std::abs(jacobian[side].linear[k] * v[side].linear[k]) +
             std::abs(jacobian[side].angular[k] * v[side].angular[k]);
    }
  }
  return sum;
}

template <class T>
STICTION_HD std::array<int, 2> bodies_of(const BodyForm<T>& form, int constraint) {
  const int row = constraint - form.contact_count;
  if (row >= 0) return {form.rows[row].a, form.rows[row].b};
  return {form.contacts[constraint].a, form.contacts[constraint].b};
}

template <class V, class T>
STICTION_HD InverseMass<V> given_inverse_mass(const BodyForm<T>& form, int body) {
  if (body == kGround) return {};
  return {as<V>(form.bodies[body].inverse_mass), as<V>(form.bodies[body].inverse_inertia)};
}

template <class V, class T>
STICTION_HD std::array<Vector3<V>, 2> centres_of(const BodyForm<T>& form,
                                                 const std::array<int, 2>& bodies) {
  const auto centre = [&form](int body) {
    return body == kGround ? Vector3<V>{} : as<V>(form.bodies[body].centre);
  };
  return {centre(bodies[0]), centre(bodies[1])};
}

template <class V, class T>
STICTION_HD Twists<V> given_velocities(const BodyForm<T>& form, const std::array<int, 2>& bodies) {
  const auto velocity = [&form](int body) {
    return body == kGround ? Twist<V>{} : as<V>(form.bodies[body].velocity);
  };
  return {velocity(bodies[0]), velocity(bodies[1])};
}

/// A link's G and M⁻¹Gᵀ.
template <class T>
struct Link {
  Slice freedoms;
  const LinkColumn<T>* columns;

  STICTION_HD Link(const BodyForm<T>& form, const Articulation& whole, int body)
      : freedoms(whole.freedoms),
        columns(form.columns + whole.first_column + (body - whole.links.first) * freedoms.count) {}

  STICTION_HD Link(const BodySystem<T>& data, int body)
      : Link(data.form, data.form.articulations[data.articulations[body]], body) {}

  /// v += G Δq
  template <class V, class Map = Identity>
  STICTION_HD void follow(Twist<V>& v, const V* joint_changes, Map map = {}) const {
    for (int j = 0; j < freedoms.count; ++j) {
      v = plus(v,
               times(mapped(as<V>(columns[j].jacobian), map), joint_changes[freedoms.first + j]));
    }
  }

  /// Δq += M⁻¹Gᵀ p
  STICTION_HD void drive(T* joint_changes, const Twist<T>& p) const {
    for (int j = 0; j < freedoms.count; ++j) {
      joint_changes[freedoms.first + j] += dot(columns[j].response, p);
    }
  }
};

/// The two bodies of a constraint, either of which may be a link.
template <class V, class T>
struct Pair {
  const BodySystem<T>& data;
  std::array<int, 2> bodies;
  InverseMasses<V> inverse_mass{given_inverse_mass<V>(data.form, bodies[0]),
                                given_inverse_mass<V>(data.form, bodies[1])};

  /// G M⁻¹ Σ Gᵀp for one side, with the sum over the sides in the same articulation.
  [[nodiscard]] STICTION_HD Twist<V> link_response(int own, int other, const Twist<V>& on_own,
                                                   const Twist<V>& on_other) const {
    const Link<T> link(data, own);
    const bool joined = data.is_link(other) && data.articulations[other] == data.articulations[own];
    const LinkColumn<T>* others = joined ? Link<T>(data, other).columns : nullptr;
    Twist<V> v{};
    for (int j = 0; j < link.freedoms.count; ++j) {
      V change = dot(as<V>(link.columns[j].response), on_own);
      if (joined) change += dot(as<V>(others[j].response), on_other);
      v = plus(v, times(as<V>(link.columns[j].jacobian), change));
    }
    return v;
  }
};

template <class V, class T>
STICTION_HD Twists<V> response(const Pair<V, T>& pair, const Twists<V>& p) {
  const auto [a, b] = pair.bodies;
  Twists<V> v = response(pair.inverse_mass, p);
  if (pair.data.is_link(a)) v[0] = pair.link_response(a, b, p[0], p[1]);
  if (pair.data.is_link(b)) v[1] = pair.link_response(b, a, p[1], p[0]);
  return v;
}

/// For a link, these are the traces of G M⁻¹ Gᵀ.
template <class V, class T>
STICTION_HD std::array<V, 2> traces_of(const Pair<V, T>& pair, int side) {
  std::array<V, 2> traces = traces_of(pair.inverse_mass, side);
  if (!pair.data.is_link(pair.bodies[side])) return traces;
  const Link<T> link(pair.data, pair.bodies[side]);
  for (int j = 0; j < link.freedoms.count; ++j) {
    traces[0] += dot(link.columns[j].jacobian.linear, link.columns[j].response.linear);
    traces[1] += dot(link.columns[j].jacobian.angular, link.columns[j].response.angular);
  }
  return traces;
}

/// The articulation whose `part` (links or freedoms) holds an index, or kRigid. The bisection is
/// safe on any data.
template <class T>
STICTION_HD int articulation_with(const BodyForm<T>& form, Slice Articulation::*part, int index) {
  int low = 0;
  for (int high = form.articulation_count; low < high;) {
    const int middle = low + (high - low) / 2;
    const Slice slice = form.articulations[middle].*part;
    if (index < slice.first) {
      high = middle;
    } else if (index - std::int64_t{slice.first} >= slice.count) {
      low = middle + 1;
    } else {
      return middle;
    }
  }
  return kRigid;
}

// Δq_j = Σ (M⁻¹Gᵀ)_j p over the articulation's links, whose wrenches are in `exact`
template <class T, class Map = Identity>
STICTION_HD double joint_change(const BodySystem<T>& system, int freedom, Map map = {}) {
  const int index = articulation_with(system.form, &Articulation::freedoms, freedom);
  if (index == kRigid) return 0;
  const Articulation whole = system.form.articulations[index];
  double change = 0;
  for (int body = whole.links.first; body < whole.links.first + whole.links.count; ++body) {
    const LinkColumn<T>& column =
        Link<T>(system.form, whole, body).columns[freedom - whole.freedoms.first];
    change += dot<double>(mapped(as<double>(column.response), map), system.exact[body]);
  }
  return change;
}

}  // namespace stiction::kernels::math
