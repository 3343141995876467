#include "endurance/jobs.hpp"

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <numeric>
#include <string>

#include "stiction/lcp/assignment.hpp"
#include "stiction/lcp/cholesky.hpp"
#include "stiction/lcp/contact_matcher.hpp"
#include "stiction/lcp/derivative.hpp"
#include "stiction/lcp/fit.hpp"
#include "stiction/lcp/io.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/qp_solver.hpp"
#include "support/batch_case.hpp"
#include "support/body_case.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

template <class T, Kind kKind, Method kMethod>
Outcome solve_dense(ContactSolver<T>& solver, const Order& order) {
  auto problem = random_case({.kind = kKind, .units = order.size, .symmetric = true}).as<T>();
  order.spoil(problem.q.back());
  solver.settings().method = kMethod;
  std::vector<T> impulses;
  return outcome_of(problem.solve(solver, impulses).status, impulses);
}

template <Method kMethod>
Outcome solve_sparse(ContactSolver<double>& solver, const Order& order) {
  auto problem = random_sparse<double>({.contacts = order.size});
  order.spoil(problem.values.back());
  solver.settings().method = kMethod;
  std::vector<double> impulses(problem.q.size());
  return outcome_of(solver.solve(problem.view(), impulses).status, impulses);
}

BodyCase<float> bodies_for(const Order& order) {
  auto made = tangle<float>({.bodies = order.size + 2, .pairs = order.size, .rows = true});
  order.spoil(made.contacts.back().mu);
  return made;
}

Outcome solve_bodies(ContactSolver<float>& solver, const Order& order) {
  BodyCase<float> problem = bodies_for(order);
  return outcome_of(problem.solve(solver).status, problem.impulses);
}

/// For work that needs the device beside the solver.
template <class Solver>
struct Placed {
  explicit Placed(const Device& where) : device(where), solver(where) {}

  Device device;
  Solver solver;
};

Outcome solve_worlds(Placed<ContactSolver<float>>& placed, const Order& order) {
  BodyCase<float> batch;
  for (int world = 0; world <= order.size / 4; ++world) {
    batch.add_world(bodies_for({.size = 1 + (order.size + world) % 4, .spoiled = order.spoiled}));
  }
  batch.make_room();
  std::vector<Result> results(batch.worlds.size());
  placed.solver.settings() = order.settings;
  placed.solver.enqueue(batch.problem(), batch.impulses, batch.velocities, results);
  placed.device.synchronize();
  return outcome_of(results.back().status, batch.impulses);
}

Outcome solve_dense_batch(Placed<ContactSolver<float>>& placed, const Order& order) {
  auto batch = random_batch<float>({}, std::vector<int>(1 + order.size / 4, 1 + order.size % 7));
  order.spoil(batch.q.back());
  std::vector<Result> results(batch.worlds.size());
  placed.solver.settings() = order.settings;
  placed.solver.enqueue(batch.view(), batch.impulses, results);
  placed.device.synchronize();
  return outcome_of(results.back().status, batch.impulses);
}

Outcome differentiate(Placed<ContactSolver<double>>& placed, const Order& order) {
  auto problem = random_sparse<double>({.contacts = order.size});
  std::vector<double> impulses(problem.q.size());
  placed.solver.solve(problem.view(), impulses);
  order.spoil(impulses.back());
  std::vector<double> by_q(impulses.size());
  Derivative<double>(problem.view(), impulses, placed.device).backward(problem.q, {.q = by_q});
  return outcome_of(Status::solved, by_q);
}

Outcome match_contacts(ContactMatcher<float>& matcher, const Order& order) {
  const std::vector<Contact<float>> previous = bodies_for({.size = order.size}).contacts;
  const std::vector<Contact<float>> contacts(previous.rbegin(), previous.rend());
  const std::vector<float> before = Noise(order.size).vector<float>(3 * previous.size());
  // It passes over a NaN, so what spoils it is an array that is too short.
  std::vector<float> impulses(order.spoiled ? 1 : before.size());
  matcher.match(previous, before, contacts, impulses);
  return outcome_of(Status::solved, impulses);
}

Outcome assign(AssignmentSolver<double>& solver, const Order& order) {
  const std::size_t n = order.size;
  std::vector<double> costs = Noise(n).vector<double>(n * n);
  order.spoil(costs.back());
  std::vector<int> columns(n);
  const Result result = solver.solve({{costs.data(), n, n, Layout::row_major}}, {columns});
  return outcome_of(result.status, columns);
}

Outcome factor(Cholesky<double>& cholesky, const Order& order) {
  DenseCase<double> system = random_case({.units = order.size, .symmetric = true});
  order.spoil(system.matrix.back());
  const std::size_t n = order.size;
  const MatrixView<double> h(system.matrix.data(), n, n, Layout::column_major);
  const Status status = cholesky.factor_and_solve(h, system.q).status;
  return outcome_of(status, system.q);
}

/// Minimise cᵀx (+ ½ ‖x‖²) over x ≥ 0 with x_j + 2 x_(j+1) ≤ 1, in a ring.
template <class Solver, Method kMethod>
Outcome solve_ring(Solver& solver, const Order& order) {
  const int n = order.size + 1;
  std::vector<double> cost = Noise(n).vector<double>(n);
  order.spoil(cost.back());
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int j = 0; j < n; ++j) {
    starts.push_back(2 * j + 2);
    columns.insert(columns.end(), {j, (j + 1) % n});
    values.insert(values.end(), {1, 2});
  }
  const std::vector<double> zeros(n);
  const std::vector<double> ones(n, 1);
  const LinearProgram<double> linear{.cost = cost,
                                     .matrix = {cost.size(), cost.size(), starts, columns, values},
                                     .row_upper = ones,
                                     .lower = zeros};
  std::vector<double> x(n);
  solver.settings().method = kMethod;
  if constexpr (kMethod == Method::pdhg) {
    return outcome_of(solver.solve(linear, {.x = x}).status, x);
  } else {
    std::vector<int> counting(n + 1);
    std::iota(counting.begin(), counting.end(), 0);
    const QuadraticProgram<double> program{
        {x.size(), x.size(), counting, {counting.data(), x.size()}, ones}, linear};
    return outcome_of(solver.solve(program, {.x = x}).status, x);
  }
}

template <bool kLogistic>
Outcome fit(FitSolver<double>& solver, const Order& order) {
  const std::size_t n = order.size;
  Noise noise(n);
  std::vector<double> features = noise.vector<double>(3 * n * n);
  order.spoil(features.back());
  std::vector<double> labels(3 * n);
  for (double& label : labels) label = noise.below(2);
  labels.front() = 1 - labels.back();
  const MatrixView<double> matrix(features.data(), 3 * n, n, Layout::row_major);
  std::vector<double> x(n + (kLogistic ? 1 : 0));
  const Result result = kLogistic
                            ? solver.solve(LogisticFit<double>{matrix, labels, {}, /*ridge=*/1}, x)
                            : solver.solve(NormFit<double>{matrix, labels, {}, /*p=*/1.5}, x);
  return outcome_of(result.status, x);
}

/// A file that nobody else uses.
struct PrivateFile {
  explicit PrivateFile(const Device& /*device*/) {}
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile() { unlink(path.c_str()); }

  static inline std::atomic<int> count = 0;
  std::filesystem::path path =
      std::filesystem::temp_directory_path() /
      ("stiction-" + std::to_string(getpid()) + '-' + std::to_string(++count) + ".hdf5");
};

Outcome write_and_read(PrivateFile& file, const Order& order) {
  auto problem = random_sparse<double>({.contacts = order.size});
  order.spoil(problem.values.back());
  io::write_fclib(file.path, problem.view());
  const auto read = io::read_contact_problem(file.path).sparse<double>();
  const VectorView<const double> values = read.view().matrix.values;
  return outcome_of(Status::solved, std::vector(values.data(), values.data() + values.size()));
}

}  // namespace

std::vector<Job> every_job() {
  using enum Method;
  constexpr bool kSlow = true;
  std::vector<Job> jobs{
      {"dense LCP", workers_of(solve_dense<float, Kind::lcp, pgs>), 700},
      {"dense boxed LCP", workers_of(solve_dense<double, Kind::boxed, automatic>), 300},
      {"dense friction", workers_of(solve_dense<double, Kind::friction, automatic>), 200},
      {"dense batch", workers_of(solve_dense_batch), 1000},
      {"sparse", workers_of(solve_sparse<pgs>), 3000},
      {"bodies", workers_of(solve_bodies), 2000},
      {"worlds", workers_of(solve_worlds), 1000},
      {"gradient", workers_of(solve_sparse<gradient>), 1000, kSlow},
      {"ADMM", workers_of(solve_sparse<admm>), 40, kSlow},
      {"Newton", workers_of(solve_sparse<newton>), 40, kSlow},
      {"interior point", workers_of(solve_sparse<interior_point>), 40, kSlow},
      {"Lemke", workers_of(solve_dense<double, Kind::lcp, lemke>), 100, kSlow},
      {"derivative", workers_of(differentiate), 40, kSlow},
      {"contact matching", workers_of(match_contacts), 2000},
      {"assignment", workers_of(assign), 600},
      {"Cholesky", workers_of(factor), 600},
      {"LP", workers_of(solve_ring<LpSolver<float>, pdhg>), 5000, kSlow},
      {"QP", workers_of(solve_ring<QpSolver<double>, interior_point>), 500, kSlow},
      {"norm fit", workers_of(fit<false>), 60, kSlow},
      {"logistic fit", workers_of(fit<true>), 60, kSlow},
      {"FCLIB file", workers_of(write_and_read), 100, kSlow}};
#ifdef STICTION_HAS_SCENE
  for (const Job& job : scene_jobs()) jobs.push_back(job);
#endif
  return jobs;
}

}  // namespace stiction::testing
