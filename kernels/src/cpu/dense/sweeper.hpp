#pragma once

#include <algorithm>
#include <vector>

#include "cpu/dense/product.hpp"
#include "cpu/dense/reference.hpp"
#include "cpu/dense/simd.hpp"
#include "math/dense_certificate.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cpu {

template <class T>
class CpuDenseSweeper final : public DenseSweeper<T> {
 public:
  explicit CpuDenseSweeper(const Device& device) : x_(device), products_(device), simd_(device) {}

  /// After this, no solve of this law and at most this size allocates.
  void reserve(Law law, int rows) {
    x_.reset(rows);
    best_.reserve(rows);
    products_.reset(rows);
    simd_.reserve(law, rows);
  }

  void start(const DenseProblem<T>& problem, const T* warm_start, const Goal& goal) override {
    problem_ = problem;
    course_ = Course{.goal = goal};
    threads_ = useful_threads(problem.rows, x_.device().threads());
    x_.reset(problem.rows);
    std::copy_n(warm_start, problem.rows, x_.data());
    best_.resize(problem.rows);
    products_.reset(problem.rows);
  }

  void advance(std::int64_t sweeps) override {
    if (math::sweeps_allowed(course_, sweeps) <= 0) return;
    if (course_.goal.variant == Variant::reference) return advance_reference(sweeps);
    // Not before, since the first check vouches for the problem and finds the scale.
    if (course_.sweeps == 0) simd_.start(problem_, x_.data(), course_);
    team_.assemble(threads_, [this, sweeps] { advance_simd(sweeps); });
  }

  void check(Sweeper::When when) override {
    if (!math::should_check(course_, when)) return;
    const auto zeros = course_.checks == 0 ? ZeroImpulses::multiply : ZeroImpulses::may_skip;
    team_.assemble(threads_,
                   [&] { multiply(team_, problem_, x_.data(), zeros, products_.data()); });
    const auto product = [this](int row) { return products_.data()[row]; };
    math::Certificate certificate;
    for (int unit = 0; unit < problem_.rows / math::rows_per_unit(problem_.law); ++unit) {
      math::certify_unit(certificate, problem_, course_, x_.data(), product, unit);
    }
    if (math::judge(course_, certificate)) std::copy_n(x_.data(), x_.size(), best_.begin());
  }

  Course course() override { return course_; }

  void finish(T* impulses, Result* result) override {
    if (course_.fault.kind == Fault::Kind::none) std::copy(best_.begin(), best_.end(), impulses);
    if (result != nullptr) *result = result_of(course_, Backend::cpu);
  }

 private:
  void advance_reference(std::int64_t sweeps) {
    for (; math::sweeps_allowed(course_, sweeps) > 0; --sweeps) {
      course_.step = math::with_law(problem_, [this]<class L>(L) {
        return reference_sweep<L>(problem_, x_.data(), course_);
      });
      course_.columns_read += problem_.rows;
      ++course_.sweeps;
    }
  }

  void advance_simd(std::int64_t sweeps) {
    for (; math::sweeps_allowed(course_, sweeps) > 0; --sweeps) {
      course_.step = simd_.sweep(team_);
      course_.columns_read += simd_.columns_read();
      ++course_.sweeps;
    }
  }

  DenseProblem<T> problem_;
  Course course_;
  Vector<T> x_;
  std::vector<T> best_;
  Vector<double> products_;
  SimdSweep<T> simd_;
  Team team_;
  int threads_ = 1;
};

}  // namespace stiction::kernels::cpu
