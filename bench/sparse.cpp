// The time to set up and sweep a problem of bodies, beside the plain sequential loop.

#include <algorithm>
#include <string>
#include <utility>

#include "bench/bench.hpp"
#include "bench/body_scene.hpp"
#include "bench/limits.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::bench {
namespace {

constexpr double kTolerance = 1e-3;
constexpr double kSecondsToConverge = 1;
// A sweep reads 28 numbers for each contact and writes 4, apart from its bodies.
constexpr std::size_t kFloatsPerBlock = 32;

struct Entrant {
  const char* name;
  Variant variant;
  Device device;
  /// The arrays start and end in host memory.
  bool from_host = false;
};

/// A scene in one device's memory, and a solver for it.
class BodyCase {
 public:
  BodyCase(const BodyScene& scene, const Entrant& method)
      : solver_device_(method.device),
        device_(method.from_host ? Device::cpu() : method.device),
        solver_(method.device, {.variant = method.variant}),
        bodies_(device_, scene.bodies),
        contacts_(device_, scene.contacts),
        worlds_(device_, scene.worlds),
        zeros_(device_, std::vector<float>(3 * scene.contacts.size())),
        velocities_(device_, scene.bodies.size()),
        results_(device_, std::max<std::size_t>(scene.worlds.size(), 1)) {}

  /// Fills in the seconds of a whole solve from zero, and their parts.
  void measure(Row& row) {
    const bool batch = worlds_.size() > 0;
    const int sweeps = batch ? kSweepsOfWorlds : kSweeps;
    const double free_before = free_bytes();
    run(1);
    const double bytes = free_before - free_bytes();
    const double set_up = median_of([&] { return run(0); });
    const double longer = median_of([&] { return run(2 * sweeps); });
    row.seconds = median_of([&] { return run(sweeps); });
    row.more = {{"contacts", static_cast<double>(contacts_.size())},
                {"set_up_seconds", set_up},
                {"sweep_seconds", (longer - row.seconds) / sweeps},
                {"error", worst_error_}};
    if (bytes > 0) {
      row.more.push_back({"bytes_per_contact", bytes / static_cast<double>(contacts_.size())});
    }
    if (batch || device_.backend() != solver_device_.backend()) return;

    converge(row, Method::pgs, "sweeps_to_1e-3", "seconds_to_1e-3");
    if (solver_.settings().variant != Variant::automatic) return;
    converge(row, Method::automatic, "auto_iterations_to_1e-3", "auto_seconds_to_1e-3");
  }

 private:
  /// Adds the two figures if the method reaches kTolerance in time.
  void converge(Row& row, Method method, const char* iterations, const char* seconds) {
    const Settings settings{
        .tolerance = kTolerance, .time_limit = kSecondsToConverge, .method = method};
    Result result = solve(settings);
    // Its first solve has made the workspace of the later stages.
    if (method == Method::automatic && result.status == Status::solved) result = solve(settings);
    if (result.status != Status::solved) return;
    row.more.push_back({iterations, static_cast<double>(result.iterations)});
    row.more.push_back({seconds, result.seconds});
  }

  [[nodiscard]] BodyProblem<float> problem() const { return {bodies_, contacts_, {}, worlds_}; }

  /// The GPU's free memory if the arrays are there, and otherwise 0.
  [[nodiscard]] double free_bytes() const {
    if constexpr (STICTION_HAS_CUDA != 0) {
      if (device_.backend() == Backend::cuda) return cuda_free_bytes();
    }
    return 0;
  }

  void prepare(Settings settings) {
    settings.variant = solver_.settings().variant;
    solver_.settings() = std::move(settings);
    impulses_.assign(zeros_);
    device_.synchronize();
  }

  Result solve(Settings settings) {
    prepare(std::move(settings));
    return solver_.solve(problem(), impulses_, velocities_);
  }

  double run(int sweeps) {
    const Settings fixed{.tolerance = 0, .max_iterations = sweeps, .method = Method::pgs};
    // Queued, the baseline would not know how many colours there are, and would launch them all.
    if (solver_.settings().variant == Variant::per_colour) {
      const Result result = solve(fixed);
      worst_error_ = result.error;
      return result.seconds;
    }
    prepare(fixed);
    const double seconds = seconds_of([&] {
      solver_.enqueue(problem(), impulses_, velocities_, results_);
      solver_device_.synchronize();
    });
    worst_error_ = 0;
    for (const Result& result : results_.to_host()) {
      worst_error_ = std::max(worst_error_, result.error);
    }
    return seconds;
  }

  Device solver_device_;
  Device device_;  // of the arrays
  ContactSolver<float> solver_;
  Vector<RigidBody<float>> bodies_;
  Vector<Contact<float>> contacts_;
  Vector<World> worlds_;
  Vector<float> zeros_;
  Vector<float> impulses_{device_};
  Vector<Twist<float>> velocities_;
  Vector<Result> results_;
  double worst_error_ = 0;
};

std::vector<Entrant> methods_for(const BodyScene& scene, const Options& options) {
  std::vector<Entrant> methods;
  if (options.wants(Backend::cpu)) {
    const Device all_cores = Device::cpu(options.threads);
    methods.push_back({"reference", Variant::reference, Device::cpu(1)});
    if (scene.worlds.empty()) methods.push_back({"stiction", Variant::automatic, Device::cpu(1)});
    if (all_cores.threads() > 1) methods.push_back({"stiction", Variant::automatic, all_cores});
  }
  if (options.wants(Backend::cuda)) {
    if (scene.worlds.empty()) {
      methods.push_back({"per-colour", Variant::per_colour, Device::cuda()});
      methods.push_back({"from-host", Variant::automatic, Device::cuda(), true});
    }
    methods.push_back({"stiction", Variant::automatic, Device::cuda()});
  }
  return methods;
}

void run_scene(const std::string& name, int size, const BodyScene& scene, const Options& options) {
  for (const Entrant& method : methods_for(scene, options)) {
    Row row{name, size, method.name, method.device.backend(), method.device.threads()};
    if (row.backend == Backend::cuda) row.threads = 1;
    BodyCase(scene, method).measure(row);
    options.report(row);
  }
  if constexpr (STICTION_HAS_CUDA != 0) {
    if (!options.wants(Backend::cuda) || !scene.worlds.empty()) return;
    const Vector<float> blocks(Device::cuda(),
                               std::vector<float>(kFloatsPerBlock * scene.contacts.size()));
    options.report({name, size, "read-once", Backend::cuda, 1, cuda_read_seconds(blocks)});
  }
}

}  // namespace

void run_sparse(const Options& options) {
  std::vector<int> sizes = options.sizes;
  if (sizes.empty()) {
    sizes = {1000, 10'000, 100'000};
    if (!options.quick) sizes.push_back(1'000'000);
  }
  for (const int size : sizes) {
    if (static_cast<std::size_t>(size) > kMaxBodyElements) {
      throw InputError("a sparse size must be at most " + std::to_string(kMaxBodyElements));
    }
    run_scene("pile", size, make_pile(size), options);
    if (options.quick) continue;
    run_scene("wall", size, make_wall(size), options);
    run_scene("grains", size, make_grains(size), options);
    run_scene("tray", size, make_tray(size), options);
  }
  const int worlds = options.quick ? 1024 : 8192;
  run_scene("worlds", worlds, make_worlds(worlds), options);
  run_assembled(sizes, options);
}

}  // namespace stiction::bench
