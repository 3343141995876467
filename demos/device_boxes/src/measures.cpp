#include "device_boxes/measures.hpp"

namespace device_boxes {

// E = Σ m (v·v / 2 + ω·Iω / 2 − g·x), where I is the inertia for each unit of mass.
Energy energy_of(std::span<const Body> bodies, Vec3 gravity) {
  Energy energy;
  for (const Body& body : bodies) {
    const Vec3 spin = transpose_times(axes_of(body.orientation), body.angular_velocity);
    const double kinetic =
        (dot(body.velocity, body.velocity) + dot(spin, unit_inertia(body) * spin)) / 2;
    energy.total += body.mass * (kinetic - dot(gravity, body.position));
    energy.weight += body.mass * length(gravity);
  }
  return energy;
}

double max_travel(std::span<const Body> before, std::span<const Body> after) {
  double farthest = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const double travel = length(after[i].position - before[i].position);
    if (travel > farthest || std::isnan(travel)) farthest = travel;
  }
  return farthest;
}

}  // namespace device_boxes
