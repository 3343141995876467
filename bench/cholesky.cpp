// Cholesky with one solve, the products around it, and batches, beside cuSOLVER and Eigen.

#include "stiction/lcp/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/bench.hpp"
#include "bench/cholesky_peers.hpp"
#include "bench/timing.hpp"

namespace stiction::bench {
namespace {

constexpr int kLargestCholeskySize = 32768;
// Past these, one core takes seconds for a case.
constexpr int kLargestCpuFactor = 4096;
constexpr int kLargestProduct = 2048;
constexpr int kLargestBatched = 64;
constexpr int kSystemsInBatch = 4096;

/// `count` copies of hᵢⱼ = 1 / (1 + |i − j|), which is full and positive definite.
template <class T>
std::vector<T> decaying_matrices(std::int64_t n, int count = 1) {
  std::vector<T> entries(n * n * count);
  for (std::int64_t column = 0; column < n * count; ++column) {
    const std::int64_t j = column % n;
    for (std::int64_t i = 0; i < n; ++i) {
      entries[column * n + i] = 1 / static_cast<T>(1 + std::abs(i - j));
    }
  }
  return entries;
}

/// All cases of one size on one device, with their arrays in its memory.
class CholeskyCases {
 public:
  CholeskyCases(const Device& device, int n, const Options& options)
      : device_(device), n_(n), options_(options) {}

  /// The right-hand side holds the sums of H's rows, so the answer is all ones.
  template <class T>
  void factor_and_solve(const char* name) {
    const std::vector<T> entries = decaying_matrices<T>(n_);
    std::vector<T> sums;
    for (auto row = entries.begin(); row != entries.end(); row += n_) {
      sums.push_back(static_cast<T>(std::accumulate(row, row + n_, 0.0)));
    }
    const Vector<T> h(device_, entries);
    Vector<T> b(device_);
    Cholesky<T> cholesky(device_);
    const double seconds = time([&] { b.assign(sums); },
                                [&] { require_factored(cholesky.factor_and_solve(square(h), b)); });
    double squares = 0;
    for (const double x : b.to_host()) squares += (x - 1) * (x - 1);
    report(name, "stiction", seconds, {{"error", std::sqrt(squares / n_)}});
    if constexpr (STICTION_HAS_CUDA != 0) {
      if (on_gpu()) report_cusolver(name, cusolver_factor_solve_seconds<T>({h, n_, n_}));
    }
    if constexpr (std::is_same_v<T, double>) {
      if (on_one_core()) report(name, "eigen", eigen_factor_solve_seconds({h, n_, n_}));
    }
  }

  /// A is square, as H is.
  void products() {
    const Vector<double> h(device_, decaying_matrices<double>(n_));
    Vector<double> out(device_, h.size());
    const MatrixSpan<double> product(out.data(), n_, n_, Layout::column_major, 0, out.memory());
    const VectorView<const double> weights(h.data(), n_, h.memory());
    Cholesky<double> cholesky(device_);
    require_factored(cholesky.factor(square(h)));
    report("gram-f64", "stiction",
           time([] {}, [&] { cholesky.gram(square(h), weights, product); }));
    if (on_one_core()) report("gram-f64", "eigen", eigen_gram_seconds({h, n_, n_}));
    report("delassus-f64", "stiction", time([] {}, [&] { cholesky.delassus(square(h), product); }));
    if (on_one_core()) {
      report("delassus-f64", "eigen", eigen_delassus_seconds({h, n_, n_}, {h, n_, n_}));
    }
  }

  void batch() {
    const Vector<double> h(device_, decaying_matrices<double>(n_, kSystemsInBatch));
    std::vector<DenseWorld> list(kSystemsInBatch);
    for (int i = 0; i < kSystemsInBatch; ++i) list[i] = {{i * n_, n_}, std::int64_t{i} * n_ * n_};
    const Vector<DenseWorld> systems(device_, list);
    const int rows = n_ * kSystemsInBatch;
    Vector<double> b(device_);
    Vector<CholeskyResult> results(device_, kSystemsInBatch);
    Cholesky<double> cholesky(device_);
    report("batch-f64", "stiction",
           time(
               [&] {
                 b.assign({h.data(), static_cast<std::size_t>(rows), h.memory()});
               },
               [&] {
                 cholesky.enqueue({h, systems, n_}, b, results);
                 device_.synchronize();
               }));
    for (const CholeskyResult& result : results.to_host()) require_factored(result);
    if constexpr (STICTION_HAS_CUDA != 0) {
      if (on_gpu()) report_cusolver("batch-f64", cusolver_batch_seconds({h, n_, rows}));
    }
  }

 private:
  [[nodiscard]] bool on_gpu() const { return device_.backend() == Backend::cuda; }
  [[nodiscard]] bool on_one_core() const { return !on_gpu() && device_.threads() == 1; }

  template <class T>
  [[nodiscard]] MatrixView<T> square(const Vector<T>& entries) const {
    return MatrixView<T>(entries.data(), n_, n_, Layout::column_major, 0, entries.memory());
  }

  static void require_factored(const CholeskyResult& result) {
    if (!result) throw DeviceError("a positive definite matrix could not be factored");
  }

  /// The first call, which allocates, does not count.
  template <class Prepare, class Work>
  [[nodiscard]] double time(Prepare prepare, Work work) const {
    const auto once = [&] {
      prepare();
      device_.synchronize();
      return seconds_of(work);
    };
    once();
    return median_of(once);
  }

  void report(const char* name, const char* method, double seconds,
              const std::vector<Figure>& more = {}) const {
    const int threads = on_gpu() ? 1 : device_.threads();
    options_.report({name, n_, method, device_.backend(), threads, seconds, more});
  }

  void report_cusolver(const char* name, std::optional<double> seconds) const {
    if (seconds) return report(name, "cusolver", *seconds);
    options_.notice("cuSOLVER is not installed, so it is left out");
  }

  Device device_;
  int n_;
  const Options& options_;
};

}  // namespace

void run_cholesky(const Options& options) {
  std::vector<int> sizes = options.sizes;
  if (sizes.empty()) {
    sizes = {32, 256, 1024};
    if (!options.quick) sizes = {8, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384};
  }
  if (*std::max_element(sizes.begin(), sizes.end()) > kLargestCholeskySize) {
    throw InputError("a Cholesky size must be at most " + std::to_string(kLargestCholeskySize));
  }
  for (const Device& device : options.devices()) {
    for (const int n : sizes) {
      if (options.sizes.empty() && device.backend() == Backend::cpu && n > kLargestCpuFactor) break;
      CholeskyCases cases(device, n, options);
      cases.factor_and_solve<double>("factor-solve-f64");
      cases.factor_and_solve<float>("factor-solve-f32");
      if (n <= kLargestProduct) cases.products();
      if (n <= kLargestBatched) cases.batch();
    }
  }
}

}  // namespace stiction::bench
