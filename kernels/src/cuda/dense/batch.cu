// Many dense problems in one launch. A thread block takes a world through every stage, so worlds
// share no barrier, and each stops when it is done.

#include <algorithm>

#include "backends.hpp"
#include "cuda/launch.cuh"
#include "cuda/survey.hpp"
#include "cuda/team.cuh"
#include "math/dense_certificate.hpp"
#include "math/dense_laws.hpp"
#include "math/stopping.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kMostThreads = 256;
// Caps the registers at what the sweeps need. The checks spill, but are rare.
template <class T>
constexpr int kBlocksPerMultiprocessor = 16 / sizeof(T);
// A thread loads its entries for this many rows while an update is being worked out.
constexpr int kRowsPerThread = 4;
// Two vectors of this many doubles fit in the shared memory that every card grants.
constexpr int kMostSharedRows = 2048;

template <class T>
struct BatchSolve {
  DenseBatchForm<T> batch{};
  const int* earlier = nullptr;  // for each world: how far those before it reach
  T* x = nullptr;
  T* sums = nullptr;
  math::Bounded<T>* laws = nullptr;  // room for any law, since this one is the largest for its rows
  Result* results = nullptr;
  int shared_rows = 0;  // a world with no more keeps x and its sums in shared memory
};

/// One world in the hands of a thread block. Thread 0 alone writes the Course.
template <class T>
struct WorldSolve {
  DenseProblem<T> problem;
  T* impulses;
  T* x;
  T* sums;
  void* laws;
  Course& course;

  template <class L>
  __device__ void sweep_to_next_check() const {
    auto* own_laws = static_cast<L*>(laws);
    if (course.sweeps == 0) {
      for (int unit = threadIdx.x; unit < problem.rows / L::kRows; unit += blockDim.x) {
        own_laws[unit] = L::load(problem, unit * L::kRows, math::zero_diagonal<T>(course));
      }
    }
    // The first pass only gathers the sums.
    for (bool priming = course.sweeps == 0; math::sweeps_allowed(course, 1) > 0; priming = false) {
      const double squared_step = sweep(own_laws, priming);
      __syncthreads();
      if (threadIdx.x == 0 && !priming) {
        course.step = std::sqrt(squared_step);
        course.columns_read += problem.rows;
        ++course.sweeps;
      }
      __syncthreads();
    }
  }

  // A row's sum starts again at its own update, and then takes each column as its impulse is set:
  //
  //   sum_i = Σ_{j ≥ i} W_ij x_j(last sweep) + Σ_{j < i} W_ij x_j(this sweep)
  //
  // So no sum is split between threads, and rounding errors do not pile up over sweeps.
  template <class L>
  __device__ double sweep(const L* own_laws, bool priming) const {
    using Rows = typename L::Rows;
    const int own_row = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    double squared_step = 0;
    for (int column = 0; column < problem.rows; column += L::kRows) {
      const auto entries_of = [&](int row) {
        Rows entries{};
        for (int k = 0; k < L::kRows && row < problem.rows; ++k) {
          entries[k] = problem.at(row, column + k);
        }
        return entries;
      };
      std::array<Rows, kRowsPerThread> ahead;
#pragma unroll
      for (int k = 0; k < kRowsPerThread; ++k) ahead[k] = entries_of(own_row + k * threads);

      if (own_row == 0) {
        const Rows product = unit_at<L>(sums + column);
        for (int k = 0; k < L::kRows; ++k) sums[column + k] = 0;
        if (!priming) {
          squared_step +=
              math::update_unit(own_laws[column / L::kRows], product, x, column, course.scale);
        }
      }
      __syncthreads();

      const Rows impulse = unit_at<L>(x + column);
      const auto add = [&](int row, const Rows& entries) {
        if (row >= problem.rows) return;
        T sum = sums[row];
        for (int k = 0; k < L::kRows; ++k) sum += entries[k] * impulse[k];
        sums[row] = sum;
      };
#pragma unroll
      for (int k = 0; k < kRowsPerThread; ++k) add(own_row + k * threads, ahead[k]);
      for (int row = own_row + kRowsPerThread * threads; row < problem.rows; row += threads) {
        add(row, entries_of(row));
      }
      __syncthreads();
    }
    return squared_step;
  }

  template <class L>
  __device__ static typename L::Rows unit_at(const T* first) {
    typename L::Rows rows;
    for (int k = 0; k < L::kRows; ++k) rows[k] = first[k];
    return rows;
  }

  __device__ void check() const {
    const auto product = [this](int row) {
      double sum = 0;
      for (int column = 0; column < problem.rows; ++column) {
        sum += static_cast<double>(problem.at(row, column)) * x[column];
      }
      return sum;
    };
    math::Certificate certificate;
    const int units = problem.rows / math::rows_per_unit(problem.law);
    for (int unit = threadIdx.x; unit < units; unit += blockDim.x) {
      math::certify_unit(certificate, problem, course, x, product, unit);
    }

    __shared__ cub::Uninitialized<math::Certificate> partials[kMostThreads / kWarpSize];
    certificate = LaneTeam(kWarpSize).reduce(certificate);
    if (lane_index() == 0) partials[threadIdx.x / kWarpSize].Alias() = certificate;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < blockDim.x / kWarpSize; ++warp) {
      certificate.merge(partials[warp].Alias());
    }
    if (__syncthreads_or(threadIdx.x == 0 && math::judge(course, certificate)) == 0) return;
    for (int row = threadIdx.x; row < problem.rows; row += blockDim.x) impulses[row] = x[row];
    __syncthreads();  // The next sweep gives a contact's three rows to one thread.
  }

  __device__ void run() const {
    for (int row = threadIdx.x; row < problem.rows; row += blockDim.x) {
      x[row] = impulses[row];
      sums[row] = 0;
    }
    __syncthreads();
    for (check(); course.running; check()) {
      if (problem.law == Law::unilateral) sweep_to_next_check<math::Unilateral<T>>();
      if (problem.law == Law::bounded) sweep_to_next_check<math::Bounded<T>>();
      if (problem.law == Law::coulomb) sweep_to_next_check<math::Coulomb<T>>();
    }
  }
};

template <class T>
__global__ void __launch_bounds__(kMostThreads, kBlocksPerMultiprocessor<T>)
    solve_each_dense_world(BatchSolve<T> solve, Goal goal) {
  extern __shared__ double shared_vectors[];
  __shared__ cub::Uninitialized<Course> storage;
  Course& course = storage.Alias();
  const int index = static_cast<int>(blockIdx.x);
  const bool fits = solve.batch.layout.fits(index, solve.earlier[index]);
  if (threadIdx.x == 0) {
    course = Course{.goal = goal};
    if (!fits) math::judge(course, {.fault = {Fault::Kind::world, index}});
  }
  if (fits) {
    const Slice rows = solve.batch.layout.worlds[index].rows;
    T* shared = reinterpret_cast<T*>(shared_vectors);
    const bool small = rows.count <= solve.shared_rows;
    WorldSolve<T>{.problem = solve.batch.world(index),
                  .impulses = solve.batch.impulses + rows.first,
                  .x = small ? shared : solve.x + rows.first,
                  .sums = small ? shared + rows.count : solve.sums + rows.first,
                  .laws = solve.laws + rows.first,
                  .course = course}
        .run();
  }
  if (threadIdx.x == 0) solve.results[index] = result_of(course, Backend::cuda);
}

template <class T>
class CudaDenseBatchSweeper final : public DenseBatchSweeper<T> {
  static_assert(sizeof(math::Coulomb<T>) <= 3 * sizeof(math::Bounded<T>));

 public:
  explicit CudaDenseBatchSweeper(const Device& device) : device_(device) {}

  // The sizes may lie on the device, so the launch is shaped by their mean.
  void solve(const DenseBatchForm<T>& batch, const Goal& goal, Result* results) override {
    const CurrentDevice current(device_);
    const int rows = batch.layout.rows;
    earlier_.reset(batch.layout.count);
    x_.reset(rows);
    sums_.reset(rows);
    laws_.reset(rows);
    const int warps = ceil_div(rows / batch.layout.count, kRowsPerThread * kWarpSize);
    const int threads = std::clamp(warps, 1, kMostThreads / kWarpSize) * kWarpSize;
    const int shared_rows = std::min(2 * kRowsPerThread * threads, kMostSharedRows);
    const BatchSolve<T> solve{batch,        earlier_.data(), x_.data(),  sums_.data(),
                              laws_.data(), results,         shared_rows};
    survey(device_, batch.layout, earlier_.data());
    launch(device_,
           {.blocks = batch.layout.count,
            .threads = threads,
            .shared_bytes = 2 * shared_rows * sizeof(T)},
           solve_each_dense_world<T>, solve, goal);
  }

 private:
  Device device_;
  Vector<int> earlier_{device_};
  Vector<T> x_{device_};
  Vector<T> sums_{device_};
  Vector<math::Bounded<T>> laws_{device_};
};

}  // namespace

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& device) {
  return std::make_unique<CudaDenseBatchSweeper<T>>(device);
}

template std::unique_ptr<DenseBatchSweeper<float>> make_dense_batch_sweeper(const Device&);
template std::unique_ptr<DenseBatchSweeper<double>> make_dense_batch_sweeper(const Device&);

}  // namespace stiction::kernels::cuda
