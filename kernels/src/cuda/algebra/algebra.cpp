#include "stiction/kernels/internal/algebra.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "backends.hpp"
#include "cuda/algebra/blas.hpp"
#include "cuda/algebra/launches.hpp"
#include "cuda/runtime.hpp"
#include "cuda/small_kernels.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::kernels::cuda {
namespace {

/// Host memory that kernels write, which saves a copy at the end of a short launch.
auto make_verdict(const Device& device) {
  const CurrentDevice current(device);
  void* memory = nullptr;
  require(cudaHostAlloc(&memory, sizeof(Verdict), cudaHostAllocMapped), "pin host memory");
  return std::unique_ptr<Verdict, decltype(&cudaFreeHost)>(new (memory) Verdict, cudaFreeHost);
}

template <class T>
class GpuAlgebra final : public DenseAlgebra<T> {
 public:
  GpuAlgebra(const Device& device, const AlgebraOptions& options)
      : device_(device),
        crossovers_(options.crossovers),
        multiprocessors_(attribute(device, cudaDevAttrMultiProcessorCount)),
        factor_(device, options.check, "the Cholesky factor"),
        signals_(device, options.check, "the Cholesky factor"),
        operands_(device, options.check, "the workspace of a solve or a product"),
        sums_(device, options.check, "the workspace of a product") {
    const CurrentDevice current(device_);
    resident_blocks_ = Launches::resident_blocks(device_);
  }

  ~GpuAlgebra() override {
    release_on(device_, [this] {
      blas_.reset();
      verdict_.reset();
    });
  }

  void reserve(int rows) override {
    const int padded = tiles_for(rows) * kTileSize;
    l_ = {factor_.reserve(std::int64_t{padded} * (padded + kTileSize)), padded, padded, 1, padded};
    rows_ = rows;
    const std::int64_t words = std::int64_t{tiles_for(rows)} * Dataflow<T>::kSignalWords;
    if (words > signals_.capacity()) epoch_ = 0;
    signals_.reserve(words);
  }

  int factor(const Strided<const T>& h, T* b) override {
    const CurrentDevice current(device_);
    Dataflow<T> last = factor_by_panels(h);
    // A substitution that rides along would begin late, and hold blocks while it caught up.
    if (last.first > 0) run(std::exchange(last, {}));
    last.b = {b, rows_, 1};
    last.checks_pivots = true;
    run(last);
    finish();
    return verdict_->pivot;
  }

  void substitute(const Strided<T>& b, Substitution which) override {
    const CurrentDevice current(device_);
    if (b.columns <= kMostSeparateColumns) {
      for (int j = 0; j < b.columns; ++j) run({.b = b.block(0, j, b.rows, 1), .which = which});
      return;
    }
    if (which != Substitution::backward) divide(b.transposed(), false);
    if (which != Substitution::forward) divide(b.transposed(), true);
  }

  void copy_factor(const Strided<T>& l) override {
    const CurrentDevice current(device_);
    Launches::copy(device_, l_.read_only(), l, Part::lower_zeroed);
  }

  // A H⁻¹ Aᵀ = X Xᵀ, with X = A L⁻ᵀ.
  void delassus(const Strided<const T>& a, const Strided<T>& product) override {
    const CurrentDevice current(device_);
    const Strided<T> x = copy_of(a, nullptr);
    divide(x, false);
    outer_product(x.read_only(), nullptr, product);
  }

  void outer_product(const Strided<const T>& a, const T* weights,
                     const Strided<T>& product) override {
    const CurrentDevice current(device_);
    const int n = a.rows;
    const bool by_blas = a.columns > 0 && calls_blas(n, crossovers_.product_rows);
    const int pieces = by_blas ? 1 : pieces_for(a);
    const Strided<T> sums{sums_.reserve(std::int64_t{n} * n * pieces), n, n, 1, n};
    if (!by_blas) {
      Launches::outer_product(device_, a, weights, sums.data, pieces);
    } else {
      blas_->multiply_lower(a, weights != nullptr ? copy_of(a, weights).read_only() : a, sums);
    }
    Launches::copy(device_, sums.read_only(), product, Part::lower_mirrored);
  }

  void solve_batch(const SystemBatchForm<T>& batch) override {
    const CurrentDevice current(device_);
    T* scratch = operands_.reserve(Launches::batch_scratch(batch, multiprocessors_));
    earlier_.reset(batch.layout.count);
    scan_reaches(device_, batch.layout, earlier_.data());
    Launches::solve_batch(device_, batch, earlier_.data(), scratch, multiprocessors_);
  }

  void finish() override {
    device_.synchronize();
    if (std::exchange(verdict_->expired, false)) {
      throw DeviceError("a block of the Cholesky kernel waited too long for another");
    }
  }

 private:
  using Launches = AlgebraLaunches<T>;

  static constexpr int kMostSeparateColumns = 2;
  // In double, panels half as wide again tie at 8,192 rows, and gain 6% at 16,384.
  static constexpr int kRowsForWidePanels = 12'288;

  bool calls_blas(int rows, int crossover) {
    if (rows < crossover || !Blas<T>::installed()) return false;
    if (!blas_) blas_ = std::make_unique<Blas<T>>(device_);
    return true;
  }

  void run(Dataflow<T> flow) {
    if (epoch_ == 0) {
      cuda::enqueue_fill(device_, signals_.data(), 0, signals_.capacity() * sizeof(std::uint64_t));
      epoch_ = 1;
    }
    flow.l = l_;
    flow.rows = rows_;
    flow.verdict = verdict_.get();
    flow.signals = signals_.data();
    flow.epoch = epoch_++;
    Launches::run(device_, flow, resident_blocks_);
  }

  /// Left-looking: cuBLAS multiplies out all earlier columns, and the dataflow factors a panel. The
  /// product is kept transposed, one tile to the right of L's diagonal, where nothing else is.
  /// Returns the launch for the last panel, which is as wide as the dataflow alone is fast.
  Dataflow<T> factor_by_panels(const Strided<const T>& h) {
    const Strided<T> update{&l_(0, kTileSize), rows_, rows_, l_.column_step, 1};
    Dataflow<T> flow{.h = h, .update = update.read_only()};
    const bool wide = sizeof(T) == sizeof(double) && rows_ >= kRowsForWidePanels;
    const int panel = tiles_for(crossovers_.panel_columns * (wide ? 3 : 2) / 2);
    for (;; flow.first += panel) {
      const int done = flow.first * kTileSize;
      const int rest = rows_ - done;
      const bool last = rest <= panel * kTileSize || !calls_blas(rest, crossovers_.factor_rows);
      const int columns = last ? rest : panel * kTileSize;
      if (done > 0) {
        const Strided<const T> earlier = l_.block(done, 0, rest, done).read_only();
        blas_->multiply_lower(earlier, earlier.block(0, 0, columns, earlier.columns),
                              update.block(done, done, rest, columns));
      }
      flow.last = flow.first + tiles_for(columns);
      if (last) return flow;
      run(flow);
    }
  }

  void divide(const Strided<T>& x, bool backward) {
    const Strided<const T> l = l_.block(0, 0, rows_, rows_).read_only();
    if (calls_blas(rows_, crossovers_.solve_rows)) return blas_->divide(x, l, backward);
    Launches::divide(device_, x, l, backward);
  }

  /// A W, in A's layout.
  Strided<T> copy_of(const Strided<const T>& a, const T* weights) {
    const bool by_columns = Blas<T>::by_columns(a);
    const Strided<T> copy{operands_.reserve(std::int64_t{a.rows} * a.columns), a.rows, a.columns,
                          by_columns ? 1 : a.columns, by_columns ? a.rows : 1};
    Launches::copy(device_, a, copy, Part::whole, weights);
    return copy;
  }

  /// A product with few tiles and long sums would otherwise leave most of the card idle.
  [[nodiscard]] int pieces_for(const Strided<const T>& a) const {
    constexpr int kFewestTilesInPiece = 4;
    const int side = tiles_for(a.rows);
    const int wanted = 4 * multiprocessors_ / (side * (side + 1) / 2);
    return std::max(1, std::min(wanted, tiles_for(a.columns) / kFewestTilesInPiece));
  }

  Device device_;
  Crossovers crossovers_;
  int multiprocessors_;
  int resident_blocks_ = 0;
  std::unique_ptr<Verdict, decltype(&cudaFreeHost)> verdict_ = make_verdict(device_);
  std::unique_ptr<Blas<T>> blas_;
  GrowingArray<T> factor_;
  GrowingArray<std::uint64_t> signals_;
  Vector<int> earlier_{device_};
  GrowingArray<T> operands_;
  GrowingArray<T> sums_;
  Strided<T> l_;
  int rows_ = 0;
  /// Of the next launch. At 0, the signals must be cleared first.
  std::uint32_t epoch_ = 0;
};

}  // namespace

double free_bytes(const Device& device) {
  const CurrentDevice current(device);
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "measure the free memory");
  return static_cast<double>(free);
}

STICTION_PROVIDE(DenseAlgebra, automatic, GpuAlgebra)

}  // namespace stiction::kernels::cuda
