// Single steps of scenes with 5,000 contacts and more, as `simulate --dump` writes them: the GPU
// beside each of Siconos's solvers.

#include <array>
#include <deque>
#include <limits>

#include "bench/siconos_run.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/bullet_solver.hpp"
#include "stiction/scene/step_problem.hpp"

namespace stiction::bench {
namespace {

constexpr double kStepTolerance = 1e-4;
constexpr double kStepLimit = 30;
constexpr double kQuickStepLimit = 2;
// Past this part of the limit, a win would be of no interest.
constexpr double kGpuShareOfLimit = 0.1;

struct Moment {
  const char* scene;
  int size;
  int steps;
};
// The first is easy for Gauss-Seidel. The rest are the smallest of their scenes that are this
// large.
constexpr std::array kMoments{Moment{"dominoes", 1500, 20}, Moment{"pyramid", 11, 60},
                              Moment{"pile", 8, 60},        Moment{"wall", 26, 60},
                              Moment{"card-house", 32, 10}, Moment{"grains", 13, 120}};

StepProblem step_at(const Moment& moment) {
  Scene scene = make_scene(moment.scene, {.size = moment.size});
  auto& solver = scene.make<BulletSolver>(Device::cpu(1));
  scene.set_solver(&solver);
  for (int step = 0; step < moment.steps; ++step) scene.step();
  return StepProblem(solver.last_problem());
}

/// From host memory, with the transfers. `more` is what `solve` takes after the impulses.
template <class Problem, class... More>
void time_on_gpu(const FrictionCase& given, const char* method, const Options& options,
                 const Problem& problem, More&... more) {
  // Like Siconos, it is limited by time alone.
  ContactSolver<double> solver(Device::cuda(), {.tolerance = given.tolerance,
                                                .max_iterations = std::numeric_limits<int>::max(),
                                                .time_limit = kGpuShareOfLimit * given.limit,
                                                .error_measure = ErrorMeasure::plain});
  Result result;
  const Timing timing = given.time([&](std::vector<double>& impulses) {
    impulses.assign(given.problem.q.size(), 0);
    return seconds_of([&] { result = solver.solve(problem, impulses, more...); });
  });
  Row row = given.row(method, timing, Backend::cuda);
  row.more.push_back({"iterations", static_cast<double>(result.iterations)});
  options.report(row);
}

}  // namespace

void run_steps(const Options& options) {
  std::deque<StepProblem> steps;
  std::deque<SparseFrictionArrays<double>> assembled;
  std::vector<FrictionCase> cases;
  for (const Moment& moment : std::span(kMoments).first(options.quick ? 2 : kMoments.size())) {
    assembled.push_back(steps.emplace_back(step_at(moment)).contacts());
    cases.push_back({.name = std::string("step-") + moment.scene,
                     .problem = assembled.back().view(),
                     .tolerance = kStepTolerance,
                     .limit = options.quick ? kQuickStepLimit : kStepLimit});
  }
  for (std::size_t index = 0; index < cases.size(); ++index) {
    time_on_gpu(cases[index], "stiction", options, cases[index].problem);
    std::vector<Twist<double>> velocities(steps[index].view().bodies.size());
    time_on_gpu(cases[index], "stiction-bodies", options, steps[index].view(), velocities);
  }
  time_siconos(cases, Device::cpu(options.threads).threads(), options);
}

}  // namespace stiction::bench
