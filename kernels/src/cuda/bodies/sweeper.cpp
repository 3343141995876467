// Matrix-free Gauss-Seidel on the GPU.

#include <algorithm>
#include <optional>

#include "cuda/bodies/kernels.hpp"
#include "cuda/solver.hpp"

namespace stiction::kernels::cuda {
namespace {

template <class T>
class BodyGaussSeidel final : public CudaSolver<BodyForm<T>> {
  using Base = CudaSolver<BodyForm<T>>;
  using Grid = BodyGrid<T>;
  using Base::arena_;
  using Base::device;

 public:
  using Base::Base;

  void start(const BodyForm<T>& form, const StopCriteria& criteria) override {
    const CurrentDevice current(device());
    const int constraints = form.constraint_count();
    load(form, criteria);
    solve_.blocks =
        this->blocks_for(std::max<double>(constraints, form.body_count) / Grid::kThreads);
    arena_.provide(solve_.indices, constraints);
    arena_.provide(solve_.sorted_labels, constraints);
    arena_.provide(solve_.starts, 1);
    arena_.provide(solve_.slots, form.body_count);
    arena_.provide(solve_.wrench_sums, form.body_count);
    arena_.provide(solve_.energy_sums, form.body_count);
    arena_.provide(solve_.squared_steps, std::size_t{Grid::kThreads} * solve_.blocks);
    colours_.reset();
    Grid::start(device(), solve_, criteria);
    sort_groups(arena_, solve_.colouring, solve_.indices, solve_.sorted_labels, constraints);
    Grid::pack(device(), solve_);
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device());
    if (this->variant() != Variant::per_colour) return Grid::sweep(device(), solve_, sweeps);
    if (!colours_) colours_ = colours_to_launch();
    this->repeat(sweeps, [this] { Grid::sweep_per_colour(device(), solve_, *colours_); });
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device());
    Grid::check(device(), solve_, when);
  }

  // Links and the groups past the true colours are updated in other ways, and over-relaxed steps
  // would be unstable.
  bool accelerate() override {
    const CurrentDevice current(device());
    const BodyForm<T>& form = solve_.arrays.form;
    if (this->variant() == Variant::per_colour || form.articulation_count > 0 ||
        form.relaxation > 1 || has_rest(read_starts())) {
      return false;
    }
    const std::int64_t sweeps = this->state().sweeps;
    try {
      solve_.momentum = {
          take_zeros<math::Aligned<math::ImpulseHistory<T>>>(math::history_count(form)),
          take_zeros<math::Aligned<Twist<T>>>(form.body_count), sweeps};
    } catch (const DeviceError&) {
      return false;
    }
    return true;
  }

  void enqueue(const BodyForm<T>& form, const StopCriteria& criteria, Result* results) override {
    if (form.world_count == 1) return this->enqueue_one(form, criteria, results);
    const CurrentDevice current(device());
    load(form, criteria);
    auto* earlier = arena_.template take<math::Reach>(form.world_count);
    scan_reaches(device(), form, earlier);
    kernels::enqueue_fill(device(), solve_.colouring.totals, 0, sizeof(PackingTotals));
    solve_worlds<T>(device(), {solve_.arrays, solve_.colouring, earlier, results}, criteria);
  }

 private:
  void load(const BodyForm<T>& form, const StopCriteria& criteria) {
    this->begin(criteria);
    solve_ = {.arrays = math::BodyData<T>::allocate(arena_, form),
              .state = this->state_,
              .partials = this->partials_};
    this->islands_ = solve_.arrays.islands;
    Colouring& colouring = solve_.colouring;
    arena_.provide(colouring.claims, form.body_count);
    arena_.provide(colouring.groups, form.constraint_count());
    arena_.provide(colouring.labels, form.constraint_count());
    arena_.provide(colouring.sorted, form.constraint_count());
    arena_.provide(colouring.tasks, form.constraint_count());
    arena_.provide(colouring.totals, 1);
  }

  template <class Element>
  Element* take_zeros(std::size_t count) {
    auto* array = arena_.template take<Element>(count);
    kernels::enqueue_fill(device(), array, 0, sizeof(Element) * count);
    return array;
  }

  [[nodiscard]] ColourStarts read_starts() const {
    ColourStarts starts{};
    kernels::enqueue_copy(device(), solve_.starts, &starts, sizeof(starts));
    device().synchronize();
    return starts;
  }

  // A queued solve may not wait to learn how many colours are in use.
  [[nodiscard]] int colours_to_launch() const {
    if (!this->may_wait()) return math::kOverflowColour;
    const ColourStarts starts = read_starts();
    return static_cast<int>(std::find(starts.begin(), starts.end(), starts[math::kOverflowColour]) -
                            starts.begin());
  }

  GridSolve<T> solve_;
  std::optional<int> colours_;
};

}  // namespace

STICTION_PROVIDE(BodySolver, pgs, BodyGaussSeidel)

}  // namespace stiction::kernels::cuda
