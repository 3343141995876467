// One cold solve of a large structure to 1e-6, and what a factorisation and a warm step of it cost.

#include <algorithm>
#include <array>
#include <random>
#include <ranges>

#include "bench/bench.hpp"
#include "bench/factorisation.hpp"
#include "bench/scene_sizes.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/step_problem.hpp"

namespace stiction::bench {
namespace {

constexpr double kTightTolerance = 1e-6;
/// m/s. Gaps that disagree by this much are what makes the problems hard.
constexpr double kTargetNoise = 1e-3;
/// Of each contact's diagonal entry of W.
constexpr double kRelativeCompliance = 1e-4;
/// These are seconds for one solve.
constexpr double kTightLimit = 20;
constexpr double kQuickTightLimit = 0.5;
/// A solve that takes more seconds is timed once.
constexpr double kLongTightSolve = 2;
constexpr int kComparedSweeps = 100;

struct Structure {
  const char* scene;
  int size;
  int quick_size;
  double mass_ratio = 1;
};
constexpr std::array kStructures{Structure{"tower", 200, 20}, Structure{"wall", 30, 6},
                                 Structure{"pile", 8, 3, 1000}, Structure{"pyramid", 11, 4},
                                 Structure{"card-house", 32, 6}};
constexpr std::array kFactorised{Structure{"wall", 60, 6}, Structure{"pile", 14, 3}};
/// Only a GPU gets these.
constexpr std::array kLargeStructures{Structure{"wall", 60, 0}, Structure{"pile", 20, 0, 1000}};

/// The first step of a scene, with noisy targets and a slight compliance.
class TightStep {
 public:
  TightStep(const Structure& structure, int size) : name_(structure.scene), size_(size) {
    Scene scene = make_scene(name_, {.size = size, .mass_ratio = structure.mass_ratio});
    const StepProblem step = StepProblem::capture(scene);
    const BodyProblem<double> given = step.view();
    bodies_.assign(given.bodies.data(), given.bodies.data() + given.bodies.size());
    contacts_.assign(given.contacts.data(), given.contacts.data() + given.contacts.size());
    std::mt19937 random(1);  // NOLINT(*-seed): every run solves the same problem.
    for (Contact<double>& contact : contacts_) {
      contact.target[0] = std::uniform_real_distribution(-kTargetNoise, kTargetNoise)(random);
      const SparseFrictionArrays<double> alone = assemble(pair_of(contact).problem());
      contact.compliance = contact.tangent_compliance = kRelativeCompliance * alone.values.at(0);
    }
    velocities_.resize(bodies_.size());
  }

  [[nodiscard]] BodyProblem<double> problem() const { return {bodies_, contacts_}; }

  /// Each solve starts from these impulses. They become the answer.
  Row time(const char* method, ContactSolver<double>& solver, const Device& device,
           std::vector<double>& impulses) {
    const std::vector<double> start = impulses;
    Result result;
    const auto measure = [&] {
      impulses = start;
      return seconds_of([&] { result = solver.solve(problem(), impulses, velocities_); });
    };
    double seconds = measure();
    if (seconds < kLongTightSolve) seconds = median_of(measure);
    const double error = solution_error(problem(), impulses);
    return {.name = name_,
            .size = size_,
            .method = method,
            .backend = device.backend(),
            .threads = device.threads(),
            .seconds = seconds,
            .more = {{"contacts", static_cast<double>(contacts_.size())},
                     {"solved", error <= kTightTolerance ? 1.0 : 0.0},
                     {"error", error},
                     {"iterations", static_cast<double>(result.iterations)}}};
  }

  void scale_velocities(double factor) {
    for (RigidBody<double>& body : bodies_) {
      for (double& speed : body.velocity.linear) speed *= factor;
    }
  }

 private:
  struct Pair {
    std::array<RigidBody<double>, 2> bodies{};
    std::array<Contact<double>, 1> contacts{};

    [[nodiscard]] BodyProblem<double> problem() const { return {bodies, contacts}; }
  };

  [[nodiscard]] Pair pair_of(const Contact<double>& contact) const {
    Pair pair{.contacts = {contact}};
    if (contact.a != kGround) pair.bodies[0] = bodies_[contact.a];
    if (contact.b != kGround) pair.bodies[1] = bodies_[contact.b];
    pair.contacts[0].a = 0;
    pair.contacts[0].b = 1;
    return pair;
  }

  std::string name_;
  int size_;
  std::vector<RigidBody<double>> bodies_;
  std::vector<Contact<double>> contacts_;
  std::vector<Twist<double>> velocities_;
};

/// One step of Newton's method after gravity has changed a little, beside sweeps from that start.
void time_warm(TightStep step, const std::vector<double>& answer, const Options& options) {
  constexpr double kChange = 1e-4;
  step.scale_velocities(1 + kChange);
  const Device device = Device::cpu(1);
  const auto report = [&](const char* method, const Settings& settings) {
    ContactSolver<double> solver(device, settings);
    std::vector<double> impulses = answer;
    options.report(step.time(method, solver, device, impulses));
  };
  report("warm-newton-step",
         {.tolerance = kTightTolerance, .max_iterations = 1, .method = Method::newton});
  report("warm-100-sweeps", {.tolerance = 0, .max_iterations = kComparedSweeps});
}

void time_structure(const Structure& structure, int size, const Options& options) {
  TightStep step(structure, size);
  for (const Device& device : options.devices()) {
    for (const Method method : {Method::automatic, Method::gradient, Method::interior_point}) {
      ContactSolver<double> solver(device,
                                   {.tolerance = kTightTolerance,
                                    .time_limit = options.quick ? kQuickTightLimit : kTightLimit,
                                    .method = method});
      std::vector<double> impulses(step.problem().impulse_count());
      const bool automatic = method == Method::automatic;
      const std::string name(automatic ? "stiction" : to_string(method));
      options.report(step.time(name.c_str(), solver, device, impulses));
      if (automatic && device.backend() == Backend::cpu && device.threads() == 1) {
        time_warm(step, impulses, options);
      }
    }
  }
}

}  // namespace

void run_tight(const Options& options) {
  for (const std::string& name : options.cases) {
    if (std::ranges::count(kStructures, name, &Structure::scene) > 0) continue;
    throw InputError("the tight suite has no case " + name);
  }
  const auto chosen = std::views::filter([&](const Structure& structure) {
    return options.cases.empty() || std::ranges::count(options.cases, structure.scene) > 0;
  });
  for (const Structure& structure : kStructures | chosen) {
    const int own = options.quick ? structure.quick_size : structure.size;
    for (const int size : scene_sizes(structure.scene, {own}, options)) {
      time_structure(structure, size, options);
    }
  }
  if (!options.sizes.empty()) return;
  if (options.wants(Backend::cuda) && !options.quick) {
    Options on_gpu = options;
    on_gpu.backend = Backend::cuda;
    for (const Structure& large : kLargeStructures | chosen) {
      time_structure(large, large.size, on_gpu);
    }
  }
  for (const Structure& structure : kFactorised | chosen) {
    const int size = options.quick ? structure.quick_size : structure.size;
    time_factorisation(structure.scene, size, TightStep(structure, size).problem(), options);
  }
}

}  // namespace stiction::bench
