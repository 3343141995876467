#include "stiction/lcp/lp_solver.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "lp/strategy.hpp"
#include "messages.hpp"
#include "program/input.hpp"
#include "stiction/kernels/internal/pages.hpp"

namespace stiction {
namespace {

// With fewer entries, an iteration takes the CPU under 20 µs, and most solves are over before a
// CUDA context would have started.
constexpr int kFewestGpuEntries = 20'000;

// A and Aᵀ, and the vectors of all stages.
constexpr double kWorkspaceBytesPerEntry = 25;
constexpr double kWorkspaceBytesPerLine = 21 * sizeof(double);

template <class Data>
void fetch_warm_start(const char* name, VectorView<Data> view, int size, const Device& device,
                      programs::Values& copy) {
  programs::fetch<Data>(name, view, device, copy);
  copy.resize(size);
  for (int k = 0; k < size; ++k) {
    require_that(std::isfinite(copy[k]), name, '[', k, "] is ", copy[k],
                 ", but the warm start must be finite");
  }
}

}  // namespace

template <class T>
class LpSolver<T>::Workspace {
 public:
  Workspace(const Device& device, Settings chosen) : settings(std::move(chosen)), device_(device) {
    validate(settings);
  }

  template <class Data>
  Result solve(const LinearProgram<Data>& given, const ProgramSolution<Data>& solution) {
    const Stopwatch stopwatch;
    validate(settings);
    const Method method = settings.method;
    require_that(
        method == Method::automatic || method == Method::pdhg || method == Method::interior_point,
        "method ", to_string(method), " does not solve linear programs");
    make_room(given.cost.size(), given.matrix);
    const Deadline deadline(settings, stopwatch);
    program_ = input_.check<Data>({.linear = given}, deadline);
    programs::require_fit(solution, program_, device_);
    fetch_warm_start("x", solution.x, program_.columns(), device_, answer_.x);
    fetch_warm_start("duals", solution.duals, program_.rows(), device_, answer_.y);
    answer_.round = programs::round_to<Data>;
    answer_.begin(deadline);

    const bool on_device = programs::touches_device(given, solution);
    const bool gpu_is_named = device_.backend() == Backend::cuda && !device_.automatic();
    Result result = strategy_.solve(
        {place(on_device), std::is_same_v<T, float>, settings.max_iterations, settings, stopwatch},
        on_device || gpu_is_named);
    if (result.status == Status::solved && !program_.is_complete) {
      result.status = deadline.status();
    }
    result.through_host = on_device;
    if (result.status == Status::infeasible) result.objective = programs::kInfinity;
    if (result.status == Status::unbounded) result.objective = -programs::kInfinity;

    if (!solution.reduced_costs.empty()) {
      programs::deliver(answer_.reduced_costs(result.status == Status::infeasible),
                        solution.reduced_costs, device_);
    }
    programs::deliver(answer_.x, solution.x, device_);
    programs::deliver(answer_.y, solution.duals, device_);
    result.seconds = stopwatch.seconds();
    return result;
  }

  Settings settings;

 private:
  /// Sizes past the limits are left for the input check to refuse.
  template <class Data>
  void make_room(std::size_t columns, const SparseMatrixView<Data>& matrix) {
    const std::size_t entries = matrix.indices.size();
    if (std::max({matrix.rows, columns, entries}) > kMaxProgramElements) return;
    reservation_.require(kWorkspaceBytesPerEntry * static_cast<double>(entries) +
                         kWorkspaceBytesPerLine * static_cast<double>(matrix.rows + columns));
    kernels::cpu::reserve_huge_pages(columns, answer_.x, answer_.trial_x);
  }

  [[nodiscard]] Device place(bool touches_device) const {
    const bool small = !touches_device && program_.matrix.entries < kFewestGpuEntries;
    return device_.automatic() && small ? Device::cpu(device_.threads()) : device_;
  }

  Device device_;
  programs::MemoryReservation reservation_;
  programs::ProgramInput input_{device_};
  programs::GivenProgram program_;
  lp::Answer answer_{program_};
  lp::Strategy strategy_{program_, answer_};
};

template <class T>
LpSolver<T>::LpSolver(const Device& device, Settings settings)
    : workspace_(std::make_unique<Workspace>(device, std::move(settings))) {}

template <class T>
LpSolver<T>::LpSolver(LpSolver&& other) noexcept = default;

template <class T>
LpSolver<T>& LpSolver<T>::operator=(LpSolver&& other) noexcept = default;

template <class T>
LpSolver<T>::~LpSolver() = default;

template <class T>
Settings& LpSolver<T>::settings() {
  return workspace_->settings;
}

template <class T>
const Settings& LpSolver<T>::settings() const {
  return workspace_->settings;
}

template <class T>
Result LpSolver<T>::solve(const LinearProgram<double>& program,
                          const ProgramSolution<double>& solution) {
  return workspace_->solve(program, solution);
}

template <class T>
Result LpSolver<T>::solve(const LinearProgram<float>& program,
                          const ProgramSolution<float>& solution) {
  return workspace_->solve(program, solution);
}

template class LpSolver<float>;
template class LpSolver<double>;

}  // namespace stiction
