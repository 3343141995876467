#include "device_boxes/world.hpp"

#include <string>

#include "collision_detection.hpp"
#include "dynamics.hpp"
#include "queue.hpp"

namespace device_boxes {

using stiction::InputError;
using stiction::QueuedStepReport;

class World::Pipeline {
 public:
  Pipeline(const Device& device, std::span<const Body> bodies, const WorldSettings& settings)
      : settings_(settings),
        queue_(make_queue(device)),
        bodies_(queue_->device(), bodies),
        collisions_(*queue_, bodies.size(), settings),
        stepper_(queue_->device(), settings.solver),
        step_bodies_(queue_->device(), bodies.size()),
        velocities_(queue_->device(), bodies.size()),
        corrections_(queue_->device(), bodies.size()),
        report_(queue_->device(), 1) {}

  StepSummary step() {
    // A step whose contacts do not fit changes nothing, so it can be taken again with more room.
    QueuedStepReport report = try_step();
    while (report.over_capacity) {
      queue_->forget_graph();
      collisions_.grow();
      report = try_step();
    }
    if (report.status == stiction::Status::invalid_input) {
      throw InputError(report.bad_body >= 0
                           ? "body " + std::to_string(report.bad_body) + " has a bad value"
                           : "contact " + std::to_string(report.bad_contact) + " has a bad value");
    }
    return {report, collisions_.contact_count().to_host()[0]};
  }

  void detect_collisions() {
    collisions_.enqueue(bodies_);
    queue_->device().synchronize();
  }

  void set_body(int index, const Body& body) {
    if (index < 0 || index >= std::ssize(bodies_)) {
      throw InputError("there is no body " + std::to_string(index));
    }
    queue_->for_each(1, ReplaceBody{body, bodies_.data() + index});
  }

  [[nodiscard]] std::vector<Body> bodies() const { return bodies_.to_host(); }

 private:
  QueuedStepReport try_step() {
    queue_->run_as_graph([this] { enqueue_step(); });
    return report_.to_host()[0];  // This waits for the step.
  }

  /// A whole step. Nothing in it waits for the device, or depends on what the device has found: the
  /// stepper gets the contacts at their capacity, and reads their count when it runs.
  void enqueue_step() {
    const float seconds = settings_.step_seconds;
    collisions_.enqueue(bodies_);
    queue_->for_each(bodies_.size(),
                     DescribeBody{bodies_.data(), settings_.gravity, seconds, step_bodies_.data()});
    stepper_.enqueue(seconds,
                     {.bodies = step_bodies_,
                      .contacts = collisions_.contacts(),
                      .contact_count = collisions_.contact_count()},
                     {.velocities = velocities_, .corrections = corrections_}, report_);
    queue_->for_each(bodies_.size(), MoveBody{report_.data(), velocities_.data(),
                                              corrections_.data(), seconds, bodies_.data()});
  }

  WorldSettings settings_;
  std::unique_ptr<Queue> queue_;
  Vector<Body> bodies_;
  CollisionDetection collisions_;

  stiction::Stepper<float> stepper_;
  Vector<stiction::StepBody<float>> step_bodies_;
  Vector<stiction::Twist<float>> velocities_;
  Vector<stiction::Twist<float>> corrections_;
  Vector<QueuedStepReport> report_;
};

World::World(const Device& device, std::span<const Body> bodies, const WorldSettings& settings) {
  if (bodies.empty()) throw InputError("a world needs at least one body");
  pipeline_ = std::make_unique<Pipeline>(device, bodies, settings);
}

World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

StepSummary World::step() { return pipeline_->step(); }
void World::detect_collisions() { pipeline_->detect_collisions(); }
void World::set_body(int index, const Body& body) { pipeline_->set_body(index, body); }
std::vector<Body> World::bodies() const { return pipeline_->bodies(); }

}  // namespace device_boxes
