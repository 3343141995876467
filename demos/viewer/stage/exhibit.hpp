#pragma once

#include <optional>
#include <span>
#include <string>

#include "stage/snapshot.hpp"

namespace stiction::viewer {

/// A point of a body. It means the same in two exhibits of one scene.
struct Grip {
  int body = 0;
  vec3 local{0};
  float distance = 0;  ///< Along the ray that found it.
};

/// A simulated world, as the stage drives it and a view shows it.
class Exhibit {
 public:
  Exhibit() = default;
  Exhibit(const Exhibit&) = delete;
  Exhibit& operator=(const Exhibit&) = delete;
  virtual ~Exhibit() = default;

  /// Takes up the options that need no restart: friction, tilt, and the solver's settings.
  virtual void tune(const Options& options) = 0;
  virtual Sample step() = 0;

  [[nodiscard]] virtual std::optional<Grip> pick(const Ray& ray) = 0;
  virtual void hold(const Grip& grip) = 0;
  virtual void pull(const vec3& target) = 0;
  virtual void release() = 0;

  /// Where a ball along this ray should come down, if the exhibit has a use for balls.
  [[nodiscard]] virtual std::optional<vec3> mark_for_ball(const Ray& /*ray*/) { return {}; }
  virtual void throw_ball(const vec3& /*from*/, const vec3& /*to*/) {}

  /// Starts to judge the present state, unless it is known or under way. With `wait`, finishes too.
  virtual void judge(bool /*wait*/) {}

  /// In newtons, at any contact of the last step.
  [[nodiscard]] virtual float largest_force() = 0;
  /// Fills in all of `side` but its history.
  virtual void show(const Overlays& overlays, float full_force, Side& side) = 0;

  [[nodiscard]] virtual Facts facts() const = 0;
  [[nodiscard]] virtual Framing framing() const = 0;
  [[nodiscard]] virtual std::span<const std::string> notices() const { return {}; }
  [[nodiscard]] virtual std::string poses() { return {}; }
};

}  // namespace stiction::viewer
