#include "stability/balance.hpp"

#include <algorithm>
#include <map>

namespace stiction::statics {
namespace {

/// The most that a joint carries, in weights of its island. The rounding in redundant joints, such
/// as a door's two hinges, would otherwise be a lever for forces without bound.
constexpr double kMostJointLoad = 1e3;

/// A sum this small beside its terms is a rounded zero. As an entry, it would spoil PDHG's scaling.
constexpr double kResidue = 1e-13;

/// An edge this close to another, in radians, would widen its pyramid by no more than this share.
constexpr double kSameEdge = 2e-4;

/// Gravity that is this close to a normal has no direction along the surface.
constexpr double kLevel = 1e-4;

/// A smaller island's programs take milliseconds.
constexpr std::size_t kTouchesWorthThinning = 200;
constexpr int kThinSides = 2;

/// Bullet scales the direction of friction along each body's axes.
Vec anisotropic(Vec tangent, const Touch& touch) {
  for (const btCollisionObject* object : {touch.object_a, touch.object_b}) {
    if (!object->hasAnisotropicFriction()) continue;
    tangent = frame_of(object->getWorldTransform())
                  .scaled(tangent, vec(object->getAnisotropicFriction()));
  }
  return across(tangent, touch.normal);
}

}  // namespace

void Columns::add_entry(int row, double value) {
  if (value == 0) return;
  rows.push_back(row);
  values.push_back(value);
}

void Columns::end_column(double least, double most, double price) {
  if (rows.size() > kMaxProgramElements) throw InputError("an island has too many contacts");
  starts.push_back(static_cast<int>(rows.size()));
  lower.push_back(least);
  upper.push_back(most);
  cost.push_back(price);
}

LinearProgram<double> Columns::view() const {
  return {cost,      {row_lower.size(), cost.size(), starts, rows, values, Layout::column_major},
          row_lower, row_upper,
          lower,     upper};
}

Balance::Balance(const Structure& structure, const Island& island, int sides, double slack)
    : structure_(&structure), island_(&island), sides_(sides), slack_(slack) {
  for (const int index : island.parts) {
    const Part& part = structure.parts[index];
    force_unit_ += part.mass * structure.gravity + length(part.load.linear);
    longest_arm_ = std::max({longest_arm_, part.gyration,
                             length(part.centre - structure.parts[island.parts.front()].centre)});
    if (length(part.load.linear) + length(part.load.angular) > 0) homogeneous_ = false;
    for (const int freedom : part.freedoms) {
      if (rows_.emplace(freedom, freedoms_.size()).second) freedoms_.push_back(freedom);
    }
  }
  upright_.row_lower.resize(freedoms_.size());
  upright_.row_upper.resize(freedoms_.size());
  require_load({}, slack_, upright_);
  for (const int touch : island.touches) add_touch(touch);
  for (const int tie : island.ties) add_tie(structure.ties[tie]);
}

std::optional<Balance> Balance::thinned() const {
  if (island_->touches.size() < kTouchesWorthThinning) return std::nullopt;
  return Balance(*structure_, *island_, kThinSides, slack_);
}

double Balance::unit_of(int row) const {
  const Freedom& freedom = structure_->freedoms[freedoms_[row]];
  const double unit = structure_->gravity * std::sqrt(freedom.mass * freedom.inertia);
  return unit > 0 ? unit : structure_->gravity;  // A link may have no mass.
}

bool Balance::has_weight() const {
  return std::ranges::any_of(island_->parts,
                             [&](int part) { return length(structure_->parts[part].weight) > 0; });
}

Vec Balance::gravity_at(const Tilt& tilt) const {
  return std::cos(tilt.angle) * structure_->down + std::sin(tilt.angle) * tilt.towards;
}

std::vector<double> Balance::load(const Tilt& tilt) const {
  const Vec axis = cross(structure_->down, tilt.towards);
  std::vector<double> load(freedoms_.size());
  for (const int index : island_->parts) {
    const Part& part = structure_->parts[index];
    Screw wrench = part.load;
    wrench.linear += turned(part.weight, axis, tilt.angle);
    for (const int freedom : part.freedoms) {
      const int row = rows_.at(freedom);
      load[row] += structure_->freedoms[freedom].share_of(wrench, part.centre) / unit_of(row);
    }
  }
  return load;
}

void Balance::require_load(const Tilt& tilt, double slack, Columns& program) const {
  const std::vector<double> w = load(tilt);
  for (std::size_t row = 0; row < w.size(); ++row) {
    program.row_lower[row] = -w[row] - slack;
    program.row_upper[row] = -w[row] + slack;
  }
}

void Balance::add_shares(int part, const Screw& wrench, const Vec& point, Columns& program) const {
  if (part == kFixed) return;
  for (const int freedom : structure_->parts[part].freedoms) {
    const int row = rows_.at(freedom);
    const Freedom& way = structure_->freedoms[freedom];
    const double share = way.share_of(wrench, point);
    const double terms =
        length(wrench.linear) *
        (length(way.twist.linear) + length(way.twist.angular) * length(point - way.origin));
    if (std::abs(share) <= kResidue * terms) continue;
    program.add_entry(row, share * force_unit_ / unit_of(row));
  }
}

void Balance::add_wrench(const Touch& touch, const Screw& wrench, Columns& program) const {
  add_shares(touch.a, wrench, touch.point, program);
  add_shares(touch.b, -1 * wrench, touch.point, program);
  program.end_column(0, kNoLimit);
}

/// Friction on body a that opposes gravity, if a is the one that rests on b; or zero.
Vec Balance::resisting_tangent(const Touch& touch, const Tilt& tilt) const {
  const Vec downhill = across(gravity_at(tilt), touch.normal);
  if (length(downhill) < kLevel) return {};
  return dot(structure_->down, touch.normal) > kLevel ? unit(downhill) : -unit(downhill);
}

/// A pyramid has an edge straight uphill, or on the level one along an axis of its body.
Vec Balance::first_tangent(const Touch& touch) const {
  const Vec uphill = resisting_tangent(touch, {});
  if (length(uphill) > 0) return uphill;
  const Frame body = frame_of(touch.object_a->getWorldTransform());
  return unit(across(std::abs(dot(body.x, touch.normal)) < 0.9 ? body.x : body.z, touch.normal));
}

/// The resisting tangent, or zero if the pyramid has that edge already.
Vec Balance::added_tangent(const Touch& touch, const Tilt& aim) const {
  const Vec tangent = resisting_tangent(touch, aim);
  const Vec first = first_tangent(touch);
  const double turn = std::atan2(dot(cross(first, tangent), touch.normal), dot(first, tangent));
  const bool is_new = std::abs(std::remainder(turn, kFullTurn / sides_)) > kSameEdge;
  return is_new && touch.friction > 0 ? tangent : Vec{};
}

// An edge is the force n + μ t. Rolling friction adds the torque μᵣ n × t, with unknowns that sum
// to no more than those of the edges, and spinning friction likewise ±μₛ n.
void Balance::add_edge(int index, const Vec& tangent, Columns& program,
                       std::vector<Source>& sources) const {
  const Touch& touch = structure_->touches[index];
  const int row = touch.rolling > 0 ? rolling_rows_.at(index) : -1;
  if (row >= 0) {
    program.add_entry(row, 1);
    sources.push_back({index, {{}, touch.rolling * cross(touch.normal, tangent)}});
    add_wrench(touch, sources.back().wrench, program);
    program.add_entry(row, -1);
    program.add_entry(row + 1, -1);
  }
  sources.push_back({index, {touch.normal + touch.friction * anisotropic(tangent, touch), {}}});
  add_wrench(touch, sources.back().wrench, program);
}

void Balance::add_touch(int index) {
  const Touch& touch = structure_->touches[index];
  if (touch.rolling > 0) {
    const int row = static_cast<int>(upright_.row_lower.size());
    rolling_rows_[index] = row;
    upright_.row_lower.resize(row + 2, -kNoLimit);
    upright_.row_upper.resize(row + 2, 0);
    for (const double spin : {-touch.spinning, touch.spinning}) {
      upright_.add_entry(row + 1, 1);
      sources_.push_back({index, {{}, spin * touch.normal}});
      add_wrench(touch, sources_.back().wrench, upright_);
    }
  }
  const Vec first = first_tangent(touch);
  const int edges = touch.friction > 0 || touch.rolling > 0 ? sides_ : 1;
  for (int edge = 0; edge < edges; ++edge) {
    add_edge(index, turned(first, touch.normal, kFullTurn * edge / edges), upright_, sources_);
  }
}

void Balance::add_tie(const Tie& tie) {
  if (tie.freedom >= 0) {
    const int row = rows_.at(tie.freedom);
    upright_.add_entry(row, force_unit_ / unit_of(row));
  } else {
    if (tie.a != kFixed) add_shares(tie.a, tie.on_a, structure_->parts[tie.a].centre, upright_);
    if (tie.b != kFixed) add_shares(tie.b, tie.on_b, structure_->parts[tie.b].centre, upright_);
  }
  const bool may_be_torque = length(tie.on_a.linear) + length(tie.on_b.linear) == 0;
  const double most = kMostJointLoad * (may_be_torque ? longest_arm_ : 1);
  const auto bound = [&](double force) {
    if (force != 0 && std::abs(force) < most * force_unit_) homogeneous_ = false;
    return std::clamp(force / force_unit_, -most, most);
  };
  upright_.end_column(bound(tie.lower), bound(tie.upper));
}

Columns Balance::tilting(const Tilt& from, const Tilt& to, const Tilt& aim) const {
  Columns program = upright_;
  require_load(from, slack_, program);
  std::vector<Source> unused;
  for (const int index : island_->touches) {
    const Vec tangent = added_tangent(structure_->touches[index], aim);
    if (length(tangent) > 0) add_edge(index, tangent, program, unused);
  }
  const std::vector<double> start = load(from);
  const std::vector<double> end = load(to);
  for (int row = 0; row < std::ssize(start); ++row) {
    if (std::abs(end[row] - start[row]) > kResidue) program.add_entry(row, end[row] - start[row]);
  }
  program.end_column(0, 1, -1);
  return program;
}

bool Balance::edges_differ(const Tilt& one, const Tilt& other) const {
  return std::ranges::any_of(island_->touches, [&](int index) {
    const Touch& touch = structure_->touches[index];
    return length(added_tangent(touch, one) - added_tangent(touch, other)) > kSameEdge;
  });
}

Columns Balance::accelerating() const {
  Columns program = upright_;
  require_load({}, 0, program);
  for (int row = 0; row < std::ssize(freedoms_); ++row) {
    program.add_entry(row, -1);
    program.end_column(-kNoLimit, kNoLimit);
  }
  return program;
}

std::vector<double> Balance::masses() const {
  std::vector<double> masses;
  masses.reserve(freedoms_.size());
  for (const int freedom : freedoms_) masses.push_back(structure_->freedoms[freedom].mass);
  return masses;
}

void Balance::report_forces(std::span<const double> x, Stability& stability) const {
  std::size_t column = 0;
  for (const int index : island_->touches) {
    Screw sum;
    for (; column < sources_.size() && sources_[column].touch == index; ++column) {
      sum += force_unit_ * x[column] * sources_[column].wrench;
    }
    const Touch& touch = structure_->touches[index];
    stability.contact_forces.push_back({touch.object_a->getWorldArrayIndex(),
                                        touch.object_b->getWorldArrayIndex(),
                                        to_bullet(touch.point), to_bullet(touch.normal),
                                        to_bullet(sum.linear), to_bullet(sum.angular)});
  }
  std::map<int, Screw> joints;
  for (const int index : island_->ties) {
    const Tie& tie = structure_->ties[index];
    if (tie.joint >= 0) joints[tie.joint] += force_unit_ * x[column] * tie.on_a;
    ++column;
  }
  for (const auto& [joint, sum] : joints) {
    stability.joint_forces.push_back(
        {.joint = joint, .force = to_bullet(sum.linear), .torque = to_bullet(sum.angular)});
  }
}

std::vector<Screw> Balance::motions(std::span<const double> speeds) const {
  std::vector<Screw> motions;
  for (const int index : island_->parts) {
    const Part& part = structure_->parts[index];
    Screw& motion = motions.emplace_back();
    for (const int of_part : part.freedoms) {
      const Freedom& freedom = structure_->freedoms[of_part];
      motion += speeds[rows_.at(of_part)] *
                Screw{freedom.velocity_at(part.centre), freedom.twist.angular};
    }
  }
  return motions;
}

std::vector<Screw> Balance::accelerations(std::span<const double> r) const {
  std::vector<double> speeds(freedoms_.size());
  for (int row = 0; row < std::ssize(speeds); ++row) {
    const double inertia = structure_->freedoms[freedoms_[row]].inertia;
    speeds[row] = inertia > 0 ? r[row] * unit_of(row) / inertia : 0;
  }
  return motions(speeds);
}

// No force does positive work against the multipliers y, so −y is a motion that they all allow.
std::vector<Screw> Balance::velocities(std::span<const double> multipliers) const {
  std::vector<double> speeds(freedoms_.size());
  for (int row = 0; row < std::ssize(speeds); ++row) speeds[row] = -multipliers[row] / unit_of(row);
  return motions(speeds);
}

}  // namespace stiction::statics
