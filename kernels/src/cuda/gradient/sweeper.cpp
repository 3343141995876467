#include <algorithm>
#include <bit>
#include <vector>

#include "backends.hpp"
#include "cuda/gradient/kernels.hpp"
#include "cuda/runtime.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cuda {
namespace {

// Fewer blocks make a quicker barrier, so each gets at least this much to do.
constexpr std::size_t kFewestEntriesPerBlock = 2048;
// A lane that walks further than this holds up the grid, unless all the triples are so long.
constexpr int kLongestWalk = 64;
constexpr int kLongestInMeans = 4;
constexpr int kWarpLanes = 32;

/// A copy of a matrix in device memory.
class DeviceTriples {
 public:
  DeviceTriples(const Device& device, const TripleRows& matrix, int thread_blocks)
      : starts_(device, matrix.starts),
        columns_(device, matrix.columns),
        values_{
            {{device, matrix.values[0]}, {device, matrix.values[1]}, {device, matrix.values[2]}}},
        long_triples_(device) {
    // A triple gets as many lanes as the grid can spare and its entries can use.
    const int triples = std::max(matrix.triples(), 1);
    const int mean = matrix.starts.back() / triples;
    const int spare = thread_blocks * GradientGrid::kThreads / triples;
    const int wanted = std::clamp(std::clamp(spare, mean / 4, mean), 1, kWarpLanes);
    shared_.lanes = static_cast<int>(std::bit_floor<unsigned>(wanted));
    shared_.longest_for_lanes =
        triples <= thread_blocks ? kLongestWalk * shared_.lanes
                                 : std::max(kLongestWalk * shared_.lanes, kLongestInMeans * mean);
    std::vector<int> listed;
    for (int triple = 0; triple < matrix.triples(); ++triple) {
      const int length = matrix.starts[triple + 1] - matrix.starts[triple];
      if (length > shared_.longest_for_lanes) listed.push_back(triple);
    }
    long_triples_.assign(listed);
    shared_.long_count = static_cast<int>(listed.size());
    shared_.long_triples = long_triples_.data();
    shared_.matrix = {matrix.triples(),
                      starts_.data(),
                      columns_.data(),
                      {values_[0].data(), values_[1].data(), values_[2].data()}};
  }

  [[nodiscard]] const SharedTriples& shared() const { return shared_; }

 private:
  Vector<int> starts_;
  Vector<int> columns_;
  std::array<Vector<double>, 3> values_;
  Vector<int> long_triples_;
  SharedTriples shared_;
};

int thread_blocks_for(const Device& device, const GradientProblem& problem) {
  const std::size_t wanted = 1 + problem.outer.columns.size() / kFewestEntriesPerBlock;
  // A reduction gives each thread block's value to one thread of the narrowest kernel.
  const int most =
      std::min(attribute(device, cudaDevAttrMultiProcessorCount), GradientGrid::kCheckThreads);
  return static_cast<int>(std::min<std::size_t>(wanted, most));
}

class CudaGradientSweeper final : public GradientSweeper {
 public:
  CudaGradientSweeper(const Device& device, const GradientProblem& problem, int thread_blocks)
      : device_(device),
        outer_(device, problem.outer, thread_blocks),
        inner_(device, problem.inner, thread_blocks),
        rows_(device, problem.rows),
        mu_(device, problem.mu),
        bounds_(device, problem.bounds),
        arrays_(device, math::GradientSolve::kArrays * problem.rows.size()),
        between_(device, 3 * problem.inner.triples()),
        state_(device, std::array{math::GradientState{}}),
        partials_(device, 2 * thread_blocks),
        grid_{.solve = {.triples = problem.outer.triples(),
                        .contacts = static_cast<int>(problem.mu.size()),
                        .rows = rows_.data(),
                        .mu = mu_.data(),
                        .bounds = bounds_.data(),
                        .arrays = arrays_.data(),
                        .state = state_.data()},
              .outer = outer_.shared(),
              .inner = inner_.shared(),
              .between = between_.data(),
              .partials = partials_.data(),
              .thread_blocks = thread_blocks} {}

  void start(std::span<const double> warm_start, const Goal& goal) override {
    const CurrentDevice current(device_);
    std::vector<double> padded(rows_.size());
    std::ranges::copy(warm_start, padded.begin());
    kernels::enqueue_copy(device_, padded.data(), grid_.solve.best(),
                          padded.size() * sizeof(double));
    grid_.start(device_, goal);
    device_.synchronize();
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device_);
    grid_.advance(device_, sweeps);
  }

  void check(When when) override {
    const CurrentDevice current(device_);
    grid_.check(device_, when);
  }

  Course course() override { return state_.to_host().front().course; }

  void finish(std::span<double> impulses) override {
    kernels::enqueue_copy(device_, grid_.solve.best(), impulses.data(), impulses.size_bytes());
    device_.synchronize();
  }

 private:
  Device device_;
  DeviceTriples outer_;
  DeviceTriples inner_;
  Vector<GradientProblem::Row> rows_;
  Vector<double> mu_;
  Vector<RowBounds> bounds_;
  Vector<double> arrays_;
  Vector<double> between_;
  Vector<math::GradientState> state_;
  Vector<math::Certificate> partials_;
  GradientGrid grid_;
};

}  // namespace

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& device,
                                                       const GradientProblem& problem) {
  return std::make_unique<CudaGradientSweeper>(device, problem, thread_blocks_for(device, problem));
}

}  // namespace stiction::kernels::cuda
