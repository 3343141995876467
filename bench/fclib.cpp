// Friction problems to a tight tolerance: each of our methods beside each of Siconos's.

#include <array>
#include <filesystem>

#include "bench/bench.hpp"
#include "bench/body_scene.hpp"
#include "bench/data_files.hpp"
#include "bench/friction_case.hpp"
#include "bench/siconos.hpp"
#include "bench/siconos_run.hpp"
#include "stiction/lcp/assembly.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::bench {
namespace {

// Smaller problems time little but the call.
constexpr std::size_t kFewestContacts = 20;
constexpr double kQuickLimit = 0.1;
// Of the top layer of a generated problem to the rest.
constexpr float kMassRatio = 100;

Timing time_ours(const FrictionCase& given, Method method) {
  return given.time([&](std::vector<double>& impulses) {
    impulses.assign(given.problem.q.size(), 0);
    std::stop_source source;
    const double deadline = thread_cpu_seconds() + given.limit;
    Settings settings{.tolerance = given.tolerance,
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

void run_case(FrictionCase given, const Options& options) {
  if (options.quick) given.limit = kQuickLimit;
  options.report(given.row("stiction", time_ours(given, Method::automatic)));
  for (const Method method :
       {Method::pgs, Method::gradient, Method::admm, Method::newton, Method::interior_point}) {
    options.report(
        given.row("stiction-" + std::string(to_string(method)), time_ours(given, method)));
  }
  time_siconos({&given, 1}, 1, options);
}

void run_files(const Options& options) {
  int small = 0;
  for (const std::filesystem::path& path : data_files(options.data, "fclib", ".hdf5")) {
    try {
      const io::ContactFile file = io::read_contact_problem(path);
      if (file.rows() < 3 * kFewestContacts) {
        ++small;
        continue;
      }
      const io::SparseProblem<double> sparse = file.sparse<double>();
      run_case({path.stem(), sparse.view(), file.file_rows() != file.rows()}, options);
    } catch (const InputError& error) {
      options.notice(std::string("left out: ") + error.what());
    }
  }
  if (small == 0) return;
  options.notice("left out: " + std::to_string(small) + " with fewer than " +
                 std::to_string(kFewestContacts) + " contacts");
}

template <std::size_t kSize>
std::array<double, kSize> widened(const std::array<float, kSize>& values, double factor = 1) {
  std::array<double, kSize> wide{};
  for (std::size_t k = 0; k < kSize; ++k) wide.at(k) = factor * values.at(k);
  return wide;
}

/// Assembled in double, since W rounded to float is no longer semidefinite.
SparseFrictionArrays<double> with_heavy_top(const BodyScene& scene) {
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
  if (const std::string reason = load_siconos(); !reason.empty()) {
    options.notice("Siconos is left out: " + reason);
  }
  if (options.wants(Backend::cpu)) {
    if (options.data.empty()) options.notice("without --data, the problems are generated");
    (options.data.empty() ? run_generated : run_files)(options);
  }
  if (options.wants(Backend::cuda) && (options.sizes.empty() || options.backend)) {
    run_steps(options);
  }
}

}  // namespace stiction::bench
