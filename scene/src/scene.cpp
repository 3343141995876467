#include "stiction/scene/scene.hpp"

#include <BulletCollision/Gimpact/btGImpactCollisionAlgorithm.h>
#include <BulletDynamics/Featherstone/btMultiBodyConstraintSolver.h>
#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>

#include <vector>

namespace stiction {

struct Scene::Contents {
  explicit Contents(Kind kind) {
    btGImpactCollisionAlgorithm::registerAlgorithm(&dispatcher);
    if (kind == Kind::articulated) {
      auto solver = std::make_unique<btMultiBodyConstraintSolver>();
      auto made = std::make_unique<btMultiBodyDynamicsWorld>(&dispatcher, &broadphase, solver.get(),
                                                             &configuration);
      articulated = made.get();
      world = std::move(made);
      stock_solver = std::move(solver);
    } else {
      stock_solver = std::make_unique<btSequentialImpulseConstraintSolver>();
      world = std::make_unique<btDiscreteDynamicsWorld>(&dispatcher, &broadphase,
                                                        stock_solver.get(), &configuration);
    }
    world->setGravity({0, btScalar{-9.81}, 0});
  }

  // The world's destructor searches every pair for every body, which takes minutes for a large
  // pile, unless the pairs are gone by then.
  ~Contents() {
    struct RemoveAll : btOverlapCallback {
      bool processOverlap(btBroadphasePair& /*pair*/) override { return true; }
    } remove_all;
    broadphase.getOverlappingPairCache()->processAllOverlappingPairs(&remove_all, &dispatcher);
  }

  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  std::unique_ptr<btConstraintSolver> stock_solver;
  std::vector<std::shared_ptr<void>> parts;
  std::unique_ptr<btDiscreteDynamicsWorld> world;  // Last, since its destructor visits the parts.
  btMultiBodyDynamicsWorld* articulated = nullptr;
};

Scene::Scene(Kind kind) : contents_(std::make_unique<Contents>(kind)) {}
Scene::Scene(Scene&& other) noexcept = default;
Scene& Scene::operator=(Scene&& other) noexcept = default;
Scene::~Scene() = default;

btDiscreteDynamicsWorld& Scene::world() { return *contents_->world; }
const btDiscreteDynamicsWorld& Scene::world() const { return *contents_->world; }
btMultiBodyDynamicsWorld* Scene::articulated_world() { return contents_->articulated; }

void Scene::set_solver(btConstraintSolver* solver) {
  if (solver == nullptr) solver = contents_->stock_solver.get();
  auto* multibody = dynamic_cast<btMultiBodyConstraintSolver*>(solver);
  if (contents_->articulated != nullptr) {
    if (multibody == nullptr) throw InputError("an articulated scene needs a multibody solver");
    contents_->articulated->setMultiBodyConstraintSolver(multibody);
  } else {
    if (multibody != nullptr) throw InputError("a multibody solver needs an articulated scene");
    world().setConstraintSolver(solver);
  }
}

void Scene::step(btScalar seconds) { world().stepSimulation(seconds, 0); }

btRigidBody& Scene::add_body(btCollisionShape& shape, btScalar mass, const btTransform& pose) {
  btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, &shape);
  if (mass > 0) shape.calculateLocalInertia(mass, info.m_localInertia);
  info.m_startWorldTransform = pose;
  auto& body = make<btRigidBody>(info);
  if (mass > 0) body.setActivationState(DISABLE_DEACTIVATION);
  world().addRigidBody(&body);
  return body;
}

void Scene::keep(std::shared_ptr<void> part) { contents_->parts.push_back(std::move(part)); }

}  // namespace stiction
