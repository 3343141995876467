#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "backends.hpp"
#include "cpu/sparse/reference.hpp"
#include "cpu/sparse/strips.hpp"
#include "cpu/team.hpp"
#include "math/sparse_rows.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cpu {
namespace {

// With fewer, a colour takes no longer than handing it over.
constexpr int kFewestSharedStrips = 3;

template <class T>
class CpuSparseSweeper final : public SparseSweeper<T> {
 public:
  explicit CpuSparseSweeper(const Device& device) : most_threads_(device.threads()) {}

  void start(const SparseProblem<T>& problem, const T* warm_start, const Goal& goal) override {
    problem_ = problem;
    course_ = Course{.goal = goal};
    x_.assign(warm_start, warm_start + 3 * problem.contacts);
    best_.resize(x_.size());
    if (!row_starts_pass()) return;

    const int blocks = problem.row_starts[problem.contacts];
    threads_ = std::clamp(blocks / Strips::kBlocksPerThread, 1, is_coloured() ? most_threads_ : 1);
    strips_.cut(problem.contacts, blocks);
    certificates_.resize(Strips::most(blocks));
    squared_steps_.assign(Strips::most(blocks), 0);
    if (is_coloured()) laws_.resize(problem.contacts);
    const math::Certificate faults =
        gather([this](math::Certificate& found, int contact) { admit(found, contact); });
    if (passes(faults.fault) && is_coloured()) strips_.colour(problem.row_starts, problem.columns);
  }

  void advance(std::int64_t sweeps) override {
    if (math::sweeps_allowed(course_, sweeps) <= 0) return;
    if (course_.sweeps == 0 && is_coloured()) load_laws();
    team_.assemble(threads_, [&] {
      for (; math::sweeps_allowed(course_, sweeps) > 0; --sweeps) {
        course_.step =
            is_coloured() ? coloured_sweep() : reference_sweep(problem_, x_.data(), course_);
        ++course_.sweeps;
      }
    });
  }

  void check(Sweeper::When when) override {
    if (!math::should_check(course_, when)) return;
    const math::Certificate certificate = gather([this](math::Certificate& part, int contact) {
      math::OwnBlock<T>(problem_, contact)
          .certify(part, course_, x_.data() + 3 * contact,
                   math::multiply<double>(problem_, math::row_of(problem_, contact), x_.data()));
    });
    if (math::judge(course_, certificate)) best_ = x_;
  }

  Course course() override { return course_; }

  void finish(T* impulses, Result* result) override {
    if (course_.fault.kind == Fault::Kind::none) std::copy(best_.begin(), best_.end(), impulses);
    if (result != nullptr) *result = result_of(course_, Backend::cpu);
  }

 private:
  [[nodiscard]] bool is_coloured() const { return course_.goal.variant != Variant::reference; }

  /// Ends the course on a fault.
  bool passes(const Fault& fault) {
    if (fault.kind != Fault::Kind::none) math::judge(course_, {.fault = fault});
    return course_.running;
  }

  bool row_starts_pass() {
    for (int index = 0; index <= problem_.contacts; ++index) {
      if (!passes(math::start_fault(problem_, index))) return false;
    }
    return true;
  }

  void admit(math::Certificate& found, int contact) {
    const math::Blocks row = math::row_of(problem_, contact);
    for (int index = row.first; index < row.last; ++index) {
      found.note(math::block_fault(problem_, row, index));
    }
    found.note(math::contact_fault(problem_, x_.data(), contact));
  }

  /// They depend on what the first check has found.
  void load_laws() {
    gather([this](math::Certificate& /*unused*/, int contact) {
      laws_[contact] = math::OwnBlock<T>(problem_, contact).law(math::zero_diagonal<T>(course_));
    });
  }

  /// Calls `add(certificate, contact)` for every contact, and merges the strips in their order.
  template <class Add>
  math::Certificate gather(const Add& add) {
    const auto take_strips = [&](int member) {
      const Range mine = Range{0, strips_.count()}.part(member, team_.size());
      for (int strip = mine.begin; strip < mine.end; ++strip) {
        const Range contacts = strips_.contacts_of(strip);
        math::Certificate part;
        for (int contact = contacts.begin; contact < contacts.end; ++contact) add(part, contact);
        certificates_[strip] = part;
      }
    };
    team_.assemble(threads_, [&] { team_.share(take_strips); });
    math::Certificate total;
    for (int strip = 0; strip < strips_.count(); ++strip) total.merge(certificates_[strip]);
    return total;
  }

  double coloured_sweep() {
    int done = 0;
    strips_.for_each_colour([&](std::span<const int> strips) {
      const Range all{0, static_cast<int>(strips.size())};
      const auto sweep_some = [&](Range some) {
        for (int at = some.begin; at < some.end; ++at) {
          squared_steps_[done + at] = sweep_strip(strips_.contacts_of(strips[at]));
        }
      };
      if (all.size() < kFewestSharedStrips) {
        sweep_some(all);
      } else {
        team_.share([&](int member) { sweep_some(all.part(member, team_.size())); });
      }
      done += all.size();
    });
    return std::sqrt(std::accumulate(squared_steps_.begin(), squared_steps_.begin() + done, 0.0));
  }

  double sweep_strip(Range contacts) {
    double squared_step = 0;
    for (int contact = contacts.begin; contact < contacts.end; ++contact) {
      const auto product = math::multiply<T>(problem_, math::row_of(problem_, contact), x_.data());
      squared_step +=
          math::update_unit(laws_[contact], product, x_.data(), 3 * contact, course_.scale);
    }
    return squared_step;
  }

  int most_threads_;
  int threads_ = 1;
  SparseProblem<T> problem_;
  Course course_;
  Strips strips_;
  std::vector<T> x_;
  std::vector<T> best_;
  std::vector<math::Coulomb<T>> laws_;
  std::vector<math::Certificate> certificates_;
  std::vector<double> squared_steps_;
  Team team_;
};

}  // namespace

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& device) {
  return std::make_unique<CpuSparseSweeper<T>>(device);
}

template std::unique_ptr<SparseSweeper<float>> make_sparse_sweeper(const Device&);
template std::unique_ptr<SparseSweeper<double>> make_sparse_sweeper(const Device&);

}  // namespace stiction::kernels::cpu
