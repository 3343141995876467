#pragma once

// A problem of bodies as an operator of operators/law.hpp, which never forms W:
//
//   W x = J Δv + C x,   Δv = M⁻¹ Jᵀ x
//
// Each body sums its wrenches from a list of the constraints at it, in their order.

#include "operators/body_graph.hpp"

namespace stiction::kernels::math {

template <class T>
struct BodyOperator : BodyGraph<T> {
  using Scalar = T;
  using Form = BodyForm<T>;
  using BodyGraph<T>::form;
  using BodyGraph<T>::exact;

  struct alignas(16) ContactTerms {
    Frame<double> frame;
    std::array<T, 2> compliance;
  };

  Reach* earlier = nullptr;
  ContactTerms* terms = nullptr;
  /// Of each constraint: its two bodies, but kGround for any that it cannot move.
  std::array<int, 2>* ends = nullptr;
  /// Of each body: its part of `incident`, which holds twice a constraint plus the body's side.
  Slice* lists = nullptr;
  int* incident = nullptr;
  int* unsorted = nullptr;
  /// Only a world's first body uses this. It counts the entries that the lists have taken.
  int* listed = nullptr;

  static BodyOperator allocate(Arena& arena, const Form& given) {
    BodyOperator op;
    op.provide(arena, given);
    arena.provide(op.earlier, given.world_count);
    arena.provide(op.terms, given.contact_count);
    arena.provide(op.ends, op.constraints());
    arena.provide(op.lists, given.body_count);
    arena.provide(op.incident, std::size_t{2} * op.constraints());
    arena.provide(op.unsorted, std::size_t{2} * op.constraints());
    arena.provide(op.listed, given.body_count);
    return op;
  }

  [[nodiscard]] STICTION_HD int worlds() const { return form.world_count; }
  [[nodiscard]] double size() const {
    return 3.0 * sizeof(Frame<double>) / sizeof(double) * this->constraints();
  }

  [[nodiscard]] STICTION_HD WorldOf<BodyOperator> world(int index) const {
    const Reach before = index > 0 ? earlier[index] : Reach{};
    const bool usable = fits(form, form.world(index), before);
    const World own = usable ? form.world(index) : World{};
    const Offsets first{own.bodies.first, before.contacts + before.rows,
                        3 * before.contacts + before.rows};
    BodyOperator part = *this;
    part.narrow_to(own);
    part.terms += own.contacts.first;
    part.ends += first.constraint;
    part.lists += first.node;
    part.incident += 2 * first.constraint;
    part.unsorted += 2 * first.constraint;
    part.listed += first.node;
    return {part, first, usable};
  }

  template <class Team>
  STICTION_HD void prepare(const Team& team) const {
    team.for_each(form.body_count, [this](int body) {
      lists[body] = {};
      listed[body] = 0;
    });
    team.for_each(this->constraints(), [this](int index) {
      linearise(index);
      for_each_end(index, [this](int body, int /*entry*/) { fetch_add(lists[body].count, 1); });
    });
    team.for_each(form.body_count, [this](int body) {
      lists[body] = {fetch_add(*listed, lists[body].count), 0};
    });
    const auto append = [this](int index) {
      for_each_end(index, [this](int body, int entry) {
        (Team::kOnHost ? incident : unsorted)[lists[body].first + fetch_add(lists[body].count, 1)] =
            entry;
      });
    };
    if constexpr (Team::kOnHost) {
      for (int index = 0; index < this->constraints(); ++index) append(index);
    } else {
      team.for_each(this->constraints(), append);
      team.for_each(this->constraints(), [this](int index) {
        for_each_end(index, [this](int body, int entry) {
          const Slice list = lists[body];
          int place = list.first;
          for (int at = list.first; at < list.first + list.count; ++at) {
            place += unsorted[at] < entry ? 1 : 0;
          }
          incident[place] = entry;
        });
      });
    }
  }

  [[nodiscard]] STICTION_HD ConstraintLaw law(int index, const SolveState& /*state*/) const {
    ConstraintLaw own{.is_contact = index < form.contact_count, .idle = is_idle(index)};
    if (own.idle) return own;
    const Pair<double, T> pair{*this, bodies_of(form, index)};
    const Twists<double> given = given_velocities<double>(form, pair.bodies);
    own.q = rows(index, given, Identity{});
    if (own.is_contact) {
      const Contact<double> contact = as<double>(form.contacts[index]);
      own.q = minus(own.q, contact.target);
      own.mu = contact.mu;
      own.rounding = size_of_terms(contact, terms[index].frame, given);
    } else {
      const BoundedRow<T>& row = form.rows[index - form.contact_count];
      own.q[0] -= row.target;
      own.bounds = {row.lower, row.upper, row.scaled_by >= 0 ? 3 * row.scaled_by : -1};
      own.rounding = size_of_terms(row, given);
    }
    own.rounding *= kRoundingOfTerms<T>;
    own.diagonal = compliance(index);
    for (int k = 0; k < (own.is_contact ? 3 : 1); ++k) {
      own.diagonal[k] += dot(jacobian(index, k), response(pair, jacobian(index, k)));
    }
    return own;
  }

  template <class Value, class Team, class Map, class Take>
  STICTION_HD Value apply(const Team& team, const Islands& islands, const double* x, Map map,
                          Take take) const {
    using Numbers = std::array<double, 6>;
    const RowLayout layout{form.contact_count};
    const auto part = [&](int body, int rank, int size) {
      const Slice list = lists[body];
      Twist<double> sum{};
      for (int at = list.first + rank; at < list.first + list.count; at += size) {
        sum = plus(sum, wrench(incident[at], layout.read(x, incident[at] / 2), map));
      }
      return std::bit_cast<Numbers>(sum);
    };
    const auto accelerate_body = [&](Nothing& /*unused*/, int body, const Numbers& sum) {
      auto own = std::bit_cast<Twist<double>>(sum);
      if (!this->is_link(body)) own = velocity_from(body, own, map);
      exact[body].store(own);
    };
    const int mean = 2 * this->constraints() / (form.body_count > 0 ? form.body_count : 1);
    static_cast<void>(team.template accumulate_sums<Nothing>(
        {form.body_count, mean}, [this](int body) { return lists[body].count; }, part,
        accelerate_body));
    team.sync();
    if (form.freedom_count > 0) {
      team.for_each(form.freedom_count, [&](int freedom) {
        this->exact_changes[freedom] = joint_change(*this, freedom, map);
      });
      team.for_each(form.body_count, [&](int body) {
        if (!this->is_link(body)) return;
        Twist<double> velocity{};
        Link<T>(*this, body).follow(velocity, this->exact_changes, map);
        exact[body].store(velocity);
      });
    }
    return team.template accumulate<Value>(this->constraints(), [&](Value& value, int index) {
      if (!islands.is_open(index)) return;
      Twists<double> change{};
      for (int side = 0; side < 2; ++side) {
        if (ends[index][side] != kGround) change[side] = exact[ends[index][side]];
      }
      Vector3<double> product = rows(index, change, map);
      const Vector3<double> own = layout.read(x, index);
      const Vector3<double> give = compliance(index);
      for (int k = 0; k < 3; ++k) product[k] += give[k] * own[k];
      take(value, index, product);
    });
  }

  /// The bodies of an island that has closed sum nothing from then on.
  template <class Team>
  STICTION_HD void deliver(const Team& team, const Islands& islands) const {
    BodyGraph<T>::deliver(team, islands);
    team.distribute(form.body_count, [&](int body) {
      if (!islands.of_node(body).open) lists[body].count = 0;
    });
  }

  [[nodiscard]] bool has_row_lines() const { return false; }

  /// The terms of one block may come in several calls.
  template <class Visit>
  void for_each_block(int own, const Visit& visit) const {
    const int width = RowLayout{form.contact_count}.width_of(own);
    for_each_moved_body(own, [&](int body) {
      std::array<Twist<double>, 3> changes{};
      for (int k = 0; k < width; ++k) changes[k] = velocity_of(body, own, jacobian(own, k));
      for (int at = lists[body].first; at < lists[body].first + lists[body].count; ++at) {
        Block block{};
        for (int k = 0; k < width; ++k) {
          Twists<double> change{};
          change[incident[at] % 2] = changes[k];
          block[k] = rows(incident[at] / 2, change, Identity{});
        }
        visit(incident[at] / 2, block);
      }
    });
    const Vector3<double> give = compliance(own);
    if (!is_idle(own)) visit(own, Block{{{give[0], 0, 0}, {0, give[1], 0}, {0, 0, give[2]}}});
  }

  [[nodiscard]] double most_entries(int own) const {
    double count = 0;
    for_each_moved_body(own, [&](int body) { count += lists[body].count; });
    return count * RowLayout{form.contact_count}.width_of(own) * (form.contact_count > 0 ? 3 : 1);
  }

  [[nodiscard]] STICTION_HD Vector3<double> compliance(int index) const {
    if (index >= form.contact_count) {
      return {form.rows[index - form.contact_count].compliance, 0, 0};
    }
    const auto [normal, tangent] = terms[index].compliance;
    return {normal, tangent, tangent};
  }

  /// Row k of a constraint's J.
  [[nodiscard]] STICTION_HD Twists<double> jacobian(int index, int k) const {
    if (index >= form.contact_count) {
      return jacobian_of<double>(form.rows[index - form.contact_count]);
    }
    return spread(terms[index].frame, terms[index].frame.axes[k]);
  }

 private:
  [[nodiscard]] STICTION_HD bool is_idle(int index) const {
    return ends[index][0] == kGround && ends[index][1] == kGround;
  }

  template <class Visit>
  STICTION_HD void for_each_end(int index, Visit visit) const {
    for (int side = 0; side < 2; ++side) {
      if (ends[index][side] != kGround) visit(ends[index][side], 2 * index + side);
    }
  }

  STICTION_HD void linearise(int index) const {
    const Pair<double, T> pair{*this, bodies_of(form, index)};
    if (index < form.contact_count) {
      const Contact<T>& contact = form.contacts[index];
      terms[index] = {frame_of(as<double>(contact), centres_of<double>(form, pair.bodies)),
                      {contact.compliance, contact.tangent_compliance}};
    }
    const Twists<double> first = jacobian(index, 0);
    const double zero = index < form.contact_count ? zero_diagonal<T>(terms[index].frame, pair)
                                                   : zero_diagonal(pair, first);
    const bool idle = unless_idle(dot(first, response(pair, first)), zero, 1.0) == 0;
    for (int side = 0; side < 2; ++side) {
      ends[index][side] =
          idle || block_of(*this, pair.bodies[side]) == kFixed ? kGround : pair.bodies[side];
    }
  }

  /// J v
  template <class Map>
  [[nodiscard]] STICTION_HD Vector3<double> rows(int index, const Twists<double>& v,
                                                 Map map) const {
    if (index < form.contact_count && std::is_same_v<Map, Identity>) {
      return rows_of(terms[index].frame, v);
    }
    Vector3<double> product{};
    for (int k = 0; k < 3; ++k) {
      if (k > 0 && index >= form.contact_count) break;
      const Twists<double> row = jacobian(index, k);
      product[k] = dot(mapped(row[0], map), v[0]) + dot(mapped(row[1], map), v[1]);
    }
    return product;
  }

  /// Jᵀ x for one entry of a list.
  template <class Map>
  [[nodiscard]] STICTION_HD Twist<double> wrench(int entry, const Vector3<double>& x,
                                                 Map map) const {
    const int index = entry / 2;
    const bool on_b = entry % 2 == 1;
    if (index >= form.contact_count) {
      const BoundedRow<T>& row = form.rows[index - form.contact_count];
      return times(mapped(as<double>(on_b ? row.jacobian_b : row.jacobian_a), map), x[0]);
    }
    const Frame<double>& frame = terms[index].frame;
    const Vector3<double> arm = frame.arms[entry % 2];
    Twist<double> sum{};
    for (int k = 0; k < 3; ++k) {
      const Vector3<double> axis = frame.axes[k];
      if constexpr (std::is_same_v<Map, Identity>) {
        sum.linear = plus(sum.linear, times(axis, on_b ? -x[k] : x[k]));
      } else {
        sum = plus(sum, times(mapped({axis, cross(arm, axis)}, map), x[k]));
      }
    }
    if constexpr (std::is_same_v<Map, Identity>) sum.angular = cross(arm, sum.linear);
    return sum;
  }

  /// M⁻¹ p for a rigid body.
  template <class Map>
  [[nodiscard]] STICTION_HD Twist<double> velocity_from(int body, const Twist<double>& p,
                                                        Map map) const {
    const InverseMass<T> given = this->inverse_mass(body);
    InverseMass<double> inverse_mass{as<double>(given.linear), as<double>(given.angular)};
    for (double& entry : inverse_mass.angular) entry = map(entry);
    Twist<double> velocity{};
    accelerate(velocity, inverse_mass, p);
    return velocity;
  }

  /// A constraint on a link moves every link of its articulation.
  template <class Visit>
  void for_each_moved_body(int own, const Visit& visit) const {
    const auto [a, b] = ends[own];
    for (const int end : {a, block_of(*this, a) == block_of(*this, b) ? kGround : b}) {
      if (end == kGround) continue;
      const Slice moved =
          this->is_link(end) ? form.articulations[this->articulations[end]].links : Slice{end, 1};
      for (int body = moved.first; body < moved.first + moved.count; ++body) {
        if (lists[body].count > 0) visit(body);
      }
    }
  }

  /// What the wrenches `p` of a constraint add to the velocity of a body that it moves.
  [[nodiscard]] Twist<double> velocity_of(int body, int own, const Twists<double>& p) const {
    if (!this->is_link(body)) {
      return velocity_from(body, p[ends[own][0] == body ? 0 : 1], Identity{});
    }
    const Link<T> link(*this, body);
    Twist<double> velocity{};
    for (int side = 0; side < 2; ++side) {
      if (block_of(*this, ends[own][side]) != block_of(*this, body)) continue;
      const Link<T> pushed(*this, ends[own][side]);
      for (int j = 0; j < link.freedoms.count; ++j) {
        const double change = dot(as<double>(pushed.columns[j].response), p[side]);
        velocity = plus(velocity, times(as<double>(link.columns[j].jacobian), change));
      }
    }
    return velocity;
  }
};

}  // namespace stiction::kernels::math
