#include "rigid/judge.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>

#include <exception>
#include <utility>

#include "rigid/bridge.hpp"

namespace stiction::viewer {
namespace {

constexpr double kSecondsForVerdict = 30;
constexpr btScalar kNoticeableTurn = 0.005;

template <class Visit>
void for_each_multibody(Scene& scene, const Visit& visit) {
  btMultiBodyDynamicsWorld* const world = scene.articulated_world();
  for (int i = 0; world != nullptr && i < world->getNumMultibodies(); ++i) {
    visit(*world->getMultiBody(i));
  }
}

bool is_near(const btTransform& a, const btTransform& b, btScalar tolerance) {
  return a.getOrigin().distance(b.getOrigin()) < tolerance &&
         a.getBasis()[0].distance(b.getBasis()[0]) < kNoticeableTurn &&
         a.getBasis()[1].distance(b.getBasis()[1]) < kNoticeableTurn;
}

}  // namespace

Judge::State Judge::state_of(Scene& scene) {
  State state{scene.world().getGravity()};
  for (const btCollisionObject* object : objects_of(scene.world())) {
    state.poses.push_back(object->getWorldTransform());
    state.frictions.push_back(object->getFriction());
  }
  for (int i = 0; i < scene.world().getNumConstraints(); ++i) {
    state.unbroken.push_back(scene.world().getConstraint(i)->isEnabled());
  }
  for_each_multibody(scene, [&](const btMultiBody& body) {
    for (int link = 0; link < body.getNumLinks(); ++link) {
      state.joint_positions.push_back(body.getJointPos(link));
    }
  });
  return state;
}

// The pointer's joint comes last, and the twin lacks it: the verdict is for when the hand lets go.
void Judge::impose(const State& state, Scene& twin) {
  btDiscreteDynamicsWorld& world = twin.world();
  if (objects_of(world).size() != state.poses.size()) throw InputError("the file has changed");
  std::size_t joint = 0;
  for_each_multibody(twin, [&](btMultiBody& body) {
    for (int link = 0; link < body.getNumLinks(); ++link) {
      body.setJointPos(link, state.joint_positions.at(joint++));
    }
    btAlignedObjectArray<btQuaternion> turns;
    btAlignedObjectArray<btVector3> origins;
    body.forwardKinematics(turns, origins);
  });
  for (btCollisionObject* object : objects_of(world)) {
    const btTransform& pose = state.poses[object->getWorldArrayIndex()];
    btRigidBody* const body = btRigidBody::upcast(object);
    body != nullptr ? body->setCenterOfMassTransform(pose) : object->setWorldTransform(pose);
    object->setFriction(state.frictions[object->getWorldArrayIndex()]);
    object->activate();
  }
  for (int i = 0; i < world.getNumConstraints(); ++i) {
    world.getConstraint(i)->setEnabled(state.unbroken.at(i));
  }
  if (world.getGravity() != state.gravity) world.setGravity(state.gravity);
}

bool Judge::is_behind(Scene& scene) {
  if (thread_.joinable() && !done_) return false;
  const auto objects = objects_of(scene.world());
  if (objects.size() != judged_.poses.size()) return true;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (objects[i]->getFriction() != judged_.frictions[i]) return true;
    if (!is_near(objects[i]->getWorldTransform(), judged_.poses[i], tolerance_)) return true;
  }
  return scene.world().getGravity() != judged_.gravity;
}

void Judge::start(Scene& scene, MakeTwin make_twin) {
  wait();
  judged_ = state_of(scene);
  done_ = false;
  thread_ = std::jthread([this, make = std::move(make_twin)](const std::stop_token& stop) {
    assess(make, stop);
    done_ = true;
  });
}

void Judge::assess(const MakeTwin& make_twin, const std::stop_token& stop) {
  try {
    Scene twin = make_twin();
    impose(judged_, twin);
    fresh_ = check_stability(twin.world(),
                             {.find_forces = false, .time_limit = kSecondsForVerdict, .stop = stop},
                             Device::cpu(1));
  } catch (const std::exception&) {
    fresh_ = {.verdict = Verdict::undecided};
  }
}

void Judge::wait() {
  if (!thread_.joinable()) return;
  thread_.join();
  verdict_ = std::move(fresh_);
}

const std::optional<Stability>& Judge::verdict() {
  if (done_) wait();
  return verdict_;
}

}  // namespace stiction::viewer
