// Block-sparse Gauss-Seidel on the GPU. It reads W where it lies.

#include <algorithm>
#include <optional>

#include "cuda/solver.hpp"
#include "cuda/sparse/kernels.hpp"

namespace stiction::kernels::cuda {
namespace {

// A colour holds about one contact for each block in a row, and that contact wants a lane for each.
// So there is work for about as many threads as there are contacts, or a warp for each full row.
constexpr double kBlocksPerThread = 32;
// A queued solve may not wait to learn how many colours there are.
constexpr int kQueuedColourLaunches = 64;

template <class T>
class SparseGaussSeidel final : public CudaSolver<SparseProblem<T>> {
  using Base = CudaSolver<SparseProblem<T>>;
  using Grid = SparseGrid<T>;
  using Base::arena_;
  using Base::device;

 public:
  using Base::Base;

  void start(const SparseProblem<T>& form, const StopCriteria& criteria) override {
    const CurrentDevice current(device());
    const int contacts = form.contacts;
    this->begin(criteria);
    this->islands_ = math::Islands::allocate(arena_, contacts, contacts);
    solve_ = {.problem = form,
              .islands = this->islands_,
              .state = this->state_,
              .partials = this->partials_,
              .thread_blocks = this->blocks_for(
                  std::max<double>(contacts, form.capacity / kBlocksPerThread) / Grid::kThreads)};
    RowColouring& colouring = solve_.colouring;
    arena_.provide(colouring.vertices, contacts);
    arena_.provide(colouring.readers, form.capacity);
    arena_.provide(colouring.queue, contacts);
    arena_.provide(colouring.colours, contacts);
    arena_.provide(colouring.ends, contacts);
    arena_.provide(colouring.order, contacts);
    arena_.provide(colouring.totals, 1);
    arena_.provide(solve_.x, 3 * contacts);
    arena_.provide(solve_.slots, 2 * contacts);
    arena_.provide(solve_.laws, contacts);
    arena_.provide(solve_.squared_steps, contacts);
    arena_.provide(solve_.products, 3 * contacts);
    launches_.reset();
    queue_by_priority(arena_, colouring, contacts);
    Grid::start(device(), solve_, criteria);
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device());
    if (this->variant() != Variant::per_colour) return Grid::run(device(), solve_, sweeps);
    if (!launches_) launches_ = colours_to_launch();
    this->repeat(sweeps, [this] { Grid::sweep_per_colour(device(), solve_, *launches_); });
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device());
    Grid::check(device(), solve_, when);
  }

  void enqueue(const SparseProblem<T>& form, const StopCriteria& criteria,
               Result* results) override {
    this->enqueue_one(form, criteria, results);
  }

 private:
  int colours_to_launch() {
    if (!this->may_wait()) return kQueuedColourLaunches;
    ColouringTotals totals;
    kernels::enqueue_copy(device(), solve_.colouring.totals, &totals, sizeof(totals));
    return this->state().running ? totals.colours : 0;
  }

  SparseSolve<T> solve_;
  std::optional<int> launches_;
};

}  // namespace

STICTION_PROVIDE(SparseSolver, pgs, SparseGaussSeidel)

}  // namespace stiction::kernels::cuda
