#include "rigid/rigid_exhibit.hpp"

#include <algorithm>
#include <glm/trigonometric.hpp>

#include "frontend/choose_device.hpp"
#include "frontend/simulation.hpp"
#include "frontend/simulation_contacts.hpp"
#include "rigid/balls.hpp"
#include "rigid/body_painter.hpp"
#include "rigid/bridge.hpp"
#include "rigid/hand.hpp"
#include "rigid/judge.hpp"
#include "rigid/shapes_scene.hpp"
#include "stage/contact_painter.hpp"
#include "stage/programme.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/bullet_solver.hpp"
#include "stiction/scene/energy.hpp"

namespace stiction::viewer {
namespace {

// A verdict on a scene in motion is soon out of date, and costs far more than a step.
constexpr int kStepsBetweenVerdicts = 20;

const BuiltInScene* built_in_named(std::string_view name) {
  const auto found = std::ranges::find(built_in_scenes(), name, &BuiltInScene::name);
  return found == built_in_scenes().end() ? nullptr : &*found;
}

/// Friction and tilt are left to tune() where the scene cannot be built with them.
ImportedScene load(Options options) {
  if (built_in_named(options.scene) != nullptr) {
    options.size = size_of_scene(options);
    return frontend::load_scene(options);
  }
  if (options.mass_ratio) throw InputError("only a built-in scene has a mass ratio");
  if (options.scene == kShapesScene) return {make_shapes_scene(size_of_scene(options))};
  options.friction = options.tilt = std::nullopt;
  return frontend::load_scene(options);
}

/// Whether the solver would be built anew, and so lose its memory of the last steps.
bool needs_other_solver(const Options& before, Options after) {
  after.friction = before.friction;
  after.tilt = before.tilt;
  return after != before;
}

Result result_of(const StepReport& report) {
  return {.status = report.status,
          .backend = report.backend,
          .method = report.handed_on > 0 ? Method::newton : Method::pgs,
          .iterations = report.iterations,
          .error = report.error};
}

class RigidExhibit final : public Exhibit {
 public:
  explicit RigidExhibit(const Options& options)
      : options_(options),
        built_in_(built_in_named(options.scene)),
        simulation_(load(options), frontend::choose_device(options.device, options.threads),
                    options),
        level_(axes_along(built_in_ != nullptr ? vec3(0, 1, 0) : up_in(world()))),
        proportions_(proportions_of(world())),
        painter_(world(), proportions_.bounds.radius(), built_in_ != nullptr),
        colours_(colours_of_bodies(world())),
        balls_(proportions_),
        judge_(proportions_.body_size / 200) {
    const auto objects = objects_of(world());
    const auto moving =
        std::ranges::find_if(objects, [](auto* body) { return mass_of(*body) > 0; });
    body_friction_ = (moving != objects.end() ? *moving : objects.front())->getFriction();
    if (built_in_ == nullptr && options.friction) set_friction(*options.friction);
    if (built_in_ == nullptr && options.tilt) set_tilt(*options.tilt);
  }

  void tune(const Options& options) override {
    if (needs_other_solver(options_, options)) {
      simulation_.use_solver(frontend::choose_device(options.device, options.threads), options);
    }
    if (options.friction && options.friction != options_.friction) set_friction(*options.friction);
    if (options.tilt && options.tilt != options_.tilt) set_tilt(*options.tilt);
    options_ = options;
  }

  Sample step() override {
    if (simulation_.diverged()) return {};
    before_.clear();
    for (const btCollisionObject* object : objects_of(world())) {
      before_.push_back(object->getWorldTransform());
    }
    if (hand_) hand_->pull(hand_->target());  // Or a body that is held still would fall asleep.
    const double spent = simulation_.totals().solver_seconds;
    simulation_.step();
    state_ = simulation_.state();

    Sample sample{.seconds = static_cast<float>(simulation_.totals().solver_seconds - spent),
                  .penetration = static_cast<float>(state_.max_penetration),
                  .energy = static_cast<float>(energy_of(world()).total)};
    if (const BulletDropIn* ours = simulation_.ours()) {
      result_ = result_of(ours->last_step());
      sample.error = static_cast<float>(result_.error);
    }
    return sample;
  }

  std::optional<Grip> pick(const Ray& ray) override {
    const auto hit = cast(ray);
    if (!hit.hasHit() || mass_of(*hit.m_collisionObject) == 0) return std::nullopt;
    const btCollisionObject& object = *hit.m_collisionObject;
    return Grip{object.getWorldArrayIndex(),
                to_glm(object.getWorldTransform().invXform(hit.m_hitPointWorld)),
                glm::distance(ray.origin, to_glm(hit.m_hitPointWorld))};
  }

  void hold(const Grip& grip) override {
    hand_.emplace(simulation_.scene(), *objects_of(world())[grip.body], to_bullet(grip.local),
                  proportions_.body_mass);
  }

  void pull(const vec3& target) override {
    if (hand_) hand_->pull(to_bullet(target));
  }

  void release() override { hand_.reset(); }

  // At what the ray hits, but no further than the far side of the scene.
  std::optional<vec3> mark_for_ball(const Ray& ray) override {
    const Bounds& bounds = proportions_.bounds;
    const float furthest = glm::distance(ray.origin, bounds.centre()) + bounds.radius();
    const auto hit = cast(ray);
    if (!hit.hasHit()) return ray.at(furthest - bounds.radius() / 2);
    return ray.at(std::min(furthest, glm::distance(ray.origin, to_glm(hit.m_hitPointWorld))));
  }

  void throw_ball(const vec3& from, const vec3& to) override {
    btRigidBody& ball = balls_.throw_at(simulation_.scene(), from, to);
    ball.setFriction(body_friction_);
    if (ball.getWorldArrayIndex() < std::ssize(colours_)) return;
    painter_.add(ball);
    colours_.push_back(palette::kBall);
  }

  void judge(bool wait) override {
    const std::int64_t steps = simulation_.totals().steps;
    const bool running = std::exchange(asked_at_, steps) != steps;
    if (running && steps < judged_at_ + kStepsBetweenVerdicts) return;
    if (!judge_.is_behind(simulation_.scene())) return;
    judged_at_ = steps;
    judge_.start(simulation_.scene(),
                 [options = options_, proportions = proportions_, count = balls_.count()] {
                   Scene twin = load(options).scene;
                   for (Balls balls(proportions); balls.count() < count;) balls.add(twin);
                   return twin;
                 });
    if (wait) judge_.wait();
  }

  float largest_force() override {
    btScalar largest = 0;
    frontend::for_each_point(world(),
                             [&](const btPersistentManifold&, const btManifoldPoint& point) {
                               largest = btMax(largest, frontend::impulse_at(point).length2());
                             });
    return static_cast<float>(btSqrt(largest) / options_.step_seconds);
  }

  void show(const Overlays& overlays, float full_force, Side& side) override {
    tint(overlays, side);
    painter_.paint(tinted_, side.list);
    const float radius = proportions_.bounds.radius();
    const float size = std::clamp(proportions_.body_size, radius / 25, radius / 2.5F);
    paint_ball_joints(world(), size / 12, side.list);
    if (hand_) paint_hand(*hand_, side.list);

    const ContactPainter marks{side.list, overlays, 0.9F * size, full_force};
    if (overlays.forces || overlays.slip || overlays.cones) paint_contacts(marks);
    side.colours = overlays.colours ? paint_colours(marks) : 0;

    side.title = simulation_.ours() != nullptr ? "stiction" : "Bullet";
    side.result = simulation_.ours() != nullptr ? std::optional(result_) : std::nullopt;
    side.bodies = std::ssize(colours_);
    side.contacts = state_.contacts;
  }

  [[nodiscard]] Facts facts() const override {
    const vec3 up = up_in(simulation_.world());
    Facts facts{
        .friction = body_friction_ * body_friction_,
        .tilt = glm::degrees(std::atan2(-glm::dot(up, level_[0]), glm::dot(up, level_[1]))) + 0.0F,
        .tolerance = options_.tolerance.value_or(BulletSettings{}.tolerance),
        .iterations = simulation_.world().getSolverInfo().m_numIterations,
        .up = up};
    if (built_in_ != nullptr) {
      facts.mass_ratio = options_.mass_ratio.value_or(built_in_->default_mass_ratio);
    }
    return facts;
  }

  [[nodiscard]] Framing framing() const override {
    return framing_of(simulation_.world(), proportions_.bounds);
  }

  [[nodiscard]] std::span<const std::string> notices() const override {
    return simulation_.notices();
  }

  std::string poses() override {
    return std::string(frontend::Simulation::kCsvHeading) + simulation_.csv_rows();
  }

 private:
  btDiscreteDynamicsWorld& world() { return simulation_.scene().world(); }

  btCollisionWorld::ClosestRayResultCallback cast(const Ray& ray) {
    /// Glass is not in the way.
    struct Visible : btCollisionWorld::ClosestRayResultCallback {
      using ClosestRayResultCallback::ClosestRayResultCallback;
      bool built_in = false;

      bool needsCollision(btBroadphaseProxy* proxy) const override {
        return !built_in || !is_glass(*static_cast<btCollisionObject*>(proxy->m_clientObject));
      }
    };
    const Bounds& bounds = proportions_.bounds;
    const float reach = glm::distance(ray.origin, bounds.centre()) + 20 * bounds.radius();
    Visible hit(to_bullet(ray.origin), to_bullet(ray.at(reach)));
    hit.built_in = built_in_ != nullptr;
    world().rayTest(hit.m_rayFromWorld, hit.m_rayToWorld, hit);
    return hit;
  }

  // Bullet multiplies the frictions of two bodies.
  void set_friction(double friction) {
    body_friction_ = static_cast<btScalar>(std::sqrt(friction));
    for (btCollisionObject* object : objects_of(world())) {
      object->setFriction(body_friction_);
      object->activate();
    }
    btDispatcher& dispatcher = *world().getDispatcher();
    for (int i = 0; i < dispatcher.getNumManifolds(); ++i) {
      btPersistentManifold& manifold = *dispatcher.getManifoldByIndexInternal(i);
      for (int k = 0; k < manifold.getNumContacts(); ++k) {
        manifold.getContactPoint(k).m_combinedFriction = static_cast<btScalar>(friction);
      }
    }
  }

  // Bullet gives a new gravity only to bodies that are awake.
  void set_tilt(double degrees) {
    const float tilt = glm::radians(static_cast<float>(degrees));
    for (const btCollisionObject* object : objects_of(world())) object->activate();
    world().setGravity(world().getGravity().length() *
                       to_bullet(level_ * vec3(std::sin(tilt), -std::cos(tilt), 0)));
  }

  void tint(const Overlays& overlays, Side& side) {
    tinted_ = colours_;
    if (overlays.marks_contacts() || overlays.stability) {
      for (const btCollisionObject* object : objects_of(world())) {
        if (!object->isStaticObject()) tinted_[object->getWorldArrayIndex()] = palette::kMuted;
      }
    }
    const std::optional<Stability>& found = judge_.verdict();
    side.opinion = found && overlays.stability ? std::optional(tint_by(*found)) : std::nullopt;
    if (hand_) tinted_[hand_->object().getWorldArrayIndex()] = palette::kHeld;
  }

  Opinion tint_by(const Stability& found) {
    if (found.verdict == Verdict::undecided) return {};
    for (const BodyMotion& motion : found.motions) tinted_[motion.body] = palette::kFalls;
    if (!found.margin) return {found.verdict == Verdict::stands};
    for (const BodyMotion& motion : found.margin->motions) {
      tinted_[motion.body] = palette::kGivesWay;
    }
    return {true, found.margin->degrees};
  }

  void paint_hand(const Hand& hand, DrawList& list) const {
    const float width = proportions_.bounds.radius() / 250;
    const vec3 target = to_glm(hand.target());
    list.add_between(rope_model, to_glm(hand.held_point()), target, width, palette::kHeavy);
    list.add(dot_model, {.axes = mat3(3 * width), .origin = target, .colour = palette::kHeavy});
  }

  /// How far the last step carried a body's material point. This serves links as well as bodies.
  [[nodiscard]] btVector3 travel_of(const btCollisionObject& object, const btVector3& point) const {
    return object.getWorldTransform()(before_[object.getWorldArrayIndex()].invXform(point)) - point;
  }

  // A curved path is not quite its chord, so a body that rolls seems to slip by a share of its
  // speed.
  [[nodiscard]] bool slips(const btPersistentManifold& pair, const btManifoldPoint& point) const {
    constexpr btScalar kSlowestSlip = 2e-3;  // m/s
    constexpr btScalar kShareOfSpeed = 0.03;
    btScalar least = kSlowestSlip * static_cast<btScalar>(options_.step_seconds);
    for (const btCollisionObject* body : {pair.getBody0(), pair.getBody1()}) {
      const btVector3& centre = before_[body->getWorldArrayIndex()].getOrigin();
      least += kShareOfSpeed * centre.distance(body->getWorldTransform().getOrigin());
    }
    const btVector3 relative = travel_of(*pair.getBody0(), point.m_positionWorldOnA) -
                               travel_of(*pair.getBody1(), point.m_positionWorldOnB);
    return relative.cross(point.m_normalWorldOnB).length() > least;
  }

  // A force is drawn as it acts on the upper body.
  void paint_contacts(const ContactPainter& marks) {
    const vec3 up = up_in(world());
    const auto per_second = static_cast<float>(1 / options_.step_seconds);
    frontend::for_each_point(
        world(), [&](const btPersistentManifold& pair, const btManifoldPoint& point) {
          if (!(point.m_appliedImpulse > 0)) return;
          const vec3 normal = to_glm(point.m_normalWorldOnB);
          const float sense = glm::dot(normal, up) < -0.01F ? -1 : 1;
          marks.paint({.point = to_glm(point.m_positionWorldOnB),
                       .normal = sense * normal,
                       .force = sense * per_second * to_glm(frontend::impulse_at(point)),
                       .friction = static_cast<float>(point.m_combinedFriction),
                       .slips = marks.overlays.slip && slips(pair, point)});
        });
  }

  /// Returns the number of colours.
  int paint_colours(const ContactPainter& marks) {
    BulletDropIn* const ours = simulation_.ours();
    if (ours == nullptr) return 0;
    const std::vector<int> colours = ours->last_colours();
    const BodyProblem<btScalar> problem = ours->last_problem();
    for (std::size_t i = 0; i < problem.contacts.size(); ++i) {
      const auto& [x, y, z] = problem.contacts.data()[i].point;
      marks.paint_colour({x, y, z}, colours[i]);
    }
    return colours.empty() ? 0 : std::ranges::max(colours) + 1;
  }

  Options options_;
  const BuiltInScene* built_in_;
  frontend::Simulation simulation_;
  mat3 level_;  ///< Without a tilt, y is up in these axes. Gravity tilts towards their x.
  Proportions proportions_;
  btScalar body_friction_ = 0;

  BodyPainter painter_;
  std::vector<Colour> colours_;
  std::vector<Colour> tinted_;
  std::vector<btTransform> before_;  ///< The poses before the last step.
  frontend::SceneState state_;
  Result result_;

  Balls balls_;
  std::optional<Hand> hand_;
  Judge judge_;
  std::int64_t asked_at_ = -1;
  std::int64_t judged_at_ = -kStepsBetweenVerdicts;
};

}  // namespace

std::unique_ptr<Exhibit> make_rigid_exhibit(const Options& options) {
  return std::make_unique<RigidExhibit>(options);
}

}  // namespace stiction::viewer
