#pragma once

#include <random>
#include <vector>

#include "collision_detection.hpp"
#include "kernels/backend_test.hpp"

namespace device_boxes::testing {

using stiction::testing::backend_label;
using stiction::testing::BackendTest;
using stiction::testing::every_backend;
using Contact = stiction::StepContact<float>;

class Random {
 public:
  float between(float least, float most) {
    return std::uniform_real_distribution<float>(least, most)(engine_);
  }
  Vec3 between(Vec3 least, Vec3 most) {
    return {between(least.x, most.x), between(least.y, most.y), between(least.z, most.z)};
  }
  Vec3 within(float reach) { return reach * between({-1, -1, -1}, {1, 1, 1}); }
  Vec3 direction() {
    const Vec3 vector = within(1);
    return vector / length(vector);
  }
  Quaternion orientation() { return normalised({between(-1, 1), within(1)}); }

  /// A box, or one time in four a sphere, whose half extents are from half of `size` to all of it.
  Body body(float size, Vec3 position) {
    const Vec3 half_extents = size * between({0.5F, 0.5F, 0.5F}, {1, 1, 1});
    Body body = between(0, 4) < 1 ? make_sphere(half_extents.x, 1, position)
                                  : make_box(half_extents, 1, position);
    body.orientation = orientation();
    return body;
  }

 private:
  std::mt19937 engine_{1};
};

struct Detected {
  std::vector<Pair> pairs;
  std::vector<Contact> contacts;
};

inline Detected detect(const Device& device, const std::vector<Body>& bodies,
                       const WorldSettings& settings = {}) {
  const std::unique_ptr<Queue> queue = make_queue(device);
  const Vector<Body> on_device(queue->device(), bodies);
  CollisionDetection detection(*queue, bodies.size(), settings);
  detection.enqueue(on_device);
  while (detection.contact_count().to_host()[0] < 0) {
    detection.grow();
    detection.enqueue(on_device);
  }
  Detected found{detection.pairs(), detection.contacts().to_host()};
  found.contacts.resize(detection.contact_count().to_host()[0]);
  return found;
}

}  // namespace device_boxes::testing
