#include "stiction/kernels/internal/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends.hpp"
#include "cpu/algebra/blocked.hpp"

namespace stiction::kernels::cpu {
namespace {

template <class T>
class CpuAlgebra final : public DenseAlgebra<T> {
 public:
  CpuAlgebra(const Device& device, const AlgebraOptions& options)
      : threads_(device.threads()),
        blocked_(options.interruption),
        factor_(device, options.check, "the Cholesky factor"),
        operands_(device, options.check, "the workspace of a solve or a product"),
        sums_(device, options.check, "the workspace of a product") {}

  void reserve(int rows) override { factor_.reserve(elements_for(rows)); }

  int factor(const Strided<const T>& h, T* b) override {
    l_ = {factor_.data(), h.rows, h.rows, true};
    int pivot = kNoPivot;
    // Its threads meet after every panel and read each other's strips, so each needs more work.
    const double products = std::pow(h.rows, 3) / 6;
    team_.assemble(threads_for(products / 4, l_.count()), [&] {
      for_each_share([&](Share share) { blocked_.pack(h, l_, share); });
      pivot = blocked_.factor(l_, team_);
    });
    if (b != nullptr && pivot == kNoPivot && !blocked_.is_interrupted()) {
      substitute_vector({b, h.rows, 1}, l_, Substitution::both);
    }
    return pivot;
  }

  void substitute(const Strided<T>& b, Substitution which) override {
    if (b.columns <= kMostSeparateColumns) {
      for (int j = 0; j < b.columns && !blocked_.is_interrupted(); ++j) {
        substitute_vector(b.block(0, j, b.rows, 1), l_, which);
      }
      return;
    }
    const StripMatrix<T> x = place({nullptr, b.columns, b.rows}, operands_);
    team_.assemble(threads_for(0.5 * b.rows * b.rows * b.columns, x.count()), [&] {
      for_each_share([&](Share share) {
        blocked_.pack(b.transposed().read_only(), x, share);
        if (which != Substitution::backward) blocked_.forward(x, l_, share);
        if (which != Substitution::forward) blocked_.backward(x, l_, share);
        blocked_.unpack(x, share, [&](int i, int j, T value) { b(j, i) = value; });
      });
    });
  }

  void copy_factor(const Strided<T>& l) override {
    blocked_.unpack(l_, {}, [&](int i, int j, T value) {
      l(j, i) = 0;
      l(i, j) = value;
    });
  }

  // A H⁻¹ Aᵀ = X Xᵀ, with X = A L⁻ᵀ.
  void delassus(const Strided<const T>& a, const Strided<T>& product) override {
    const StripMatrix<T> x = place({nullptr, a.rows, a.columns}, operands_);
    form_product(product, 0.5 * a.rows * a.columns * (a.rows + a.columns),
                 [&](const StripMatrix<T>& c) {
                   for_each_share([&](Share share) {
                     blocked_.pack(a, x, share);
                     blocked_.forward(x, l_, share);
                   });
                   for_each_share([&](Share share) { blocked_.subtract_product(c, x, x, share); });
                 });
  }

  void outer_product(const Strided<const T>& a, const T* weights,
                     const Strided<T>& product) override {
    const std::int64_t elements =
        StripMatrix<T>{nullptr, a.rows, std::min(a.columns, kProductDepth)}.elements();
    T* room = operands_.reserve(2 * elements);
    const double work = 0.5 * a.rows * a.rows * a.columns;
    form_product(product, work, [&](const StripMatrix<T>& c) {
      for (int first = 0; first < a.columns && !blocked_.is_interrupted(); first += kProductDepth) {
        const StripMatrix<T> x{room, a.rows, std::min(kProductDepth, a.columns - first)};
        const StripMatrix<T> weighted{weights != nullptr ? room + elements : room, x.rows,
                                      x.columns};
        for_each_share([&](Share share) {
          blocked_.pack(a.block(0, first, x.rows, x.columns), x, share);
          if (weights != nullptr) weigh(x, weights + first, weighted, share);
        });
        for_each_share([&](Share share) { blocked_.subtract_product(c, weighted, x, share); });
      }
    });
  }

  void solve_batch(const SystemBatchForm<T>& batch) override {
    const int threads = std::min(threads_, 1 + batch.layout.rows / kBatchRowsPerThread);
    const std::int64_t each = elements_for(batch.layout.most_rows);
    T* room = operands_.reserve(each * threads);
    const int count = batch.layout.count;
    earlier_.resize(count);
    batch.layout.scan_reaches(earlier_.data());
    const int grain = 1 + count / (16 * threads);
    team_.assemble(threads, [&] {
      team_.take_turns((count + grain - 1) / grain, [&](int member, int run) {
        for (int index = run * grain; index < std::min((run + 1) * grain, count); ++index) {
          batch.results[index] = solve_system(batch, index, room + member * each);
        }
      });
    });
  }

  void finish() override {}

 private:
  /// With no more right-hand sides than this, most of a strip would be padding.
  static constexpr int kMostSeparateColumns = 4;
  static constexpr int kProductDepth = 4 * Blocked<T>::kPanel;
  /// Each is some tens of microseconds of work, well above the cost of waking a thread.
  static constexpr double kProductsPerThread = 1e6;
  static constexpr int kBatchRowsPerThread = 512;

  /// Counts the elements of a factor, and of one vector after it.
  static std::int64_t elements_for(int rows) {
    const StripMatrix<T> l{nullptr, rows, rows, true};
    return l.elements() + l.count() * kTile<T>;
  }

  [[nodiscard]] int threads_for(double products, int strips) const {
    const double most = std::max(1, std::min(threads_, strips));
    return static_cast<int>(std::clamp(products / kProductsPerThread, 1.0, most));
  }

  template <class Work>
  void for_each_share(const Work& work) {
    team_.share([&](int member) { work(Share{member, team_.size()}); });
  }

  static StripMatrix<T> place(StripMatrix<T> shape, GrowingArray<T>& scratch) {
    shape.data = scratch.reserve(shape.elements());
    return shape;
  }

  static void weigh(const StripMatrix<T>& x, const T* weights, const StripMatrix<T>& weighted,
                    Share share) {
    for (int strip = share.member; strip < x.count(); strip += share.members) {
      for (int k = 0; k < x.columns; ++k) {
        std::transform(x.at(strip, k), x.at(strip, k + 1), weighted.at(strip, k),
                       [weight = weights[k]](T value) { return weight * value; });
      }
    }
  }

  /// Writes both triangles of the product that `subtract_from` takes from a triangle of zeros.
  template <class Subtract>
  void form_product(const Strided<T>& product, double products, const Subtract& subtract_from) {
    const StripMatrix<T> c = place({nullptr, product.rows, product.rows, true}, sums_);
    team_.assemble(threads_for(products, c.count()), [&] {
      for_each_share([&](Share share) {
        for (int strip = share.member; blocked_.goes_on(strip, c); strip += share.members) {
          std::fill(c.at(strip, 0), c.at(strip + 1, 0), T(0));
        }
      });
      subtract_from(c);
      if (blocked_.is_interrupted()) return;
      for_each_share([&](Share share) {
        blocked_.unpack(c, share,
                        [&](int i, int j, T value) { product(i, j) = product(j, i) = 0 - value; });
      });
    });
  }

  /// It works in the room that follows the factor.
  void substitute_vector(const Strided<T>& b, const StripMatrix<T>& l, Substitution which) const {
    T* x = l.data + l.elements();
    for (int i = 0; i < b.rows; ++i) x[i] = b(i, 0);
    std::fill(x + b.rows, x + l.count() * kTile<T>, T(0));
    blocked_.substitute(x, l, which);
    for (int i = 0; i < b.rows; ++i) b(i, 0) = x[i];
  }

  CholeskyResult solve_system(const SystemBatchForm<T>& batch, int index, T* room) const {
    if (!batch.layout.fits(index, earlier_[index])) return {};
    const auto [first, n] = batch.layout.worlds[index].rows;
    const StripMatrix<T> l{room, n, n, true};
    ThreadTeam alone;
    blocked_.pack(batch.matrix(index), l, {});
    const int pivot = blocked_.factor(l, alone);
    if (pivot == kNoPivot) substitute_vector({batch.b + first, n, 1}, l, Substitution::both);
    return result_of_pivot(pivot);
  }

  int threads_;
  ThreadTeam team_;
  Blocked<T> blocked_;
  GrowingArray<T> factor_;
  GrowingArray<T> operands_;
  GrowingArray<T> sums_;
  StripMatrix<T> l_;
  std::vector<int> earlier_;
};

}  // namespace

STICTION_PROVIDE(DenseAlgebra, automatic, CpuAlgebra)

}  // namespace stiction::kernels::cpu
