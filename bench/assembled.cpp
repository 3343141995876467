// The scenes of the sparse suite with W assembled: in blocks, and as batches of dense worlds.

#include <algorithm>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "bench/bench.hpp"
#include "bench/body_scene.hpp"
#include "bench/limits.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/assembly.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::bench {
namespace {

// A pile's W takes over 2 kB a contact, and that of grains a quarter of it.
constexpr int kLargestPile = 100'000;
constexpr int kMostGrains = 1'000'000;
constexpr int kLargestQuickPile = 10'000;
constexpr int kContactsOnTrays = 1024;

struct Schedule {
  const char* name;
  Variant variant;
  Device device;
  /// Whether the GPU gets its arrays from host memory in each solve.
  bool uploads = false;

  [[nodiscard]] bool resident() const { return device.backend() == Backend::cuda && !uploads; }
};

/// Puts arrays where a method wants them.
class Placer {
 public:
  explicit Placer(const Schedule& method) : method_(method) {}

  template <class T>
  VectorView<const T> operator()(const std::vector<T>& array) {
    if (!method_.resident()) return array;
    const auto copy = std::make_shared<Vector<T>>(method_.device, array);
    copies_.push_back(copy);
    return *copy;
  }

 private:
  Schedule method_;
  std::vector<std::shared_ptr<void>> copies_;
};

/// Times a solve from zero, and its parts. `solve(solver, impulses)` waits, and returns the error.
template <class Solve>
Row measure(Row row, const Schedule& method, std::size_t rows, int sweeps, const Solve& solve) {
  ContactSolver<float> solver(method.device, {.tolerance = 0, .variant = method.variant});
  const std::vector<float> zeros(rows);
  Vector<float> impulses(method.resident() ? method.device : Device::cpu());
  double error = 0;
  const auto median_for = [&](int count) {
    solver.settings().max_iterations = count;
    return median_of(
        [&] {
          impulses.assign(zeros);
          return seconds_of([&] { error = solve(solver, impulses); });
        },
        0.05);
  };
  const double set_up = median_for(0);
  const double longer = median_for(2 * sweeps);
  row.method = method.name;
  row.backend = method.device.backend();
  row.threads = row.backend == Backend::cpu ? method.device.threads() : 1;
  row.seconds = median_for(sweeps);
  row.more.insert(row.more.end(), {{"set_up_seconds", set_up},
                                   {"sweep_seconds", (longer - row.seconds) / sweeps},
                                   {"error", error}});
  return row;
}

Row measure(const Row& row, const Schedule& method, const SparseFrictionArrays<float>& sparse) {
  Placer place(method);
  const SparseFrictionProblem<float> problem{
      {place(sparse.row_starts), place(sparse.columns), place(sparse.values)},
      place(sparse.q),
      place(sparse.mu)};
  return measure(row, method, sparse.q.size(), kSweeps, [&](auto& solver, auto& impulses) {
    return solver.solve(problem, impulses).error;
  });
}

Row measure(const Row& row, const Schedule& method, const FrictionArrays<float>& dense) {
  Placer place(method);
  const VectorView<const float> matrix = place(dense.matrix);
  const std::size_t n = dense.q.size();
  const FrictionProblem<float> problem{
      {matrix.data(), n, n, Layout::column_major, n, matrix.memory()},
      place(dense.q),
      place(dense.mu)};
  return measure(row, method, n, kSweeps, [&](auto& solver, auto& impulses) {
    return solver.solve(problem, impulses).error;
  });
}

struct DenseWorlds {
  std::vector<DenseWorld> worlds;
  FrictionArrays<float> all;
};

Row measure(const Row& row, const Schedule& method, const DenseWorlds& batch) {
  Placer place(method);
  const DenseBatch<float> problem{place(batch.worlds), place(batch.all.matrix), place(batch.all.q),
                                  place(batch.all.mu)};
  std::vector<Result> results(batch.worlds.size());
  return measure(row, method, batch.all.q.size(), kSweepsOfWorlds,
                 [&](auto& solver, auto& impulses) {
                   solver.enqueue(problem, impulses, results);
                   method.device.synchronize();
                   double worst = 0;
                   for (const Result& result : results) worst = std::max(worst, result.error);
                   return worst;
                 });
}

std::vector<Schedule> methods_for(const Options& options) {
  std::vector<Schedule> methods;
  if (options.wants(Backend::cpu)) {
    methods.push_back({"reference", Variant::reference, Device::cpu(1)});
    methods.push_back({"stiction", Variant::simd, Device::cpu(1)});
    const Device all_cores = Device::cpu(options.threads);
    if (all_cores.threads() > 1) methods.push_back({"stiction", Variant::simd, all_cores});
  }
  if (options.wants(Backend::cuda)) {
    methods.push_back({"per-colour", Variant::per_colour, Device::cuda()});
    methods.push_back({"stiction", Variant::full_kernel, Device::cuda()});
    methods.push_back({"stiction-upload", Variant::full_kernel, Device::cuda(), true});
  }
  return methods;
}

SparseFrictionArrays<float> assembled(const BodyScene& scene) {
  return assemble(BodyProblem<float>{scene.bodies, scene.contacts});
}

void run_blocks(const std::string& name, int size, const BodyScene& scene, const Options& options) {
  const SparseFrictionArrays<float> sparse = assembled(scene);
  const Row row{.name = name,
                .size = size,
                .method = {},
                .more = {{"blocks", static_cast<double>(sparse.columns.size())}}};
  for (const Schedule& method : methods_for(options)) options.report(measure(row, method, sparse));
  if constexpr (STICTION_HAS_CUDA != 0) {
    if (!options.wants(Backend::cuda)) return;
    // A block is nine floats and an index.
    const Vector<float> blocks(Device::cuda(), std::vector<float>(10 * sparse.columns.size()));
    options.report({name, size, "read-once", Backend::cuda, 1, cuda_read_seconds(blocks)});
  }
}

/// Falling trays that share the contacts equally, so that 1/`trays` of W is filled.
BodyScene make_trays(int trays) {
  std::mt19937 random(1);  // NOLINT(*-seed): the same scene in every run
  std::uniform_real_distribution<float> place(-1, 1);
  BodyScene scene;
  scene.bodies.assign(trays, {{1, 1, 1}, {3, 3, 3}, {}, {{0.1F, 0, -1}}});
  for (int index = 0; index < kContactsOnTrays; ++index) {
    scene.contacts.push_back({.a = index * trays / kContactsOnTrays,
                              .point = {place(random), place(random), 0},
                              .normal = {0, 0, 1},
                              .mu = 0.5,
                              .compliance = 10,
                              .tangent_compliance = 10});
  }
  return scene;
}

// Where the dense form overtakes the sparse one.
void run_trays(int trays, const Options& options) {
  const SparseFrictionArrays<float> sparse = assembled(make_trays(trays));
  const FrictionArrays<float> dense = to_dense(sparse.view());
  for (Schedule method : methods_for(options)) {
    if (method.name != std::string("stiction")) continue;
    method.name = "sparse";
    options.report(measure({"trays", trays, {}}, method, sparse));
    method.name = "dense";
    options.report(measure({"trays", trays, {}}, method, dense));
  }
}

void run_worlds(int count, const Options& options) {
  const BodyScene scene = make_worlds(count);
  DenseWorlds batch;
  auto& [matrices, q, mu] = batch.all;
  for (const World& world : scene.worlds) {
    const auto part = [](const auto& array, Slice slice) {
      return VectorView(array.data() + slice.first, slice.count);
    };
    const auto sparse = assemble(
        BodyProblem<float>{part(scene.bodies, world.bodies), part(scene.contacts, world.contacts)});
    const FrictionArrays<float> one = to_dense(sparse.view());
    batch.worlds.push_back(
        {{static_cast<int>(q.size()), static_cast<int>(one.q.size())}, std::ssize(matrices)});
    matrices.insert(matrices.end(), one.matrix.begin(), one.matrix.end());
    q.insert(q.end(), one.q.begin(), one.q.end());
    mu.insert(mu.end(), one.mu.begin(), one.mu.end());
  }
  for (const Schedule& method : methods_for(options)) {
    const bool on_cpu = method.device.backend() == Backend::cpu;
    if (method.variant != (on_cpu ? Variant::simd : Variant::full_kernel)) continue;
    if (on_cpu && method.device.threads() < Device::cpu(options.threads).threads()) continue;
    options.report(measure({"worlds-dense", count, {}}, method, batch));
  }
}

}  // namespace

void run_assembled(const std::vector<int>& sizes, const Options& options) {
  for (const int size : sizes) {
    if (size <= (options.quick ? kLargestQuickPile : kLargestPile)) {
      run_blocks("pile-blocks", size, make_pile(size), options);
    }
    if (!options.quick && size <= kMostGrains) {
      run_blocks("grains-blocks", size, make_grains(size), options);
    }
  }
  run_worlds(64, options);
  if (options.quick) return;
  for (const int worlds : {512, 8192}) run_worlds(worlds, options);
  for (const int trays : {1, 2, 4, 16}) run_trays(trays, options);
}

}  // namespace stiction::bench
