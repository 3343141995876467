#include "stiction/scene/stability.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stability/margin.hpp"

namespace stiction {
namespace statics {
namespace {

constexpr int kFewestSides = 4;
constexpr int kMostSides = 64;

/// The programs are solved to the least of these.
constexpr double kLeastSlack = 1e-6;
constexpr double kMostSlack = 0.1;

/// A part moves if it is faster than this share of the fastest in its island.
constexpr double kMovingShare = 0.01;

/// A part turns if its spin, at its radius of gyration, is above this share of its travel.
constexpr double kTurningShare = 0.02;

void check_settings(const StabilitySettings& settings) {
  if (settings.sides < kFewestSides || settings.sides > kMostSides || settings.sides % 2 != 0) {
    throw InputError(
        fmt::format("a friction pyramid needs an even number of sides from {} to {}, not {}",
                    kFewestSides, kMostSides, settings.sides));
  }
  if (const double gap = settings.gap.value_or(0); !(gap >= 0 && gap < BT_LARGE_FLOAT)) {
    throw InputError(fmt::format("the gap must be finite and 0 or more, not {}", gap));
  }
  if (!(settings.slack >= kLeastSlack && settings.slack <= kMostSlack)) {
    throw InputError(fmt::format("the slack must be from {} to {}, not {}", kLeastSlack, kMostSlack,
                                 settings.slack));
  }
  if (!(settings.time_limit >= 0)) throw InputError("the time limit must be 0 or more");
  const Method method = settings.method;
  if (method != Method::automatic && method != Method::pdhg && method != Method::interior_point) {
    throw InputError(fmt::format("{} does not solve linear programs", to_string(method)));
  }
}

std::optional<Vec> across_gravity(const std::optional<btVector3>& towards, const Vec& down) {
  if (!towards) return std::nullopt;
  const Vec level = across(unit(vec(*towards)), down);
  if (!(length(level) > kOneDegree / 100)) {
    throw InputError("the direction of a tilt must be finite, and neither zero nor along gravity");
  }
  return unit(level);
}

double speed_of(const Screw& motion, const Part& part) {
  return length(motion.linear) + part.gyration * length(motion.angular);
}

class Assessment {
 public:
  Assessment(const btDynamicsWorld& world, const StabilitySettings& settings, const Device& device)
      : world_(&world),
        settings_(&settings),
        runner_(settings, device),
        structure_(read_structure(world)),
        towards_(across_gravity(settings.towards, structure_.down)) {
    find_touches(world, settings.gap, structure_);
    islands_ = islands_of(structure_);
  }

  Stability run() && {
    result_.notices = structure_.notices;
    if (structure_.parts.empty()) result_.notices.emplace_back("nothing in the scene can move");
    result_.contacts = std::ssize(structure_.touches);
    judge_islands();
    if (result_.verdict == Verdict::stands) {
      if (settings_->find_forces) find_forces();
      if (settings_->find_margin) find_margin();
    }
    std::ranges::sort(result_.motions, {}, &BodyMotion::body);
    result_.programs = runner_.count();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Balance balance_of(const Island& island) const {
    return {structure_, island, settings_->sides, settings_->slack};
  }

  void note_failure(std::string_view what, Status status) {
    result_.notices.push_back(
        fmt::format("{}: a linear program ended as {}", what, to_string(status)));
  }

  ProgramAnswer judge(const Balance& balance) {
    if (const std::optional<Balance> thin = balance.thinned()) {
      ProgramAnswer answer = runner_.solve(thin->upright());
      if (answer.status == Status::solved) return answer;
    }
    return runner_.solve(balance.upright());
  }

  void judge_islands() {
    bool falls = false;
    Status failure = Status::solved;
    for (const Island& island : islands_) {
      const Balance balance = balance_of(island);
      const ProgramAnswer answer = judge(balance);
      if (answer.status == Status::infeasible) {
        falls = true;
        find_motions(island, balance, answer.duals);
      } else if (answer.status != Status::solved) {
        failure = answer.status;
      }
    }
    if (failure != Status::solved) note_failure("not every body was judged", failure);
    if (falls && structure_.complete) result_.verdict = Verdict::falls;
    if (!falls && failure == Status::solved) result_.verdict = Verdict::stands;
    if (result_.verdict != Verdict::falls) result_.motions.clear();
  }

  // A ray is any motion that the supports allow and on which gravity does work, so it may lift
  // bodies that would stay. Gauss's principle picks the one that happens: the least Σ m a².
  void find_motions(const Island& island, const Balance& balance, std::span<const double> ray) {
    std::vector<double> weights = balance.masses();
    const double heaviest = std::ranges::max(weights);
    double lightest = heaviest;
    for (const double mass : weights) lightest = mass > 0 ? std::min(lightest, mass) : lightest;
    for (double& weight : weights) weight /= lightest;

    const ProgramAnswer least = runner_.least_squares(balance.accelerating(), weights);
    if (least.status == Status::solved) {
      list_moving(island, balance.accelerations(std::span(least.x).last(weights.size())),
                  result_.motions);
    } else {
      list_moving(island, normalised(island, balance.velocities(ray)), result_.motions);
      note_once(result_.notices,
                "some motions are only ones that can happen, and of no particular size");
    }
  }

  [[nodiscard]] double fastest(const Island& island, const std::vector<Screw>& motions) const {
    double most = 0;
    for (std::size_t i = 0; i < motions.size(); ++i) {
      most = std::max(most, speed_of(motions[i], structure_.parts[island.parts[i]]));
    }
    return most;
  }

  [[nodiscard]] std::vector<Screw> normalised(const Island& island,
                                              std::vector<Screw> motions) const {
    const double most = fastest(island, motions);
    for (Screw& motion : motions) motion = (most > 0 ? 1 / most : 0) * motion;
    return motions;
  }

  void list_moving(const Island& island, const std::vector<Screw>& motions,
                   std::vector<BodyMotion>& list) const {
    const double least = kMovingShare * fastest(island, motions);
    for (std::size_t i = 0; i < motions.size(); ++i) {
      const Part& part = structure_.parts[island.parts[i]];
      const auto& [linear, angular] = motions[i];
      if (part.object < 0 || speed_of(motions[i], part) <= least) continue;
      auto kind = BodyMotion::Kind::slides;
      if (dot(unit(linear), structure_.down) > std::cos(kOneDegree)) kind = BodyMotion::Kind::drops;
      if (part.gyration * length(angular) > kTurningShare * length(linear)) {
        kind = BodyMotion::Kind::turns;
      }
      list.push_back({part.object, kind, to_bullet(linear), to_bullet(angular)});
    }
  }

  /// Many forces may balance a structure. Any will serve if the most even are not found.
  void find_forces() {
    for (const Island& island : islands_) {
      const Balance balance = balance_of(island);
      const std::size_t unknowns = balance.upright().cost.size();
      const std::vector<double> weights(unknowns, static_cast<double>(unknowns));
      ProgramAnswer forces = runner_.least_squares(balance.upright(), weights);
      if (forces.status != Status::solved) {
        forces = runner_.solve(balance.upright());
        if (forces.status != Status::solved) {
          result_.contact_forces.clear();
          result_.joint_forces.clear();
          return note_failure("the forces were not found", forces.status);
        }
        note_once(result_.notices, "the forces balance, but may not be the most even");
      }
      balance.report_forces(forces.x, result_);
    }
    result_.has_forces = true;
    std::ranges::sort(result_.joint_forces, {}, &JointForce::joint);
    for (JointForce& force : result_.joint_forces) {
      const btTypedConstraint& joint = *world_->getConstraint(force.joint);
      force.body_a = joint.getRigidBodyA().getWorldArrayIndex();
      force.body_b = joint.getRigidBodyB().getWorldArrayIndex();
      force.point = joint.getRigidBodyA().getCenterOfMassPosition();
    }
  }

  void find_margin() {
    Weakness weakest;
    weakest.tilt.towards =
        towards_.value_or(length(structure_.down) * perpendicular_to(structure_.down));
    for (const Island& island : islands_) {
      if (weakest.tilt.angle == 0) break;
      const Status status =
          search_margin(structure_, island, balance_of(island), towards_, runner_, weakest);
      if (status != Status::solved) return note_failure("the margin was not found", status);
    }
    TiltMargin& margin = result_.margin.emplace();
    margin.degrees = weakest.tilt.angle / kOneDegree;
    margin.towards = to_bullet(weakest.tilt.towards);
    if (weakest.island == nullptr) return;
    list_moving(*weakest.island, normalised(*weakest.island, weakest.velocities), margin.motions);
    std::ranges::sort(margin.motions, {}, &BodyMotion::body);
  }

  const btDynamicsWorld* world_;
  const StabilitySettings* settings_;
  ProgramRunner runner_;
  Structure structure_;
  std::optional<Vec> towards_;
  std::vector<Island> islands_;
  Stability result_;
};

}  // namespace
}  // namespace statics

Stability check_stability(const btDynamicsWorld& world, const StabilitySettings& settings,
                          const Device& device) {
  statics::check_settings(settings);
  return statics::Assessment(world, settings, device).run();
}

std::string_view to_string(Verdict verdict) {
  if (verdict == Verdict::undecided) return "undecided";
  return verdict == Verdict::stands ? "stands" : "falls";
}

std::string_view to_string(BodyMotion::Kind kind) {
  if (kind == BodyMotion::Kind::drops) return "drops";
  return kind == BodyMotion::Kind::slides ? "slides" : "turns";
}

}  // namespace stiction
