// The drop-in solvers beside Bullet's own. Each call is timed whole: gathering, transfers, sweeps
// and write-back.

#include <BulletDynamics/MLCPSolvers/btSolveProjectedGaussSeidel.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "bench/bench.hpp"
#include "bench/bullet_step.hpp"
#include "bench/dense_problem.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/bullet_mlcp.hpp"

namespace stiction::bench {
namespace {

constexpr int kIterations = 10;
constexpr int kManyIterations = 100;
constexpr int kSettlingSteps = 20;
constexpr int kOwnSteps = 40;
// A run of its own for every method would take minutes past this.
constexpr int kLargestOwnRun = 8000;
constexpr BulletSettings kFixedSweeps{.tolerance = 0};

/// A solver, and what each of its measured steps took.
struct Contender {
  Row row;
  int iterations = 0;
  std::unique_ptr<btConstraintSolver> solver;
  std::vector<double> seconds{};
  std::vector<double> errors{};

  /// `rest` is the time of a step outside its solver.
  [[nodiscard]] Row summary(double rest) const {
    Row whole = row;
    whole.seconds = median(seconds);
    whole.more = {{"error", median(errors)}, {"step_seconds", whole.seconds + rest}};
    return whole;
  }
};

void enter(std::vector<Contender>& all, const std::string& name, int bodies, int iterations,
           const BulletSettings& settings, const Options& options) {
  all.push_back({{name, bodies, "bullet"},
                 iterations,
                 std::make_unique<btSequentialImpulseConstraintSolver>()});
  for (const Device& device : options.devices()) {
    all.push_back({{name, bodies, "stiction", device.backend(), device.threads()},
                   iterations,
                   std::make_unique<BulletSolver>(device, settings)});
  }
}

/// The built-in pile, without the bodies past this many.
class Pile {
 public:
  explicit Pile(int bodies)
      : scene_(make_scene("pile", {.size = static_cast<int>(std::ceil(std::cbrt(bodies - 0.5)))})) {
    btDiscreteDynamicsWorld& world = scene_.world();
    for (int last = world.getNumCollisionObjects() - 1; last > bodies; --last) {
      world.removeCollisionObject(world.getCollisionObjectArray()[last]);
    }
    scene_.set_solver(&step);
  }

  /// Steps with `solve` in the solver's place. Returns the median seconds of the rest of a step.
  template <class Solve>
  double run(int steps, const Solve& solve) {
    double inside = 0;
    step.on_solve = [&] { inside = seconds_of(solve); };
    std::vector<double> rests(steps);
    for (double& rest : rests) {
      rest = seconds_of([this] { scene_.step(); });
      rest -= inside;
    }
    return median(rests);
  }

  RecordedStep step;

 private:
  Scene scene_;
};

// Bullet's solver moves the pile, and every contender tries each of its steps.
void compare_on_the_same_steps(int bodies, const Options& options) {
  std::vector<Contender> contenders;
  for (const int iterations : {kIterations, kManyIterations}) {
    enter(contenders, "pile-" + std::to_string(iterations), bodies, iterations, kFixedSweeps,
          options);
  }
  Pile pile(bodies);
  RecordedStep& step = pile.step;
  btSequentialImpulseConstraintSolver mover;
  const auto move = [&] {
    step.replay(mover, kIterations);
    step.turn_friction_axes();
  };
  pile.run(kSettlingSteps, move);
  pile.run(1, [&] {  // Makes the workspaces.
    step.save();
    for (const Contender& contender : contenders) step.replay(*contender.solver, 1);
    step.restore();
    move();
  });
  const double rest = pile.run(std::clamp(15'000 / bodies, 3, 61), [&] {
    step.save();
    for (Contender& contender : contenders) {
      step.restore();
      contender.seconds.push_back(step.replay(*contender.solver, contender.iterations));
      contender.errors.push_back(step.error());
    }
    step.restore();
    move();
  });
  for (const Contender& contender : contenders) options.report(contender.summary(rest));
}

// The default mode learns from its own earlier steps, so each contender moves a pile of its own.
void compare_default_settings(int bodies, const Options& options) {
  std::vector<Contender> contenders;
  enter(contenders, "pile-default", bodies, kIterations, {}, options);
  for (Contender& contender : contenders) {
    Pile pile(bodies);
    RecordedStep& step = pile.step;
    const auto solve = [&] { return step.replay(*contender.solver, contender.iterations); };
    pile.run(kOwnSteps / 2, solve);
    const double rest = pile.run(kOwnSteps / 2, [&] { contender.seconds.push_back(solve()); });
    pile.run(1, [&] {
      step.save();
      solve();
      const auto* ours = dynamic_cast<const BulletSolver*>(contender.solver.get());
      contender.errors.push_back(ours != nullptr ? ours->last_step().error : step.error());
    });
    options.report(contender.summary(rest));
  }
}

btVectorXu filled(int rows, btScalar value) {
  btVectorXu vector(rows);
  std::fill_n(vector.getBufferPointerWritable(), rows, value);
  return vector;
}

void compare_mlcp(int rows, const Options& options) {
  const Vector<float> entries = make_dense_matrix(rows);
  const auto size = static_cast<std::size_t>(rows);
  const std::vector<float> given = make_lcp_q({entries.data(), size, size, Layout::row_major});
  const std::vector<btScalar> q(given.begin(), given.end());
  btMatrixXu matrix(rows, rows);
  std::copy_n(entries.data(), entries.size(), matrix.getBufferPointerWritable());
  btVectorXu b(rows);
  std::transform(q.begin(), q.end(), b.getBufferPointerWritable(), std::negate());
  const btVectorXu lower = filled(rows, 0);
  const btVectorXu upper = filled(rows, SIMD_INFINITY);
  btAlignedObjectArray<int> unscaled;
  unscaled.resize(rows, -1);

  const auto measure = [&](Row row, btMLCPSolverInterface& solver) {
    btVectorXu x;
    row.seconds = median_of([&] {
      x = filled(rows, 0);
      // On a full matrix, Bullet's solver is faster without its lists of entries.
      return seconds_of(
          [&] { solver.solveMLCP(matrix, b, x, lower, upper, unscaled, kManyIterations, false); });
    });
    const Lcp<btScalar> problem{{matrix.getBufferPointer(), size, size, Layout::row_major}, q};
    row.more = {{"error", solution_error(problem, {x.getBufferPointer(), size})}};
    options.report(row);
  };
  btSolveProjectedGaussSeidel stock;
  measure({"mlcp-100", rows, "bullet"}, stock);
  for (const Device& device : options.devices()) {
    BulletMlcpSolver ours(device, kFixedSweeps);
    measure({"mlcp-100", rows, "stiction", device.backend(), device.threads()}, ours);
  }
}

}  // namespace

void run_bullet(const Options& options) {
  options.notice("Bullet's solvers run on one thread, and as Debian builds them they are scalar");
  std::vector<int> sizes = options.sizes;
  if (sizes.empty()) {
    sizes = {10, 1000};
    if (!options.quick) sizes.insert(sizes.end(), {8000, 27'000});
  }
  for (const int bodies : sizes) {
    compare_on_the_same_steps(bodies, options);
    if (bodies <= kLargestOwnRun) compare_default_settings(bodies, options);
  }
  if (options.sizes.empty()) compare_mlcp(options.quick ? 1000 : 3000, options);
}

}  // namespace stiction::bench
