#include <algorithm>
#include <vector>

#include "backends.hpp"
#include "cpu/dense_reference.hpp"
#include "math/dense_certificate.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cpu {
namespace {

template <class T>
class CpuDenseSweeper final : public DenseSweeper<T> {
 public:
  explicit CpuDenseSweeper(const Device& device) : threads_(device.threads()) {}

  void start(const DenseProblem<T>& problem, const T* warm_start, const Goal& goal) override {
    problem_ = problem;
    course_ = Course{.goal = goal};
    x_.assign(warm_start, warm_start + problem.rows);
    best_.resize(problem.rows);
    products_.resize(problem.rows);
  }

  void advance(std::int64_t sweeps) override {
    for (; math::sweeps_allowed(course_, sweeps) > 0; --sweeps) {
      course_.step = math::with_law(problem_, [this]<class L>(L) {
        return reference_sweep<L>(problem_, x_.data(), course_.scale);
      });
      course_.columns_read += problem_.rows;
      ++course_.sweeps;
    }
  }

  void check(Sweeper::When when) override {
    if (!math::should_check(course_, when)) return;
    std::fill(products_.begin(), products_.end(), 0);
    for (int column = 0; column < problem_.rows; ++column) {
      for (int row = 0; row < problem_.rows; ++row) {
        products_[row] += static_cast<double>(problem_.at(row, column)) * x_[column];
      }
    }
    const auto product = [this](int row) { return products_[row]; };
    math::Certificate certificate;
    for (int unit = 0; unit < problem_.rows / math::rows_per_unit(problem_.law); ++unit) {
      math::certify_unit(certificate, problem_, course_, x_.data(), product, unit);
    }
    if (math::judge(course_, certificate)) best_ = x_;
  }

  Course course() override { return course_; }

  void finish(T* impulses, Result* result) override {
    if (course_.fault.kind == Fault::Kind::none) std::copy(best_.begin(), best_.end(), impulses);
    if (result != nullptr) *result = result_of(course_, Backend::cpu);
  }

 private:
  int threads_;
  DenseProblem<T> problem_;
  Course course_;
  std::vector<T> x_;
  std::vector<T> best_;
  std::vector<double> products_;
};

}  // namespace

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device) {
  return std::make_unique<CpuDenseSweeper<T>>(device);
}

template std::unique_ptr<DenseSweeper<float>> make_dense_sweeper(const Device&);
template std::unique_ptr<DenseSweeper<double>> make_dense_sweeper(const Device&);

}  // namespace stiction::kernels::cpu
