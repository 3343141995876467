// Friction problems to a tight tolerance: each of our methods beside each of Siconos's.

#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <set>
#include <system_error>

#include "bench/bench.hpp"
#include "bench/body_scene.hpp"
#include "bench/siconos.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/assembly.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::bench {
namespace {

constexpr double kTolerance = 1e-8;
// Smaller problems time little but the call.
constexpr std::size_t kFewestContacts = 20;
// In CPU seconds for one solve, so that a busy machine makes no misses.
constexpr double kLimit = 5;
constexpr double kQuickLimit = 0.1;
// Siconos stops by another error than ours. It gets the loosest of these tolerances that passes.
// The last are for a tiny q, where its error is absolute.
constexpr std::array kSiconosTolerances{1e-7,  1e-8,  3e-9,  1e-9,  1e-10, 1e-11, 1e-12, 1e-14,
                                        1e-18, 1e-22, 1e-24, 1e-25, 1e-26, 1e-27, 1e-30};
// Of the top layer of a generated problem to the rest.
constexpr float kMassRatio = 100;

struct Case {
  std::string name;
  SparseFrictionProblem<double> problem;
  bool planar = false;
  double limit = kLimit;

  [[nodiscard]] double error(const std::vector<double>& impulses) const {
    return solution_error(problem, impulses, ErrorMeasure::plain);
  }
};

struct Timing {
  double seconds = 0;
  double error = INFINITY;

  [[nodiscard]] bool solved() const { return error <= kTolerance; }
};

/// `solve(impulses)` returns its seconds. Only a solve that passes is repeated.
template <class Solve>
Timing time_solves(const Case& given, Solve solve) {
  std::vector<double> impulses;
  Timing timing{solve(impulses), given.error(impulses)};
  if (timing.solved()) timing.seconds = median_of([&] { return solve(impulses); });
  return timing;
}

Timing time_ours(const Case& given, Method method) {
  return time_solves(given, [&](std::vector<double>& impulses) {
    impulses.assign(given.problem.q.size(), 0);
    std::stop_source source;
    const double deadline = thread_cpu_seconds() + given.limit;
    Settings settings{.tolerance = kTolerance,
                      .error_measure = ErrorMeasure::plain,
                      .stop = source.get_token(),
                      .method = method};
    settings.on_progress = [&](const Progress&) {
      if (thread_cpu_seconds() > deadline) source.request_stop();
    };
    return cpu_seconds_of(
        [&] { ContactSolver<double>(Device::cpu(1), settings).solve(given.problem, impulses); });
  });
}

/// Ends this process after so many more CPU seconds.
void limit_cpu_time(double seconds) {
  const auto microseconds = std::lround(1e6 * seconds);
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

Timing time_siconos_here(const Case& given, SiconosSolver solver) {
  Timing timing;
  for (const double tolerance : kSiconosTolerances) {
    timing = time_solves(given, [&](std::vector<double>& impulses) {
      limit_cpu_time(given.limit);
      return solve_by_siconos(solver, given.problem, given.planar, tolerance, impulses);
    });
    if (timing.solved()) break;
  }
  return timing;
}

/// A child that aborts or runs out of time is a miss.
Timing time_siconos(const Case& given, SiconosSolver solver) {
  std::array<int, 2> pipe_ends{};
  const pid_t child = pipe(pipe_ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "Siconos cannot start");
  Timing timing{given.limit};
  if (child == 0) {
    std::signal(SIGPROF, SIG_DFL);
    if (const int nowhere = open("/dev/null", O_WRONLY); nowhere >= 0) {
      dup2(nowhere, STDOUT_FILENO);
      dup2(nowhere, STDERR_FILENO);
    }
    timing = time_siconos_here(given, solver);
    _exit(write(pipe_ends[1], &timing, sizeof timing) == sizeof timing ? 0 : 1);
  }
  close(pipe_ends[1]);
  if (read(pipe_ends[0], &timing, sizeof timing) != sizeof timing) timing = {given.limit};
  close(pipe_ends[0]);
  waitpid(child, nullptr, 0);
  return timing;
}

void run_case(Case given, const Options& options) {
  if (options.quick) given.limit = kQuickLimit;
  const auto report = [&](const std::string& method, const Timing& timing) {
    options.report({.name = given.name,
                    .size = static_cast<std::int64_t>(given.problem.mu.size()),
                    .method = method,
                    .seconds = timing.seconds,
                    .more = {{"solved", timing.solved() ? 1.0 : 0.0}, {"error", timing.error}}});
  };
  report("stiction", time_ours(given, Method::automatic));
  for (const Method method : {Method::pgs, Method::admm, Method::newton}) {
    report("stiction-" + std::string(to_string(method)), time_ours(given, method));
  }
  for (std::size_t index = 0; index < kSiconosNames.size() && load_siconos().empty(); ++index) {
    report(kSiconosNames.at(index), time_siconos(given, static_cast<SiconosSolver>(index)));
  }
}

std::set<std::filesystem::path> files_in(std::filesystem::path folder) {
  std::error_code fault;
  if (std::filesystem::is_directory(folder / "fclib", fault)) folder /= "fclib";
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, fault)) {
    if (entry.path().extension() == ".hdf5") files.insert(entry.path());
  }
  if (files.empty()) {
    throw InputError("--data " + folder.string() + ": " +
                     (fault ? fault.message() : "there is no .hdf5 file in it"));
  }
  return files;
}

void run_files(const Options& options) {
  std::vector<std::string> small;
  for (const std::filesystem::path& path : files_in(options.data)) {
    try {
      const io::ContactFile file = io::read_contact_problem(path);
      if (file.rows() < 3 * kFewestContacts) {
        small.push_back(path.stem());
        continue;
      }
      const io::SparseProblem<double> sparse = file.sparse<double>();
      run_case({path.stem(), sparse.view(), file.file_rows() != file.rows()}, options);
    } catch (const InputError& error) {
      options.notice(std::string("left out: ") + error.what());
    }
  }
  if (small.empty()) return;
  options.notice("left out: " + std::to_string(small.size()) + " with fewer than " +
                 std::to_string(kFewestContacts) + " contacts");
}

template <std::size_t kSize>
std::array<double, kSize> widened(const std::array<float, kSize>& values, double factor = 1) {
  std::array<double, kSize> wide{};
  for (std::size_t k = 0; k < kSize; ++k) wide.at(k) = factor * values.at(k);
  return wide;
}

/// Assembled in double, since W rounded to float is no longer semidefinite.
SparseFrictionArrays<double> with_heavy_top(const Scene& scene) {
  std::vector<RigidBody<double>> bodies;
  for (const RigidBody<float>& body : scene.bodies) {
    const double factor = body.centre[2] == scene.bodies.back().centre[2] ? 1 / kMassRatio : 1;
    bodies.push_back({widened(body.inverse_mass, factor),
                      widened(body.inverse_inertia, factor),
                      widened(body.centre),
                      {widened(body.velocity.linear)}});
  }
  std::vector<Contact<double>> contacts;
  contacts.reserve(scene.contacts.size());
  for (const Contact<float>& own : scene.contacts) {
    contacts.push_back({own.a, own.b, widened(own.point), widened(own.normal), own.mu});
  }
  return assemble(BodyProblem<double>{bodies, contacts});
}

void run_generated(const Options& options) {
  std::vector<int> sizes = options.sizes;
  if (sizes.empty()) sizes = options.quick ? std::vector{100} : std::vector{100, 400, 1600};
  for (const int size : sizes) {
    const SparseFrictionArrays<double> wall = with_heavy_top(make_wall(size));
    run_case({"heavy-wall", wall.view()}, options);
    const SparseFrictionArrays<double> grains = with_heavy_top(make_grains(size));
    run_case({"heavy-grains", grains.view()}, options);
  }
}

}  // namespace

void run_fclib(const Options& options) {
  if (!options.wants(Backend::cpu)) throw InputError("the fclib suite runs on the CPU only");
  if (const std::string reason = load_siconos(); !reason.empty()) {
    options.notice("Siconos is left out: " + reason);
  }
  if (!options.data.empty()) return run_files(options);
  options.notice("without --data, the problems are generated");
  run_generated(options);
}

}  // namespace stiction::bench
