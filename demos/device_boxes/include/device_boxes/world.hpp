#pragma once

// A small engine of boxes and spheres that lives on a GPU, with a stiction::Stepper as its solver.
// To learn how the two fit together, start at World::Pipeline::enqueue_step in src/world.cpp.

#include <memory>
#include <span>
#include <stiction/step/queued_step.hpp>
#include <stiction/step/stepper.hpp>
#include <vector>

#include "device_boxes/body.hpp"

namespace device_boxes {

struct WorldSettings {
  float step_seconds = 1.0F / 60;
  Vec3 gravity{0, -9.81F, 0};
  float friction = 0.6F;
  /// The room that the lists start with. They grow when a step needs more.
  int pairs_per_body = 10;
  int contacts_per_body = 12;
  stiction::StepSettings solver{};
};

struct StepSummary {
  stiction::QueuedStepReport report{};
  int contacts = 0;
};

/// The same bodies, settings and device give the same bits on every run.
class World {
 public:
  /// On a GPU, it works on a stream of its own. Throws InputError if there are no bodies.
  World(const stiction::Device& device, std::span<const Body> bodies,
        const WorldSettings& settings = {});
  World(World&& other) noexcept;
  World& operator=(World&& other) noexcept;
  ~World();

  /// Takes a step, and waits for it. If the solver refuses a body's values, this throws InputError
  /// and nothing has moved.
  StepSummary step();

  /// Runs only the collision detection of a step, and waits for it, so that it can be timed.
  void detect_collisions();

  /// Throws InputError if there is no such body.
  void set_body(int index, const Body& body);

  /// A copy in host memory.
  [[nodiscard]] std::vector<Body> bodies() const;

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace device_boxes
