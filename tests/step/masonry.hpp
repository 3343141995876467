#pragma once

// Structures of cubes that touch over parts of their faces, stepped by Stepper::enqueue.

#include <random>

#include "step/world.hpp"

namespace stiction::testing {

struct MasonryPlan {
  int length = 1;
  int depth = 1;
  int height = 1;
  /// Every other course is shifted by half a cube, and is one shorter.
  bool bonded = false;
  /// The masses are spread over this factor.
  double mass_ratio = 1;
  /// A share of the side. Each course starts up to this far above the one below.
  double looseness = 0;
  double side = 0.25;
  unsigned seed = 0;
};

template <class T>
struct Masonry : StepWorld<T> {
  using Vec = Eigen::Vector3d;

  /// A point of `a`, in its own axes, that meets the plane of the far face of `b` along an axis.
  struct Corner {
    int a = 0;
    int b = kGround;
    int axis = 2;
    Vec arm{};
  };

  explicit Masonry(const MasonryPlan& plan) { add(plan); }

  void add(const MasonryPlan& plan, const Vec& origin = Vec::Zero()) {
    std::mt19937 random(plan.seed);
    std::uniform_real_distribution<double> share(0, 1);
    const auto first = static_cast<int>(this->bodies.size());
    double lift = 0;
    for (int z = 0; z < plan.height; ++z) {
      const int odd = plan.bonded ? z % 2 : 0;
      for (int y = 0; y < plan.depth; ++y) {
        for (int x = 0; x < plan.length - odd; ++x) {
          const Vec place(x + 0.5 * odd, y, z + 0.5 + lift + plan.looseness * share(random));
          this->add_cube(origin + plan.side * place, plan.side,
                         std::pow(plan.mass_ratio, share(random)));
        }
      }
      lift += plan.looseness;
    }
    for (int a = first; a < std::ssize(this->bodies); ++a) {
      if (this->centres[a].z() < plan.side) join(a, kGround, Vec(0, 0, plan.side));
      for (int b = std::max(first, a - 2 * plan.length * plan.depth); b < a; ++b) {
        join(a, b, this->centres[a] - this->centres[b]);
      }
    }
    starts = this->centres;
  }

  void find_contacts() {
    this->prepare();
    for (const auto& [a, b, axis, arm] : corners) {
      const Vec normal = b == kGround ? Vec::Unit(axis) : Vec(this->turns[b] * Vec::Unit(axis));
      const double face =
          b == kGround ? 0 : normal.dot(this->centres[b]) + this->bodies[b].size / 2;
      const Vec at = this->centres[a] + this->turns[a] * arm;
      this->contacts.push_back({.a = a,
                                .b = b,
                                .point = this->rounded(at),
                                .normal = this->rounded(normal),
                                .gap = static_cast<T>(normal.dot(at) - face),
                                .mu = 0.5});
    }
    this->contact_forces.resize(this->contacts.size());
  }

  /// One step of the contacts as they stand, through the device's memory. It moves no body.
  QueuedStepReport solve(Stepper<T>& stepper, const Device& device) {
    const auto copy = [&]<class Element>(const std::vector<Element>& array) {
      return Vector<Element>(device, array);
    };
    const auto given_bodies = copy(this->bodies);
    const auto given_contacts = copy(this->contacts);
    auto after = copy(this->velocities);
    auto shifts = copy(this->corrections);
    auto forces = copy(this->contact_forces);
    auto places = copy(this->islands);
    Vector<QueuedStepReport> report(device, 1);
    stepper.enqueue(
        this->seconds, {given_bodies, given_contacts},
        {.velocities = after, .corrections = shifts, .contact_forces = forces, .islands = places},
        report);
    after.copy_to(this->velocities);
    shifts.copy_to(this->corrections);
    forces.copy_to(this->contact_forces);
    places.copy_to(this->islands);
    return report.to_host()[0];
  }

  QueuedStepReport advance(Stepper<T>& stepper, const Device& device) {
    find_contacts();
    const QueuedStepReport report = solve(stepper, device);
    this->move();
    return report;
  }

  [[nodiscard]] double travel() const {
    double most = 0;
    for (std::size_t body = 0; body < starts.size(); ++body) {
      most = std::max(most, (this->centres[body] - starts[body]).norm());
    }
    return most;
  }

  std::vector<Corner> corners;
  std::vector<Vec> starts;

 private:
  /// Adds the corners of the patch in which two faces overlap, if they are near.
  void join(int a, int b, const Vec& offset) {
    const double side = this->bodies[a].size;
    int axis = 0;
    const double distance = offset.maxCoeff(&axis);
    const int u = (axis + 1) % 3;
    const int v = (axis + 2) % 3;
    if (distance > 1.2 * side || std::max(std::abs(offset[u]), std::abs(offset[v])) > 0.8 * side) {
      return;
    }
    for (int corner = 0; corner < 4; ++corner) {
      Vec arm;
      arm[axis] = -side / 2;
      arm[u] = std::clamp((corner % 2 - 0.5) * side - offset[u], -side / 2, side / 2);
      arm[v] = std::clamp((corner < 2 ? -0.5 : 0.5) * side - offset[v], -side / 2, side / 2);
      corners.push_back({a, b, axis, arm});
    }
  }
};

}  // namespace stiction::testing
