#include <algorithm>
#include <optional>

#include "backends.hpp"
#include "cuda/course_mirror.hpp"
#include "cuda/runtime.hpp"
#include "cuda/sparse/kernels.hpp"
#include "room_for.hpp"

namespace stiction::kernels::cuda {
namespace {

// A reduction gives each thread block's value to one thread of the narrowest kernel.
constexpr int kMostThreadBlocks = 512;

// A colour holds about one contact for each block in a row, and that contact wants a lane for each.
// So there is work for about as many threads as there are contacts, or a warp for each full row.
constexpr int kBlocksPerThread = 32;

// A queued solve may not wait to learn how many colours there are.
constexpr int kQueuedColourLaunches = 64;

template <class T>
class CudaSparseSweeper final : public SparseSweeper<T> {
  using Grid = SparseGrid<T>;

 public:
  explicit CudaSparseSweeper(const Device& device)
      : device_(device),
        most_thread_blocks_(
            std::min(attribute(device, cudaDevAttrMultiProcessorCount), kMostThreadBlocks)) {}

  void start(const SparseProblem<T>& problem, const T* warm_start, const Goal& goal) override {
    const CurrentDevice current(device_);
    const int contacts = problem.contacts;
    const int threads = std::max(contacts, problem.capacity / kBlocksPerThread);
    solve_ = {.problem = problem,
              .colouring = {.vertices = room_for(vertices_, contacts),
                            .readers = room_for(readers_, problem.capacity),
                            .queue = room_for(queue_, contacts),
                            .colours = room_for(colours_, contacts),
                            .ends = room_for(ends_, contacts),
                            .order = room_for(order_, contacts),
                            .totals = totals_.data()},
              .x = room_for(x_, 3 * contacts),
              .best = room_for(best_, 3 * contacts),
              .laws = room_for(laws_, contacts),
              .squared_steps = room_for(squared_steps_, contacts),
              .products = room_for(products_, contacts),
              .course = course_.start(goal),
              .partials = partials_.data(),
              .thread_blocks = std::min(1 + threads / Grid::kThreads, most_thread_blocks_)};
    launches_.reset();
    Grid::start(device_, solve_, warm_start, goal);
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device_);
    if (course_.variant() != Variant::per_colour) return Grid::run(device_, solve_, sweeps);
    if (!launches_) launches_ = colours_to_launch();
    course_.repeat(sweeps, [this] { Grid::sweep_per_colour(device_, solve_, *launches_); });
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device_);
    Grid::check(device_, solve_, when);
  }

  Course course() override { return course_.fetch(); }

  void finish(T* impulses, Result* result) override {
    const CurrentDevice current(device_);
    Grid::finish(device_, solve_, impulses, result);
  }

 private:
  int colours_to_launch() {
    if (course_.unattended()) return kQueuedColourLaunches;
    if (!course().running) return 0;
    ColouringTotals totals;
    totals_.copy_to({&totals, 1});
    return totals.colours;
  }

  Device device_;
  int most_thread_blocks_;
  SparseSolve<T> solve_;
  CourseMirror course_{device_};
  std::optional<int> launches_;
  Vector<Vertex> vertices_{device_};
  Vector<int> readers_{device_};
  Vector<int> queue_{device_};
  Vector<int> colours_{device_};
  Vector<RowCounts> ends_{device_};
  Vector<RowVisit> order_{device_};
  Vector<ColouringTotals> totals_{device_, 1};
  Vector<T> x_{device_};
  Vector<T> best_{device_};
  Vector<math::Coulomb<T>> laws_{device_};
  Vector<double> squared_steps_{device_};
  Vector<std::array<double, 3>> products_{device_};
  Vector<math::Certificate> partials_{device_, std::size_t{2} * most_thread_blocks_};
};

}  // namespace

template <class T>
std::unique_ptr<SparseSweeper<T>> make_sparse_sweeper(const Device& device) {
  return std::make_unique<CudaSparseSweeper<T>>(device);
}

template std::unique_ptr<SparseSweeper<float>> make_sparse_sweeper(const Device&);
template std::unique_ptr<SparseSweeper<double>> make_sparse_sweeper(const Device&);

}  // namespace stiction::kernels::cuda
