// The time to solve assignments, alone, in batches and again after a change.
// scripts/bench_scipy.py makes the same matrices from the same numbers, and times SciPy on them.

#include "stiction/lcp/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "bench/bench.hpp"
#include "bench/timing.hpp"

namespace stiction::bench {
namespace {

constexpr int kBatchSide = 32;
constexpr int kRowsPerChange = 100;
constexpr int kMostCpuRows = 4096;
constexpr int kMostBenchedRows = 32'768;

/// The SplitMix64 sequence, in [0, 1).
double random_unit(std::uint64_t index) {
  std::uint64_t z = (index + 1) * 0x9E37'79B9'7F4A'7C15;
  z = (z ^ z >> 30U) * 0xBF58'476D'1CE4'E5B9;
  z = (z ^ z >> 27U) * 0x94D0'49BB'1331'11EB;
  return static_cast<double>((z ^ z >> 31U) >> 11U) * 0x1p-53;
}

/// An endless list of rows with n costs each.
struct CostKind {
  const char* name;
  const char* batch_name;
  double (*cost)(std::uint64_t row, std::uint64_t column, std::uint64_t n);

  void fill(double* costs, std::size_t row, std::size_t n) const {
    for (std::size_t column = 0; column < n; ++column) costs[column] = cost(row, column, n);
  }

  [[nodiscard]] std::vector<double> rows(std::size_t count, std::size_t n) const {
    std::vector<double> costs(count * n);
    for (std::size_t row = 0; row < count; ++row) fill(&costs[row * n], row, n);
    return costs;
  }
};

double uniform_cost(std::uint64_t row, std::uint64_t column, std::uint64_t n) {
  return random_unit(row * n + column);
}

/// The distance between random points in a square.
double geometric_cost(std::uint64_t row, std::uint64_t column, std::uint64_t n) {
  const double x = random_unit(2 * (n + row)) - random_unit(2 * column);
  const double y = random_unit(2 * (n + row) + 1) - random_unit(2 * column + 1);
  return std::sqrt(x * x + y * y);
}

/// A whole number from 1 to 10.
double tied_cost(std::uint64_t row, std::uint64_t column, std::uint64_t n) {
  return 1 + std::floor(10 * uniform_cost(row, column, n));
}

/// Costs and a matching in one device's memory, and a solver for them.
class AssignmentCase {
 public:
  AssignmentCase(const Device& device, const std::vector<double>& costs, std::size_t rows)
      : device_(device),
        solver_(device),
        costs_(device, costs),
        columns_(device, rows),
        row_duals_(device, rows),
        column_duals_(device, rows) {}

  Row solve(const std::string& name, const char* method, const double* host_costs = nullptr) {
    return measure(
        name, method, [] {}, [&] { return solver_.solve(square(host_costs), matching()); });
  }

  /// From the answer that is in place, once for each measurement.
  Row update(const std::string& name, const std::vector<double>& costs) {
    const std::vector<int> columns = columns_.to_host();
    const std::vector<double> duals = column_duals_.to_host();
    costs_.assign(costs);
    const auto restore = [&] {
      columns_.assign(columns);
      column_duals_.assign(duals);
    };
    return measure(name, "update", restore, [&] { return solver_.update(square(), matching()); });
  }

  Row solve_batch(const std::string& name) {
    const std::size_t count = columns_.size() / kBatchSide;
    const Vector<AssignmentShape> shapes(
        device_, std::vector<AssignmentShape>(count, {kBatchSide, kBatchSide}));
    Vector<Result> results(device_, count);
    const double seconds = median_of([&] {
      return time([&] {
        solver_.enqueue({shapes, costs_}, matching(), results);
        device_.synchronize();
      });
    });
    double objective = 0;
    for (const Result& result : results.to_host()) objective += checked(result).objective;
    return {name,    static_cast<std::int64_t>(count), "stiction", device_.backend(), threads(),
            seconds, {{"objective", objective}}};
  }

 private:
  static Result checked(const Result& result) {
    if (result.status == Status::solved) return result;
    throw std::runtime_error("an assignment ended as " + std::string(to_string(result.status)));
  }

  template <class Prepare, class Solve>
  Row measure(const std::string& name, const char* method, Prepare prepare, Solve solve) {
    Result result;
    const double seconds = median_of([&] {
      prepare();
      return time([&] { result = checked(solve()); });
    });
    return {
        name,
        static_cast<std::int64_t>(columns_.size()),
        method,
        device_.backend(),
        threads(),
        seconds,
        {{"objective", result.objective}, {"searches", static_cast<double>(result.iterations)}}};
  }

  template <class Work>
  [[nodiscard]] double time(Work work) const {
    const bool one_core = device_.backend() == Backend::cpu && threads() == 1;
    return one_core ? cpu_seconds_of(work) : seconds_of(work);
  }

  [[nodiscard]] int threads() const {
    return device_.backend() == Backend::cpu ? device_.threads() : 1;
  }

  [[nodiscard]] AssignmentProblem<double> square(const double* host_costs = nullptr) const {
    const std::size_t n = columns_.size();
    if (host_costs != nullptr) return {{host_costs, n, n, Layout::row_major}};
    return {{costs_.data(), n, n, Layout::row_major, 0, costs_.memory()}};
  }

  Matching matching() { return {columns_, row_duals_, column_duals_}; }

  Device device_;
  AssignmentSolver<double> solver_;
  Vector<double> costs_;
  Vector<int> columns_;
  Vector<double> row_duals_;
  Vector<double> column_duals_;
};

void run_square(const CostKind& kind, std::size_t n, const Options& options) {
  std::vector<Device> devices;
  if (options.wants(Backend::cpu) && (n <= kMostCpuRows || !options.sizes.empty())) {
    devices.push_back(Device::cpu(1));
  }
  if (options.wants(Backend::cuda)) devices.push_back(Device::cuda());
  for (const Device& device : devices) {
    std::vector<double> costs = kind.rows(n, n);
    AssignmentCase problem(device, costs, n);
    if (device.backend() == Backend::cuda) {
      options.report(problem.solve(kind.name, "from-host", costs.data()));
    }
    options.report(problem.solve(kind.name, "stiction"));
    for (std::size_t row = 0; row < n; row += kRowsPerChange) {
      kind.fill(&costs[row * n], n + row, n);
    }
    options.report(problem.update(kind.name, costs));
  }
}

void run_batch(const CostKind& kind, std::size_t count, const Options& options) {
  const std::vector<double> costs = kind.rows(count * kBatchSide, kBatchSide);
  for (const Device& device : options.devices()) {
    options.report(AssignmentCase(device, costs, count * kBatchSide).solve_batch(kind.batch_name));
  }
}

}  // namespace

void run_assignment(const Options& options) {
  std::vector<int> sizes = options.sizes;
  if (sizes.empty()) {
    sizes = {256, 1024};
    if (!options.quick) sizes.insert(sizes.end(), {kMostCpuRows, 8192});
  }
  if (*std::max_element(sizes.begin(), sizes.end()) > kMostBenchedRows) {
    throw InputError("an assignment size must be at most " + std::to_string(kMostBenchedRows));
  }
  for (const CostKind& kind : {CostKind{"uniform", "batch-32", uniform_cost},
                               CostKind{"geometric", "batch-32-geo", geometric_cost},
                               CostKind{"tied", "batch-32-tie", tied_cost}}) {
    for (const int size : sizes) run_square(kind, size, options);
    run_batch(kind, options.quick ? 1000 : 10'000, options);
  }
  run_contact_matching(options);
}

}  // namespace stiction::bench
