#include "endurance/jobs.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/bullet_solver.hpp"
#include "stiction/scene/stability.hpp"

namespace stiction::testing {
namespace {

Scene pyramid_for(const Order& order, Scene::Kind kind = Scene::Kind::rigid) {
  SceneOptions options{.size = 1 + order.size / 2, .kind = kind};
  order.spoil(options.friction);
  return make_scene("pyramid", options);
}

template <class DropIn, Scene::Kind kKind>
Outcome step_twice(DropIn& solver, const Order& order) {
  Scene scene = pyramid_for(order, kKind);
  solver.reset();
  scene.set_solver(&solver);
  scene.step();
  scene.step();
  const btCollisionObjectArray& bodies = scene.world().getCollisionObjectArray();
  const btVector3 top = bodies[bodies.size() - 1]->getWorldTransform().getOrigin();
  return outcome_of(solver.last_step().status, std::vector{top.x(), top.y(), top.z()});
}

Outcome weigh(Device& device, const Order& order) {
  const Stability stability =
      check_stability(pyramid_for(order).world(), {.find_margin = false}, device);
  std::vector<btScalar> loads;
  loads.reserve(stability.contact_forces.size());
  for (const ContactForce& contact : stability.contact_forces) loads.push_back(contact.force.y());
  return outcome_of(stability.verdict == Verdict::stands ? Status::solved : Status::stalled, loads);
}

}  // namespace

std::vector<Job> scene_jobs() {
  using enum Scene::Kind;
  constexpr bool kSlow = true;
  return {{"Bullet", workers_of(step_twice<BulletSolver, rigid>), 8, kSlow},
          {"multibodies", workers_of(step_twice<BulletMultiBodySolver, articulated>), 8, kSlow},
          {"stability", workers_of(weigh), 4, kSlow}};
}

}  // namespace stiction::testing
