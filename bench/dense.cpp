// The time of one sweep of each dense variant, beside cuBLAS and the time to read W once.

#include <algorithm>
#include <string>
#include <vector>

#include "bench/bench.hpp"
#include "bench/dense_problem.hpp"
#include "bench/limits.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::bench {
namespace {

constexpr float kDenseMu = 0.5;
// Timing starts after this many sweeps from zero, once about half of the rows are active, and ends
// long before convergence.
constexpr int kLeadInSweeps = 8;
constexpr int kMostTimedSweeps = 32;
constexpr double kSecondsPerTiming = 0.03;
// Rows. A W of doubles then takes 1.2 GB.
constexpr int kLargestInDouble = 12288;

struct Rung {
  Variant variant;
  Layout layout;
  int threads = 1;
};

/// One kind of problem at one size, in one device's memory.
template <class T>
class SweptCase {
 public:
  /// `matrix` is in the device's memory; `q` and `mu` are copied there.
  SweptCase(const Device& device, const MatrixView<T>& matrix, const std::vector<T>& q,
            const std::vector<T>& mu)
      : device_(device),
        matrix_(matrix),
        q_(device, q),
        mu_(device, mu),
        start_(device, std::vector<T>(q.size())) {
    ContactSolver<T> solver(device);
    run(solver, Layout::column_major, kLeadInSweeps);
    start_.assign(x_);
  }

  [[nodiscard]] std::string name() const {
    return std::string(mu_.size() > 0 ? "friction" : "lcp") + (sizeof(T) == 4 ? "-f32" : "-f64");
  }

  // The difference between a long solve and a short one, which leaves out set-up and checks.
  Row measure(const Rung& method) {
    const bool cpu = device_.backend() == Backend::cpu;
    ContactSolver<T> solver(cpu ? Device::cpu(method.threads) : device_,
                            {.variant = method.variant});
    run(solver, method.layout, 0);
    const double short_seconds = run(solver, method.layout, 1);
    const int sweeps = std::clamp(static_cast<int>(kSecondsPerTiming / short_seconds),
                                  fewest_sweeps(method), kMostTimedSweeps);
    const double seconds = median_of([&] {
      const double before = run(solver, method.layout, 1);
      return (run(solver, method.layout, 1 + sweeps) - before) / sweeps;
    });

    const Result result = result_.to_host()[0];
    const std::vector<T> x = x_.to_host();
    const auto active = std::count_if(x.begin(), x.end(), [](T value) { return value != 0; });
    const bool own_layout =
        method.variant == Variant::reference || method.layout == Layout::column_major;
    return {name(),
            static_cast<std::int64_t>(x.size()),
            std::string(to_string(method.variant)) + (own_layout ? "" : "/row-major"),
            device_.backend(),
            method.threads,
            seconds,
            {{"columns_read", result.columns_read},
             {"active_rows", static_cast<double>(active)},
             {"error", result.error}}};
  }

 private:
  // For the fast variants, the checks cost several sweeps, and would drown a short timing.
  [[nodiscard]] static int fewest_sweeps(const Rung& method) {
    if (method.variant == Variant::full_kernel) return kMostTimedSweeps;
    return method.variant == Variant::simd ? std::clamp(method.threads, 3, 16) : 1;
  }

  double run(ContactSolver<T>& solver, Layout layout, int sweeps) {
    solver.settings().tolerance = 0;
    solver.settings().max_iterations = sweeps;
    const MatrixView<T> matrix(matrix_.data(), q_.size(), q_.size(), layout, matrix_.stride(),
                               matrix_.memory());
    x_.assign(start_);
    device_.synchronize();
    return seconds_of([&] {
      if (mu_.size() > 0) {
        solver.enqueue(FrictionProblem<T>{matrix, q_, mu_}, x_, result_);
      } else {
        solver.enqueue(Lcp<T>{matrix, q_}, x_, result_);
      }
      device_.synchronize();
    });
  }

  Device device_;
  MatrixView<T> matrix_;
  Vector<T> q_;
  Vector<T> mu_;
  Vector<T> start_;
  Vector<T> x_{device_};
  Vector<Result> result_{device_, 1};
};

std::vector<int> thread_counts(const Device& cpu) {
  return cpu.threads() > 1 ? std::vector{1, cpu.threads()} : std::vector{1};
}

std::vector<Rung> methods_of(const Device& device) {
  constexpr Layout kColumns = Layout::column_major;
  constexpr Layout kRows = Layout::row_major;
  if (device.backend() == Backend::cuda) {
    return {{Variant::per_row, kColumns},         {Variant::single_block, kColumns},
            {Variant::block_dependent, kColumns}, {Variant::independent, kColumns},
            {Variant::full_kernel, kColumns},     {Variant::full_kernel, kRows}};
  }
  std::vector<Rung> methods{{Variant::reference, kRows}};
  for (const int threads : thread_counts(device)) {
    methods.push_back({Variant::simd, kColumns, threads});
    methods.push_back({Variant::simd, kRows, threads});
  }
  return methods;
}

// Rows without a case's name, since they hold for both.
std::vector<Row> limits_of(const Device& device, const MatrixView<float>& matrix,
                           const Options& options) {
  const auto size = static_cast<std::int64_t>(matrix.rows());
  const VectorView<const float> entries(matrix.data(), matrix.rows() * matrix.stride());
  std::vector<Row> rows;
  if (device.backend() == Backend::cpu) {
    for (const int threads : thread_counts(device)) {
      rows.push_back(
          {"", size, "read-once", Backend::cpu, threads, cpu_read_seconds(entries, threads)});
    }
  } else if constexpr (STICTION_HAS_CUDA != 0) {
    rows.push_back({"", size, "read-once", Backend::cuda, 1, cuda_read_seconds(entries)});
    if (const std::optional<double> seconds = cublas_sweep_seconds(matrix)) {
      rows.push_back({"", size, "cublas", Backend::cuda, 1, *seconds});
    } else {
      options.notice("cuBLAS is not installed, so it is left out");
    }
  }
  return rows;
}

void run_size(const Device& device, const Vector<float>& entries, std::size_t n,
              const Options& options) {
  const MatrixView<float> on_host(entries.data(), n, n, Layout::column_major);
  Vector<float> copy(device);
  if (device.backend() == Backend::cuda) copy.assign(entries);
  const MatrixView<float> matrix(copy.size() > 0 ? copy.data() : entries.data(), n, n,
                                 Layout::column_major, n, copy.memory());
  std::vector<Row> limits = limits_of(device, matrix, options);

  for (const bool friction : {false, true}) {
    // Friction leaves out the last row or two where n is no multiple of three.
    const std::size_t rows = friction ? n / 3 * 3 : n;
    const MatrixView<float> part(entries.data(), rows, rows, Layout::column_major, n);
    SweptCase problem(device, matrix,
                      friction ? make_friction_q(part, kDenseMu) : make_lcp_q(on_host),
                      std::vector<float>(friction ? rows / 3 : 0, kDenseMu));
    for (const Rung& method : methods_of(device)) {
      Row row = problem.measure(method);
      row.size = static_cast<std::int64_t>(n);
      options.report(row);
    }
    for (Row& limit : limits) {
      limit.name = problem.name();
      options.report(limit);
    }
  }
}

/// The same problems in float64, for the GPU's fastest rung alone.
void run_in_double(const Vector<float>& entries, std::size_t n, const Options& options) {
  const Device device = Device::cuda();
  const Vector<double> copy(device,
                            std::vector<double>(entries.data(), entries.data() + entries.size()));
  const MatrixView<double> matrix(copy.data(), n, n, Layout::column_major, n, copy.memory());
  for (const bool friction : {false, true}) {
    const std::size_t rows = friction ? n / 3 * 3 : n;
    const MatrixView<float> part(entries.data(), rows, rows, Layout::column_major, n);
    const std::vector<float> q = friction ? make_friction_q(part, kDenseMu) : make_lcp_q(part);
    SweptCase<double> problem(device, matrix, {q.begin(), q.end()},
                              std::vector<double>(friction ? rows / 3 : 0, kDenseMu));
    Row row = problem.measure({Variant::full_kernel, Layout::column_major});
    row.size = static_cast<std::int64_t>(n);
    options.report(row);
  }
}

}  // namespace

void run_dense(const Options& options) {
  std::vector<int> sizes = options.sizes;
  if (sizes.empty()) {
    sizes = {96, 384, 1536, 6144};
    if (!options.quick) sizes = {96, 384, 1536, 3072, 6144, 12288, 32768};
  }
  for (const int size : sizes) {
    if (size < 3 || static_cast<std::size_t>(size) > kMaxDenseRows) {
      throw InputError("a dense size must be from 3 to " + std::to_string(kMaxDenseRows));
    }
    const Vector<float> entries = make_dense_matrix(size);
    if (options.wants(Backend::cpu)) run_size(Device::cpu(options.threads), entries, size, options);
    if (!options.wants(Backend::cuda)) continue;
    run_size(Device::cuda(), entries, size, options);
    if (size <= kLargestInDouble) run_in_double(entries, size, options);
  }
}

}  // namespace stiction::bench
