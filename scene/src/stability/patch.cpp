// Bullet finds one point a step between most shapes, keeps at most four, and finds none across a
// gap. A margin needs the whole region that touches, so it is found here: a normal, the face or
// edge of each piece along it, and the overlap of those two.

#include "stability/patch.hpp"

#include <BulletCollision/NarrowPhaseCollision/btGjkEpaPenetrationDepthSolver.h>
#include <BulletCollision/NarrowPhaseCollision/btGjkPairDetector.h>
#include <BulletCollision/NarrowPhaseCollision/btPointCollector.h>
#include <BulletCollision/NarrowPhaseCollision/btVoronoiSimplexSolver.h>

#include <algorithm>
#include <limits>

namespace stiction::statics {
namespace {

using Outline = std::vector<Vec>;

/// Twice the area of a polygon, along its normal.
Vec area_vector(const Outline& outline) {
  Vec sum;
  for (std::size_t i = 2; i < outline.size(); ++i) {
    sum += cross(outline[i - 1] - outline[0], outline[i] - outline[0]);
  }
  return sum;
}

/// 4 area / perimeter, which is from one to two times a convex polygon's least width.
double breadth(const Outline& outline) {
  double perimeter = 0;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    perimeter += length(outline[(i + 1) % outline.size()] - outline[i]);
  }
  return perimeter > 0 ? 2 * length(area_vector(outline)) / perimeter : 0;
}

/// A piece's feature, with points that are in line reduced to the two ends.
Outline feature_of(const Piece& piece, const Vec& direction, double noise) {
  Outline outline = piece.feature(direction);
  if (outline.size() <= 2 || breadth(outline) > noise) return outline;
  const auto furthest_from = [&](const Vec& start) {
    return std::ranges::max(outline, {}, [&](const Vec& point) { return length(point - start); });
  };
  const Vec end = furthest_from(outline[0]);
  return {end, furthest_from(end)};
}

Vec normal_by_gjk(const Piece& a, const Piece& b) {
  btVoronoiSimplexSolver simplex;
  btGjkEpaPenetrationDepthSolver depth;
  btGjkPairDetector::ClosestPointInput input;
  input.m_transformA = a.pose();
  input.m_transformB = b.pose();
  btPointCollector closest;
  btGjkPairDetector(&a.shape(), &b.shape(), &simplex, &depth)
      .getClosestPoints(input, closest, nullptr);
  return closest.m_hasResult ? vec(closest.m_normalOnBInWorld) : Vec{};
}

/// The normal is the direction n that maximises the separation, min n·a − max n·b. GJK finds it
/// only roughly, so the directions that would be exact compete with its answer.
class NormalSearch {
 public:
  NormalSearch(const Piece& a, const Piece& b, double gap, double noise) : a_(&a), b_(&b) {
    for (const Piece* piece : {&b, &a}) {
      // The edges within a mesh are no kerbs, so a triangle's face wins a near tie.
      const bool is_triangle = piece->shape().getShapeType() == TRIANGLE_SHAPE_PROXYTYPE;
      for (const Vec& normal : piece->normals()) consider(normal, is_triangle ? gap : noise);
    }
    for (const Vec& edge : a.edges()) {
      for (const Vec& other : b.edges()) consider(cross(edge, other), 0);
    }
    if (widest_ > gap) return;
    const bool boxes = a.normals().size() == 3 && b.normals().size() == 3;
    if (!boxes) consider_round_and_many_sided(noise);
  }

  [[nodiscard]] const Vec& normal() const { return normal_; }
  [[nodiscard]] double separation() const { return widest_; }

 private:
  void consider_round_and_many_sided(double noise) {
    const Vec offset = vec(a_->pose().getOrigin()) - vec(b_->pose().getOrigin());
    consider(offset, 0);
    for (const Piece* piece : {a_, b_}) {
      if (piece->edges().size() == 1) consider(across(offset, piece->edges()[0]), 0);
    }
    consider(normal_by_gjk(*a_, *b_), -noise);
    if (length(normal_) == 0) consider({0, 1, 0}, 0);

    const Outline of_a = feature_of(*a_, -normal_, noise);
    const Outline of_b = feature_of(*b_, normal_, noise);
    consider(area_vector(of_b), noise);
    consider(area_vector(of_a), noise);
    consider(cross(of_a.back() - of_a.front(), of_b.back() - of_b.front()), 0);
  }

  void consider(const Vec& axis, double bonus) {
    if (!(length(axis) > 0)) return;
    for (const Vec& normal : {unit(axis), -unit(axis)}) {
      const double separation = -a_->reach(-normal) - b_->reach(normal);
      widest_ = std::max(widest_, separation);
      if (separation + bonus <= best_score_) continue;
      best_score_ = separation + bonus;
      normal_ = normal;
    }
  }

  const Piece* a_;
  const Piece* b_;
  Vec normal_{};
  double best_score_ = -std::numeric_limits<double>::infinity();
  double widest_ = -std::numeric_limits<double>::infinity();
};

/// The part of a point, segment or polygon where an affine function is not positive.
template <class Excess>
Outline clipped(const Outline& outline, const Excess& excess) {
  Outline kept;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Vec& from = outline[i];
    const Vec& to = outline[(i + 1) % outline.size()];
    const double here = excess(from);
    const double there = excess(to);
    if (here <= 0) kept.push_back(from);
    if ((here <= 0) != (there <= 0)) kept.push_back(from + here / (here - there) * (to - from));
  }
  return kept;
}

/// The part of `subject` that lies over `base`, whose corners run anticlockwise about `up`.
Outline overlap(Outline subject, const Outline& base, const Vec& up, double noise) {
  const auto keep_behind = [&](const Vec& start, const Vec& outwards) {
    subject = clipped(subject, [&](const Vec& x) { return dot(x - start, outwards) - noise; });
  };
  if (base.size() > 2) {
    for (std::size_t i = 0; i < base.size(); ++i) {
      keep_behind(base[i], unit(cross(base[(i + 1) % base.size()] - base[i], up)));
    }
  } else if (subject.size() == 2) {
    const Vec along = unit(across(base[1] - base[0], up));
    const Vec sideways = cross(along, up);
    const bool crosses = std::abs(dot(unit(subject[1] - subject[0]), sideways)) > kFacingAngle;
    keep_behind(base[0], crosses ? sideways : -along);
    keep_behind(base[1], crosses ? -sideways : along);
  }
  return subject;
}

/// The normal of the plane through a feature that is most nearly across `up`.
Vec plane_normal(const Outline& feature, const Vec& up) {
  if (feature.size() > 2) return area_vector(feature);
  return across(up, unit(feature.back() - feature.front()));
}

Outline without_repeats(const Outline& outline, double distance) {
  Outline distinct;
  for (const Vec& point : outline) {
    const auto is_near = [&](const Vec& known) { return length(known - point) <= distance; };
    if (std::ranges::none_of(distinct, is_near)) distinct.push_back(point);
  }
  return distinct;
}

}  // namespace

Patch patch_between(const Piece& a, const Piece& b, double gap, double noise) {
  const NormalSearch search(a, b, gap, noise);
  if (!(search.separation() <= gap)) return {};

  Vec up = search.normal();
  Outline subject = feature_of(a, -up, noise);
  Outline base = feature_of(b, up, noise);
  if (subject.size() > base.size()) {
    subject.swap(base);
    up = -up;
  }
  Outline region = overlap(subject, base, up, noise);

  // Faces that meet only along their rims, as diagonal neighbours in a grid do, carry nothing.
  const double least_breadth = std::min({gap, breadth(subject) / 10, breadth(base) / 10});
  if (subject.size() > 2 && breadth(region) < least_breadth) return {};

  const Vec plane = plane_normal(base, up);
  const auto height = [&](const Vec& x) { return dot(x - base[0], plane) / dot(up, plane); };
  region = clipped(region, [&](const Vec& x) { return height(x) - gap; });
  for (Vec& corner : region) corner += -height(corner) / 2 * up;
  return {search.normal(), without_repeats(region, 4 * noise)};
}

}  // namespace stiction::statics
