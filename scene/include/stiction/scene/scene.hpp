#pragma once

#include <btBulletDynamicsCommon.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "stiction/kernels/errors.hpp"

class btMultiBodyDynamicsWorld;  // NOLINT(readability-identifier-naming): the name is Bullet's.

namespace stiction {

/// A Bullet world that owns everything in it. It starts with gravity of 9.81 m/s² along -y, and
/// with Bullet's own solver and settings. Link `stiction::scene`.
class Scene {
 public:
  /// Only an articulated scene can hold a btMultiBody.
  enum class Kind : std::uint8_t { rigid, articulated };

  static constexpr btScalar kDefaultStep = btScalar{1} / 60;

  explicit Scene(Kind kind = Kind::rigid);
  Scene(Scene&& other) noexcept;
  Scene& operator=(Scene&& other) noexcept;
  ~Scene();

  [[nodiscard]] btDiscreteDynamicsWorld& world();
  [[nodiscard]] const btDiscreteDynamicsWorld& world() const;

  /// The same world if the scene is articulated, and otherwise null.
  [[nodiscard]] btMultiBodyDynamicsWorld* articulated_world();

  /// The solver stays the caller's, and null brings back Bullet's own. It must be a
  /// btMultiBodyConstraintSolver if and only if the scene is articulated. Otherwise Bullet would
  /// ignore it or crash, so this throws InputError.
  void set_solver(btConstraintSolver* solver);

  /// One step of exactly this many seconds.
  void step(btScalar seconds = kDefaultStep);

  /// Makes a shape, joint or anything else that has to live as long as the world.
  template <class Part, class... Arguments>
  Part& make(Arguments&&... arguments) {
    auto part = std::make_unique<Part>(std::forward<Arguments>(arguments)...);
    Part& made = *part;
    keep(std::move(part));
    return made;
  }

  /// Adds a body of even density that never sleeps, or with mass 0 a static one.
  btRigidBody& add_body(btCollisionShape& shape, btScalar mass, const btTransform& pose);

 private:
  void keep(std::shared_ptr<void> part);

  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace stiction
