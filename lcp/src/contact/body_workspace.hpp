#pragma once

#include <memory>

#include "contact/body_input.hpp"
#include "contact/staging.hpp"

namespace stiction {

/// A body sweeper on one device, and the copies of whatever the caller keeps elsewhere.
template <class T>
class BodyWorkspace {
 public:
  explicit BodyWorkspace(const Device& device) : device_(device) {}

  kernels::Sweeper& start(const BodyInput<T>& input, const kernels::Goal& goal, double relaxation) {
    sweeper_->start(stage(input, relaxation), goal);
    return *sweeper_;
  }

  /// Queues the delivery of the answer, and of the result if `results` is not empty.
  void finish(const BodyInput<T>& input, VectorView<Result> results) {
    if (!results.empty()) sweeper_->report(results_.write(results));
    deliver(input, results);
  }

  /// Queues the whole solve of a batch, and its delivery.
  void solve_worlds(const BodyInput<T>& input, const kernels::Goal& goal, double relaxation,
                    VectorView<Result> results) {
    sweeper_->solve_worlds(stage(input, relaxation), goal, results_.write(results));
    deliver(input, results);
  }

  [[nodiscard]] const Device& device() const { return device_; }

 private:
  kernels::BodyForm<T> stage(const BodyInput<T>& input, double relaxation) {
    kernels::BodyForm<T> form = input.in_place();
    form.bodies = bodies_.read(input.problem.bodies);
    form.contacts = contacts_.read(input.problem.contacts);
    form.rows = rows_.read(input.problem.rows);
    form.articulations = articulations_.read(input.problem.articulations);
    form.columns = columns_.read(input.problem.columns);
    form.worlds = worlds_.read(input.problem.worlds);
    // The velocities are read too, so that those of a bad world come back as they were.
    impulses_.read(input.impulses);
    velocities_.read(input.velocities);
    joint_changes_.read(input.joint_changes);
    form.impulses = impulses_.write(input.impulses);
    form.velocities = velocities_.write(input.velocities);
    form.joint_changes = joint_changes_.write(input.joint_changes);
    form.relaxation = static_cast<T>(relaxation);
    return form;
  }

  void deliver(const BodyInput<T>& input, VectorView<Result> results) {
    impulses_.deliver(input.impulses);
    velocities_.deliver(input.velocities);
    joint_changes_.deliver(input.joint_changes);
    results_.deliver(results);
  }

  Device device_;
  std::unique_ptr<kernels::BodySweeper<T>> sweeper_ = kernels::make_body_sweeper<T>(device_);
  Staging<RigidBody<T>> bodies_{device_};
  Staging<Contact<T>> contacts_{device_};
  Staging<BoundedRow<T>> rows_{device_};
  Staging<Articulation> articulations_{device_};
  Staging<LinkColumn<T>> columns_{device_};
  Staging<World> worlds_{device_};
  Staging<T> impulses_{device_};
  Staging<Twist<T>> velocities_{device_};
  Staging<T> joint_changes_{device_};
  Staging<Result> results_{device_};
};

}  // namespace stiction
