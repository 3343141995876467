// The loads that an island can bear form a convex set. Seen from above, at the radius tan θ for a
// tilt of θ, it is a convex region about the upright load, and the margin is its nearest edge. One
// linear program finds the edge in one direction. The polygon of those points lies within the
// region, so the margin is between that polygon's nearest side and its nearest corner.

#include "stability/margin.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace stiction::statics {
namespace {

constexpr double kRightAngle = 90 * kOneDegree;

/// The search ends when the polygon's nearest side is at this part of its nearest corner. A circle,
/// which is the worst case, takes 16 directions.
constexpr double kProvenShare = 0.97;

/// Thin pyramids that hold this part of the margin so far spare the whole ones their program.
constexpr double kNearEnough = 0.99;

/// How often the edges of the pyramids are turned after the angle that was found.
constexpr int kMostRounds = 24;

/// A mechanism is followed to its own worst direction if that lowers the margin by more than this.
constexpr double kWorthFollowing = 1e-4;

/// A margin below this is rounding, and counts as 0.
constexpr double kNoMargin = 0.005 * kOneDegree;

/// Along a chord the load is lighter than on the circle, which matters to a force with a bound:
/// at this length by at most 0.1%.
constexpr double kShortChord = 5 * kOneDegree;

/// A program whose s is this close to 1 has reached the end of its chord.
constexpr double kEndOfChord = 1 - 1e-4;

/// No direction is sampled twice, so this only bounds the work on a region that rounding frays.
constexpr std::size_t kMostDirections = 64;

double radius_of(double angle) { return std::tan(std::min(angle, kRightAngle - kNoMargin)); }

class MarginSearch {
 public:
  MarginSearch(const Structure& structure, const Island& island, const Balance& balance,
               ProgramRunner& runner, Weakness& weakest)
      : structure_(&structure),
        island_(&island),
        balance_(&balance),
        thin_(balance.thinned()),
        runner_(&runner),
        weakest_(&weakest) {}

  [[nodiscard]] Status status() const { return status_; }

  void search_towards(const Vec& towards) { probe(towards, weakest_->tilt.angle); }

  void search_all_round() {
    first_ = perpendicular_to(structure_->down);
    for (int quarter = 0; quarter < 4; ++quarter) sample(quarter * kRightAngle);
    // A convex cone that reaches past the horizon on four sides holds every direction.
    if (balance_->is_homogeneous() && weakest_->tilt.angle > kRightAngle + kOneDegree) return;
    while (!is_over()) {
      const auto [radius, bearing] = nearest_side();
      if (radius >= kProvenShare * radius_of(weakest_->tilt.angle) || !sample(bearing)) return;
    }
  }

 private:
  /// Where the load stopped on its way.
  struct Limit {
    double angle = 0;
    std::vector<Screw> velocities{};  ///< Empty if nothing gave way.
  };

  [[nodiscard]] bool is_over() const {
    return status_ != Status::solved || weakest_->tilt.angle == 0 ||
           radii_.size() >= kMostDirections;
  }

  /// The distance and bearing of the polygon's nearest point.
  [[nodiscard]] std::pair<double, double> nearest_side() const {
    const auto point = [](const std::pair<const double, double>& sample) {
      return sample.second * Vec{std::cos(sample.first), std::sin(sample.first), 0};
    };
    Vec from = point(*radii_.rbegin());
    Vec nearest = from;
    for (const auto& sample : radii_) {
      const Vec side = point(sample) - from;
      const Vec foot = from + std::clamp(-dot(from, side) / dot(side, side), 0.0, 1.0) * side;
      if (length(foot) < length(nearest)) nearest = foot;
      from = point(sample);
    }
    return {length(nearest), std::atan2(nearest.y, nearest.x)};
  }

  /// Finds the edge at a bearing, and then wherever what gave way would do so sooner. Returns
  /// whether the bearing was new.
  bool sample(double bearing) {
    const std::size_t known = radii_.size();
    const Vec second = cross(structure_->down, first_);
    while (!is_over() && is_new(bearing = std::remainder(bearing, kFullTurn))) {
      const Vec towards = std::cos(bearing) * first_ + std::sin(bearing) * second;
      const Limit limit = probe(towards, far_enough());
      radii_[bearing] = radius_of(limit.angle);

      const Vec worst = unit(across(drift_of(limit.velocities), structure_->down));
      const double promised = radii_[bearing] * dot(worst, towards);
      if (!(promised > 0 && promised < (1 - kWorthFollowing) * radius_of(weakest_->tilt.angle))) {
        break;
      }
      bearing = std::atan2(dot(worst, second), dot(worst, first_));
    }
    return radii_.size() > known;
  }

  /// A program that reaches its end is quick, so it goes no further than the proof needs. Four
  /// corners prove a margin from √2 times as far out, and further ones between them from 1.15.
  [[nodiscard]] double far_enough() const {
    const double least = weakest_->tilt.angle;
    if (least >= kRightAngle) return least;
    return std::atan((radii_.size() < 4 ? std::numbers::sqrt2 : 1.15) * std::tan(least));
  }

  [[nodiscard]] bool is_new(double bearing) const {
    return std::ranges::none_of(radii_, [&](const auto& sample) {
      return std::abs(std::remainder(sample.first - bearing, kFullTurn)) < kOneDegree / 2;
    });
  }

  /// The motion of the centre of gravity, up to a factor. Gravity does most work along it.
  [[nodiscard]] Vec drift_of(const std::vector<Screw>& velocities) const {
    Vec drift;
    for (std::size_t i = 0; i < velocities.size(); ++i) {
      drift += length(structure_->parts[island_->parts[i]].weight) * velocities[i].linear;
    }
    return drift;
  }

  /// Tilts by up to `most`, and records a new weakest point.
  Limit probe(const Vec& towards, double most) {
    Tilt aim{towards, std::min(weakest_->tilt.angle, kRightAngle / 2)};
    // Most directions need only be shown to be no worse, and thin pyramids often do that.
    if (thin_ && weakest_->island != nullptr) {
      const Limit rough = tilt_until_it_gives(*thin_, aim, most);
      const bool no_worse = rough.angle >= kNearEnough * weakest_->tilt.angle;
      if (std::exchange(status_, Status::solved) == Status::solved && no_worse) {
        return {rough.angle};
      }
    }
    Limit limit = tilt_until_it_gives(*balance_, aim, most);
    // On a slope, the direction of sliding depends on the angle, which is known only now.
    for (int round = 0; round < kMostRounds && limit.angle < weakest_->tilt.angle; ++round) {
      const Tilt found{towards, limit.angle};
      if (found.angle < kNoMargin || !balance_->edges_differ(aim, found)) break;
      aim = found;
      Limit again = tilt_until_it_gives(*balance_, aim, most);
      if (again.angle <= (1 + kWorthFollowing) * limit.angle) break;
      limit = std::move(again);
    }
    if (limit.angle < kNoMargin) limit.angle = 0;
    if (!limit.velocities.empty() && limit.angle < weakest_->tilt.angle) {
      *weakest_ = {{towards, limit.angle}, island_, limit.velocities};
    }
    return limit;
  }

  Limit tilt_until_it_gives(const Balance& balance, const Tilt& aim, double most) {
    const double stride = balance.is_homogeneous() ? kRightAngle : kShortChord;
    for (int chord = 0; chord * stride < most - kNoMargin && status_ == Status::solved; ++chord) {
      const double from = chord * stride;
      const double span = std::min(stride, most - from);
      const ProgramAnswer answer =
          runner_->solve(balance.tilting({aim.towards, from}, {aim.towards, from + span}, aim));
      // The last chord's end was only nearly reached.
      if (chord > 0 && answer.status == Status::infeasible) {
        return {from, balance.velocities(answer.duals)};
      }
      status_ = answer.status;
      if (status_ != Status::solved || answer.x.back() >= kEndOfChord) continue;
      const double s = answer.x.back();
      return {from + std::atan2(s * std::sin(span), 1 - s + s * std::cos(span)),
              balance.velocities(answer.duals)};
    }
    return {most};
  }

  const Structure* structure_;
  const Island* island_;
  const Balance* balance_;
  std::optional<Balance> thin_;
  ProgramRunner* runner_;
  Weakness* weakest_;
  Status status_ = Status::solved;
  Vec first_{};                     ///< The direction of bearing 0.
  std::map<double, double> radii_;  ///< By bearing.
};

}  // namespace

Status search_margin(const Structure& structure, const Island& island, const Balance& balance,
                     const std::optional<Vec>& towards, ProgramRunner& runner, Weakness& weakest) {
  if (!balance.has_weight()) return Status::solved;
  MarginSearch search(structure, island, balance, runner, weakest);
  towards ? search.search_towards(*towards) : search.search_all_round();
  return search.status();
}

}  // namespace stiction::statics
