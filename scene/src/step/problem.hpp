#pragma once

// One step's problem in float64, island by island.
//
// Each constraint is a very stiff spring that remembers its force. So its law holds for
//
//   u = J v - target + compliance x + give (x - x₀)
//
// where x₀ is the last step's impulse. That is one proximal step (Rockafellar 1976), which always
// has an answer. At rest x = x₀, so it is exactly rigid, and nothing creeps.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "math/bodies/faults.hpp"
#include "math/residual.hpp"
#include "step/constants.hpp"
#include "stiction/step/stepper.hpp"

namespace stiction::step {

namespace math = kernels::math;
using math::cross;
using math::dot;
using math::minus;
using math::plus;
using math::times;

using Triple = Vector3<double>;
using Motion = Twist<double>;

STICTION_HD double norm(const Triple& v) { return std::sqrt(dot(v, v)); }
STICTION_HD Motion minus(const Motion& a, const Motion& b) { return plus(a, times(b, -1.0)); }

template <class Array>
auto part(Array& array, Slice slice) {
  return std::span(array).subspan(slice.first, slice.count);
}

template <class Element>
STICTION_HD std::span<Element> part(Element* array, Slice slice) {
  return {array + slice.first, static_cast<std::size_t>(slice.count)};
}

/// The caller's arrays, in host memory.
template <class T>
struct Input {
  std::span<const StepBody<T>> bodies;
  std::span<const StepContact<T>> contacts;
  std::span<const StepRow<T>> rows;
  std::span<const Articulation> articulations;
  std::span<const LinkColumn<T>> columns;
};

struct Body {
  /// Sums over its joints: the inertia that they ask for, and by those weights their arms and the
  /// spins beyond them.
  struct Tension {
    double inertia = 0;
    Triple line{};
    Triple spins{};
  };

  math::InverseMass<double> inverse_mass{};
  Triple centre{};
  Motion before{};    ///< Its velocity at the start of the step.
  Motion free{};      ///< With the forces, and without impulses.
  Motion velocity{};  ///< With both.
  Motion wrench{};    ///< The sum of its impulses, about its centre.
  Motion push{};      ///< The velocity of its correction.
  Tension tension{};
  double size = 0;  ///< 0 if nothing tells it.
  int source = 0;   ///< In the caller's array.
  int articulation = -1;
  int node = -1;  ///< In its island's kept factors.

  [[nodiscard]] STICTION_HD double mass() const {
    const double inverse = math::largest_magnitude(inverse_mass.linear);
    return inverse > 0 ? 1 / inverse : 0;
  }

  /// About that of its fastest point.
  [[nodiscard]] STICTION_HD double speed_of(const Motion& motion) const {
    return math::largest_magnitude(motion.linear) +
           math::largest_magnitude(motion.angular) * (size > 0 ? size : 1);
  }
};

/// What contacts and rows have in common. A row uses the first of three entries.
struct Spring {
  Triple impulse{};
  Triple remembered{};  ///< x₀
  double give = 0;
  /// Its first entry of J M⁻¹ Jᵀ, or 0 if it moves nothing.
  double diagonal = 0;
  /// The part of its residual that the caller's precision accounts for.
  double rounding = 0;
  /// The speed at which a correction should open it. A negative one is room to close.
  double push = 0;
  /// The part of its target that may do no net work: it keeps a joint from drifting, or presses on
  /// a squeezed body.
  double bias = 0;
  int source = 0;
};

/// Its normal is a unit vector, and its tangents are given.
struct ContactConstraint : Contact<double>, Spring {  // NOLINT(misc-multiple-inheritance)
  /// It has a stiffness, and it overlaps by more than that has been compressed.
  bool is_soft = false;
  bool sags = false;
  /// What its damper keeps of that compression through the step. Before it is posed, the most that
  /// it can have.
  double compression = 0;
  /// What a kinematic body adds to the speed at which it opens.
  double driven = 0;
  /// How far it has slipped while it was to stick, in world axes.
  Triple creep{};
};

struct RowConstraint : BoundedRow<double>, Spring {  // NOLINT(misc-multiple-inheritance)
  double driven_drift = 0;                           ///< The curvature term of a kinematic body.
  double error = 0;
  double earlier_error = 0;  ///< Its size in the last step, or infinite.
  double erp = 0;
  bool is_baumgarte = false;
  /// Turns its impulse into that of a force at the bodies' size.
  double leverage = 1;
  int sweeps = 0;
  bool is_motor = false;

  /// It is to hold a position, and not a speed or a force.
  [[nodiscard]] bool is_firm() const { return !is_motor && scaled_by < 0 && compliance == 0; }
  [[nodiscard]] bool is_equality() const { return is_firm() && lower < 0 && upper > 0; }
};

/// The memory knows a group by this.
struct Key {
  std::uint64_t value = 0;
  bool is_id = false;
  bool of_rows = false;

  bool operator==(const Key&) const = default;

  /// Without an id, the order of the two bodies may change from one point to the next.
  template <class Element>
  static STICTION_HD std::array<int, 2> ends_of(const Element& element) {
    if (element.id == 0 && element.a < element.b) return {element.b, element.a};
    return {element.a, element.b};
  }

  template <class Element>
  static STICTION_HD Key of(const Element& element, bool of_rows) {
    const auto [a, b] = ends_of(element);
    const auto pair = static_cast<std::uint64_t>(a) << 32 | static_cast<unsigned>(b);
    return {element.id != 0 ? element.id : pair, element.id != 0, of_rows};
  }

  // Fibonacci hashing (Knuth 1973).
  [[nodiscard]] STICTION_HD std::size_t hash() const {
    return (value ^ value >> 29) * 0x9E37'79B9'7F4A'7C15U >> 32;
  }
};

/// How far some constraints are from rest. Each is the largest of theirs.
struct Demand {
  /// The residual without any impulse.
  double need = 0;
  /// The speed that an impulse must stop and that the memory does not foresee.
  double impact = 0;
  /// The same, with the slipping and the parting of loaded constraints.
  double unrest = 0;
  /// A remembered impulse, as the velocity that it would give the constraint's own bodies.
  double load = 0;
  /// The target of a constraint whose force has no bound.
  double drive = 0;
  /// The impulse that a motor may have.
  double strength = 0;
  double depth = 0;  ///< Of an overlap that is to be corrected.
  double push = 0;
  bool sags = false;

  [[nodiscard]] STICTION_HD bool is_calm() const { return unrest <= kCalm * need; }

  STICTION_HD void merge(const Demand& other) {
    using math::larger;
    *this = {
        larger(other.need, need),   larger(other.impact, impact), larger(other.unrest, unrest),
        larger(other.load, load),   larger(other.drive, drive),   larger(other.strength, strength),
        larger(other.depth, depth), larger(other.push, push),     other.sags || sags};
  }
};

/// Where a group lies in the problem.
struct GroupPlace {
  Key key{};
  /// In the caller's array, and in the problem's, where a body that cannot move is kGround.
  std::array<int, 2> given{};
  std::array<int, 2> bodies{};
  Slice constraints{};
  int island = -1;
};

/// A manifold or a joint: the contacts, or the rows, that share a key.
struct Group : GroupPlace {
  int earlier = -1;  ///< Its place in the memory, or -1.
  int age = 0;       ///< In steps.
  double size = 0;
  /// The impulse that its constraints are to be stiff for, and the mass that they feel.
  double load = 0;
  double mass = 0;
  double turning_mass = 0;  ///< It stands in for that where rows only turn their bodies.
  /// A joint's largest impulse of late.
  double tension = 0;
  Demand demand{};
};

/// Jᵀx of a group, on its two bodies.
using GroupWrenches = std::array<Motion, 2>;

class KeptFactors;

/// What an island hands on to the next step.
struct IslandHistory {
  std::shared_ptr<KeptFactors> factors{};
  /// These three are nominal seconds for each contact: what it may borrow, an iteration of a method
  /// on the impulses, and a factorisation for the velocities.
  double credit = 0;
  double iteration_cost = 0;
  double factor_cost = 0;
  /// The island's largest weight since those two were first measured.
  double costed_weight = 0;
  /// The work that the biases have done beyond what the steps have lost.
  double energy_debt = 0;
  /// Steps for which those biases are still withheld.
  int withholding = 0;
  /// Steps until it may be factorised again, and since that last helped.
  int wait = 0;
  int unsolved_steps = 0;
  /// Sweeps have failed where a factorisation has not.
  bool prefers_factors = false;
  bool yields = false;
  /// Its last sweeps have ended unsolved.
  bool outlasts_sweeps = false;
};

struct Island {
  World span{};
  Slice groups{};
  /// For the passes over its own groups. Several are only for an island that is much of the step.
  int threads = 1;
  Demand demand{};
  IslandHistory history{};
  double mass = 0;
  double mass_ratio = 1;
  double size = HUGE_VAL;  ///< The least of its groups'.
  /// The root of its mean square speed, and the most that the forces add to a body's in a step.
  double speed = 0;
  double pull = 0;
  /// Its worst residual is divided by this to give its error.
  double divisor = 1;
  bool is_cold = false;
  bool is_calm = false;
  bool has_joint_loop = false;
  /// It would show if sweeps left it unsolved. In a tumbling heap it does not.
  bool is_hard = false;

  // These are from the last measurement.
  double error = HUGE_VAL;
  /// The work of its impulses beyond that of its targets, without and with their biases.
  std::array<double, 2> excess_work{};
  double curvature = 0;  ///< xᵀW x

  Method method = Method::pgs;
  /// A named GPU has swept it before any other method had a turn.
  bool is_swept_first = false;
  /// Its velocities are those of the step, and no method is to go on.
  bool is_done = false;
  /// Its velocities are not those of its impulses, but nearer to the answer.
  bool has_primal_velocities = false;
  bool has_overflowed = false;
  bool is_squeezed = false;
  bool has_pressed_contacts = false;
  bool has_conceded = false;
  /// It is unsolved, and its targets may be raising its load without bound.
  bool is_overloaded = false;
  std::int64_t iterations = 0;
  int factorisations = 0;
  double work = 0;

  [[nodiscard]] int constraints() const { return span.contacts.count + span.rows.count; }
  [[nodiscard]] bool is_jointed() const { return span.rows.count > span.contacts.count; }
  /// In contacts, by which work is counted.
  [[nodiscard]] double weight() const { return span.contacts.count + span.rows.count / 3.0; }
};

inline bool may_factorise(const StepSettings& settings) {
  return settings.tolerance > 0 && settings.method == Method::automatic && settings.budget > 0 &&
         (settings.max_sweeps == 0 || settings.max_sweeps >= kFewestSweepsForFactorising);
}

/// What the laws of one group need to know of their step, on either back end.
struct StepView {
  double seconds = 0;
  StepSettings settings{};
  const Body* bodies = nullptr;
  const Articulation* articulations = nullptr;
  const LinkColumn<double>* columns = nullptr;

  [[nodiscard]] STICTION_HD bool is_rigid() const { return settings.tolerance == 0; }

  /// A link's columns, one for each freedom of its articulation.
  [[nodiscard]] STICTION_HD std::span<const LinkColumn<double>> columns_of(int link) const {
    const Articulation& whole = articulations[bodies[link].articulation];
    const int count = whole.freedoms.count;
    return part(columns, {whole.first_column + (link - whole.links.first) * count, count});
  }
};

struct Problem {
  double seconds = 0;
  StepSettings settings{};
  int threads = 1;
  /// A GPU takes the factorisations that are large enough to gain from it.
  Device device = Device::cpu(1);

  std::vector<Body> bodies;
  std::vector<ContactConstraint> contacts;
  std::vector<RowConstraint> rows;
  std::vector<Articulation> articulations;
  std::vector<LinkColumn<double>> columns;
  std::vector<double> joint_changes;
  std::vector<double> joint_pushes;
  std::vector<Group> groups;
  /// Those of one island after another.
  std::vector<int> groups_by_island;
  std::vector<Island> islands;
  /// These three are for the threads that sum an island's wrenches. Body i has the entries of
  /// `incident` from incident_starts[i] on, and each is twice a group plus the body's side of it.
  std::vector<GroupWrenches> group_wrenches;
  std::vector<int> incident;
  std::vector<int> incident_starts;

  [[nodiscard]] StepView view() const {
    return {seconds, settings, bodies.data(), articulations.data(), columns.data()};
  }
  [[nodiscard]] bool is_rigid() const { return settings.tolerance == 0; }
  [[nodiscard]] bool may_factorise() const { return step::may_factorise(settings); }
  [[nodiscard]] bool is_solved(const Island& island) const {
    return !is_rigid() && island.error <= settings.tolerance;
  }

  template <class Visit>
  void for_each_constraint(const Island& island, const Visit& visit) {
    for (ContactConstraint& contact : part(contacts, island.span.contacts)) visit(contact);
    for (RowConstraint& row : part(rows, island.span.rows)) visit(row);
  }

  template <class Visit>
  void for_each_group(const Island& island, const Visit& visit) {
    for (const int group : part(groups_by_island, island.groups)) visit(groups[group]);
  }

  template <class Visit>
  void for_each_constraint(const Group& group, const Visit& visit) {
    if (group.key.of_rows) {
      for (RowConstraint& row : part(rows, group.constraints)) visit(row);
    } else {
      for (ContactConstraint& contact : part(contacts, group.constraints)) visit(contact);
    }
  }
};

}  // namespace stiction::step
