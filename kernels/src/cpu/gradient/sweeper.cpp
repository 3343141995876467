#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "backends.hpp"
#include "cpu/range.hpp"
#include "cpu/team.hpp"
#include "math/gradient.hpp"

namespace stiction::kernels::cpu {
namespace {

// Sums are taken over runs of this many triples, whichever thread has them.
constexpr int kRun = 32;
// Fewer would take a thread less time than the fork and the join.
constexpr std::size_t kFewestEntriesPerThread = 8192;

math::TripleRowsView view_of(const TripleRows& matrix) {
  return {matrix.triples(),
          matrix.starts.data(),
          matrix.columns.data(),
          {matrix.values[0].data(), matrix.values[1].data(), matrix.values[2].data()}};
}

/// The Crew of math/gradient.hpp. Only its leader runs that code.
class GradientCrew {
 public:
  explicit GradientCrew(const GradientProblem& problem)
      : problem_(&problem),
        triples_(static_cast<int>(problem.rows.size() / 3)),
        between_(3 * (problem.multiply ? triples_ : problem.inner.triples())),
        runs_(1 + triples_ / kRun, 1 + triples_ / kRun) {}

  template <class Work>
  void assemble(int threads, const Work& work) {
    const std::size_t entries = problem_->outer.columns.size() + problem_->inner.columns.size();
    team_.assemble(std::min(threads, static_cast<int>(entries / kFewestEntriesPerThread)), work);
  }

  [[nodiscard]] static bool leads() { return true; }
  [[nodiscard]] static bool hears(bool word) { return word; }

  template <class Work>
  void each(const Work& work) {
    share(triples_, work);
  }

  template <class Take>
  void multiply(const double* x, const Take& take) {
    if (problem_->multiply) {
      problem_->multiply({x, between_.size()}, between_);
      return each([&](int triple) {
        take(triple, {between_[3 * triple], between_[3 * triple + 1], between_[3 * triple + 2]});
      });
    }
    if (!between_.empty()) {
      const math::TripleRowsView inner = view_of(problem_->inner);
      share(inner.triples, [&](int triple) {
        std::ranges::copy(inner.times(x, triple), between_.begin() + 3 * triple);
      });
      x = between_.data();
    }
    const math::TripleRowsView outer = view_of(problem_->outer);
    each([&](int triple) { take(triple, outer.times(x, triple)); });
  }

  template <class Take>
  auto sum_products(const double* x, const Take& take) {
    using Sum = decltype(take(0, {}));
    auto& runs = std::get<std::vector<Sum>>(runs_);
    std::ranges::fill(runs, Sum{});
    multiply(x, [&](int triple, const math::Triple& product) {
      runs[triple / kRun].merge(take(triple, product));
    });
    Sum total;
    for (const Sum& run : runs) total.merge(run);
    return total;
  }

 private:
  template <class Work>
  void share(int count, const Work& work) {
    team_.share([&](int member) {
      const Range own = Range{0, count}.part(member, team_.size(), kRun);
      for (int triple = own.begin; triple < own.end; ++triple) work(triple);
    });
  }

  const GradientProblem* problem_;
  int triples_;
  std::vector<double> between_;  ///< inner · x, or all of the product.
  std::tuple<std::vector<math::SumPair>, std::vector<math::Certificate>> runs_;
  Team team_;
};

class CpuGradientSweeper final : public GradientSweeper {
 public:
  CpuGradientSweeper(int threads, GradientProblem problem)
      : threads_(threads), problem_(std::move(problem)) {}

  void start(std::span<const double> warm_start, const Goal& goal) override {
    std::ranges::copy(warm_start, solve_.best());
    crew_.assemble(threads_, [&] { math::start_gradient(crew_, solve_, goal); });
  }

  void advance(std::int64_t sweeps) override {
    crew_.assemble(threads_, [&] {
      math::calibrate_stride(crew_, solve_);
      math::advance_gradient(crew_, solve_, sweeps);
    });
  }

  void check(When when) override {
    crew_.assemble(threads_, [&] { math::check_gradient(crew_, solve_, when); });
  }

  Course course() override { return state_.course; }

  void finish(std::span<double> impulses) override {
    std::copy_n(solve_.best(), impulses.size(), impulses.begin());
  }

 private:
  int threads_;
  GradientProblem problem_;
  GradientCrew crew_{problem_};
  std::vector<double> arrays_ =
      std::vector<double>(math::GradientSolve::kArrays * problem_.rows.size());
  math::GradientState state_;
  math::GradientSolve solve_{.triples = static_cast<int>(problem_.rows.size() / 3),
                             .contacts = static_cast<int>(problem_.mu.size()),
                             .rows = problem_.rows.data(),
                             .mu = problem_.mu.data(),
                             .bounds = problem_.bounds.data(),
                             .arrays = arrays_.data(),
                             .state = &state_};
};

}  // namespace

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& device,
                                                       GradientProblem problem) {
  return std::make_unique<CpuGradientSweeper>(device.threads(), std::move(problem));
}

}  // namespace stiction::kernels::cpu
