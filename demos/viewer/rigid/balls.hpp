#pragma once

#include <vector>

#include "rigid/proportions.hpp"
#include "stiction/scene/scene.hpp"

namespace stiction::viewer {

/// The balls that were thrown into a scene. Past a limit, the oldest is thrown again.
class Balls {
 public:
  explicit Balls(const Proportions& proportions) : proportions_(proportions) {}

  /// Adds one at the origin.
  btRigidBody& add(Scene& scene);
  /// On an arc from the side of `from` that ends at `to`.
  btRigidBody& throw_at(Scene& scene, const vec3& from, const vec3& to);

  [[nodiscard]] int count() const { return static_cast<int>(balls_.size()); }

 private:
  [[nodiscard]] float radius() const;

  Proportions proportions_;
  std::vector<btRigidBody*> balls_;
  std::size_t thrown_ = 0;
};

}  // namespace stiction::viewer
