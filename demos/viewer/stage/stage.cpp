#include "stage/stage.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "frontend/stopwatch.hpp"
#include "stage/programme.hpp"

namespace stiction::viewer {
namespace {

// A scene that is too large for the machine runs in slow motion, and still shows every step.
constexpr double kSecondsOfCatchingUp = 0.02;

bool is_same_scene(const Options& a, const Options& b) {
  return a.scene == b.scene && a.size == b.size && a.mass_ratio == b.mass_ratio;
}

}  // namespace

Stage::Stage(const Options& options, Pace pace) : pace_(pace) { open(options); }

void Stage::open(const Options& options) {
  std::vector<Lane> lanes(has_rival(options) ? 2 : 1);
  lanes.back().exhibit = make_exhibit(options);
  if (lanes.size() > 1) lanes.front().exhibit = make_exhibit(rival_of(options));

  lanes_ = std::move(lanes);
  needs_framing_ |= options.scene != options_.scene || options.size != options_.size;
  options_ = options;
  steps_ = 0;
  grip_.reset();
  full_force_ = 0;
}

void Stage::take_up(const Options& options, bool reset) {
  if (reset || !is_same_scene(options, options_) || options.solver != options_.solver) {
    open(options);
  } else if (options != options_) {
    main_exhibit().tune(options);
    if (lanes_.size() > 1) lanes_.front().exhibit->tune(rival_of(options));
    options_ = options;
  }
}

void Stage::perform(const Orders& orders, Snapshot& snapshot) {
  snapshot.refusal.clear();
  try {
    take_up(orders.options, orders.events.reset);
  } catch (const std::bad_alloc&) {
    snapshot.refusal = orders.options.scene + " needs more memory than is available";
  } catch (const std::exception& error) {
    snapshot.refusal = error.what();
  }
  handle_pointer(orders.events, snapshot);
  advance(orders.events.steps);
  if (orders.events.release) release();
  show(orders, snapshot);
}

Exhibit& Stage::exhibit_at(int side) const {
  return side == 0 ? *lanes_.front().exhibit : main_exhibit();
}

void Stage::handle_pointer(const Events& events, Snapshot& snapshot) {
  if (events.grab) {
    release();
    grip_ = exhibit_at(events.grab->side).pick(events.grab->ray);
  }
  snapshot.missed = events.grab && !grip_;
  const std::optional<vec3> mark =
      events.ball ? exhibit_at(events.ball->side).mark_for_ball(events.ball->ray) : std::nullopt;

  for (const Lane& lane : lanes_) {
    if (grip_ && events.grab) {
      lane.exhibit->hold(*grip_);
      lane.exhibit->pull(events.grab->ray.at(grip_->distance));
    }
    if (grip_ && events.pull) lane.exhibit->pull(events.pull->at(grip_->distance));
    if (mark && events.ball) lane.exhibit->throw_ball(events.ball->ray.origin, *mark);
  }
}

void Stage::advance(int steps) {
  const frontend::Stopwatch stopwatch;
  for (int step = 0; step < steps; ++step) {
    for (Lane& lane : lanes_) lane.history.add(lane.exhibit->step());
    ++steps_;
    if (pace_ == Pace::live && stopwatch.seconds() > kSecondsOfCatchingUp) break;
  }
}

void Stage::release() {
  for (const Lane& lane : lanes_) lane.exhibit->release();
  grip_.reset();
}

// Both views share the scale. It follows slowly, so that an impact does not shrink every arrow.
void Stage::follow_largest_force() {
  constexpr float kShare = 0.08;
  float largest = 0;
  for (const Lane& lane : lanes_) largest = std::max(largest, lane.exhibit->largest_force());
  if (!(largest > 0 && std::isfinite(largest))) return;
  full_force_ = full_force_ > 0 ? full_force_ * std::pow(largest / full_force_, kShare) : largest;
}

void Stage::show(const Orders& orders, Snapshot& snapshot) {
  if (orders.overlays.forces) follow_largest_force();
  snapshot.side_count = static_cast<int>(lanes_.size());
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    if (orders.overlays.stability) lanes_[i].exhibit->judge(pace_ == Pace::recorded);
    lanes_[i].exhibit->show(orders.overlays, full_force_, snapshot.sides[i]);
    snapshot.sides[i].history = lanes_[i].history;
  }

  Exhibit& exhibit = main_exhibit();
  snapshot.options = options_;
  snapshot.facts = exhibit.facts();
  snapshot.steps = steps_;
  snapshot.held = grip_ ? std::optional(grip_->body) : std::nullopt;
  snapshot.full_force = full_force_;
  snapshot.notices.assign(exhibit.notices().begin(), exhibit.notices().end());
  snapshot.framing.reset();
  if (std::exchange(needs_framing_, false) || orders.events.frame) {
    snapshot.framing = exhibit.framing();
  }
  snapshot.poses = orders.events.list_poses ? std::optional(exhibit.poses()) : std::nullopt;
}

}  // namespace stiction::viewer
