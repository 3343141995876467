// full-kernel and single-block: many sweeps and their convergence test in one launch.
//
// Bands take their turns in sweep order, and the blocks deal the turns among themselves. In a turn,
// a block multiplies its band's tiles in the order in which their impulses become final, starting
// with its own. So all blocks stream W at once, and when a band's predecessor posts its impulses,
// only one tile, already in registers, stands between them and the next chain.

#include <algorithm>

#include "cuda/dense_chain.cuh"
#include "cuda/dense_exchange.cuh"
#include "cuda/dense_kernels.hpp"
#include "cuda/dense_tile.cuh"
#include "math/stopping.hpp"

namespace stiction::kernels::cuda {
namespace {

// Keeps the tags, which are 32 bits wide, apart.
constexpr std::int64_t kMostSweeps = std::int64_t{1} << 30;

struct Turn {
  int band;
  int bands;
  std::uint32_t sweep;
  bool new_band;

  __device__ static Turn first(int bands) { return {static_cast<int>(blockIdx.x), bands, 1, true}; }

  __device__ void next() {
    const int moved = band + static_cast<int>(gridDim.x);
    sweep += moved >= bands ? 1 : 0;
    band = moved >= bands ? moved - bands : moved;
    new_band = static_cast<int>(gridDim.x) != bands;
  }

  /// The column band of the turn's `step`-th tile, and the sweep whose impulses it meets.
  __device__ int other(int step) const { return band + step - (band + step < bands ? 0 : bands); }
  __device__ std::uint32_t version(int step) const {
    return band + step < bands ? sweep - 1 : sweep;
  }

  /// Whether a tile loads only the columns that its impulses are expected to need. A wrong guess
  /// costs a trip to memory, which the last tiles of a turn have no time for.
  __device__ bool guesses(int step) const { return step >= kTeams && step + kTeams < bands; }
};

template <class L, Layout kLayout>
struct Shared {
  /// What the chain warp passes to the workers for one step.
  struct Delivery {
    typename Band<L>::Values x;
    /// The latest known impulses of the tile kTeams steps on.
    typename Band<L>::Values guess;
    bool ended;
  };

  Couplings<L> couplings;
  typename Tile<L, kLayout>::Totals totals;
  std::array<Delivery, 2> deliveries;
};

template <class L>
__device__ typename Band<L>::Group latest_known(const Exchange<L>& exchange, int band,
                                                std::uint32_t sweep) {
  const auto wanted = exchange.peek(band, sweep);
  const auto older = exchange.peek(band, sweep - 1);
  return wanted.current ? wanted.value : older.value;
}

// The chain warp fetches impulses for the workers, and solves the band when they are done.
template <class L, Layout kLayout, class T>
__device__ void lead(const DenseState<T>& state, const Exchange<L>& exchange,
                     Shared<L, kLayout>& shared) {
  using B = Band<L>;
  const int lane = lane_index();
  const std::uint32_t allowed = exchange.run->allowed;
  const double scale = state.course->scale;
  for (auto& delivery : shared.deliveries) {
    delivery.x.clear_padding(lane);
    delivery.guess.clear_padding(lane);
  }

  Chain<L> chain;
  for (Turn turn = Turn::first(exchange.bands); turn.sweep <= allowed; turn.next()) {
    if (turn.new_band) chain.load(state.problem, turn.band, shared.couplings);
    meet();  // Workers wait here during a chain: their loads would delay its shuffles.

    typename B::Group before{};
    for (int step = 0; step < turn.bands; ++step) {
      auto& delivery = shared.deliveries[step % 2];
      typename B::Group guess{};
      typename B::Group x{};
      const auto look_ahead = [&] {
        if constexpr (kLayout == Layout::column_major) {
          guess = latest_known(exchange, turn.other(step + kTeams), turn.version(step + kTeams));
        }
      };
      const bool ended =
          step + kTeams < turn.bands
              ? !exchange.receive_at_leisure(turn.other(step), turn.version(step), x, look_ahead)
              : !exchange.receive(turn.other(step), turn.version(step), x);
      delivery.x.group(lane) = x;
      delivery.guess.group(lane) = guess;
      if (lane == 0) delivery.ended = ended;
      meet();
      if (ended) return;
      if (step == 0) before = x;
      chain.note_anchors(delivery.x.data(), turn.other(step) * B::kRows, B::kRows);
    }

    meet();
    const auto after = chain.solve(before, shared.totals.group(lane), shared.couplings);
    exchange.post(turn.band, turn.sweep, after);

    const double squared_step = chain.squared_step(before, after, scale);
    if (lane == 0) exchange.of(turn.band, turn.sweep).squared_step.post(squared_step, turn.sweep);
    double step = 0;
    if (turn.band + 1 == turn.bands && exchange.receive_step(turn.sweep, step) && lane == 0 &&
        (turn.sweep == allowed || math::calls_for_check(*state.course, step))) {
      exchange.run->step = step;
      store_relaxed(exchange.run->ended, turn.sweep);
    }
    __syncwarp();
  }
}

// Out of line, so that its addresses do not take registers from the tiles.
template <class L, Layout kLayout, class T>
__device__ __noinline__ void stage(const DenseProblem<T>& problem, int band, int worker,
                                   Couplings<L>& couplings) {
  Tile<L, kLayout> diagonal(problem, worker);
  diagonal.load(band, band, diagonal.kAllLines);
  couplings.stage(diagonal);
}

// A worker streams its share of every second tile. Returns how many lines it read.
template <class L, Layout kLayout, class T>
__device__ unsigned long long work(const DenseProblem<T>& problem, const Exchange<L>& exchange,
                                   Shared<L, kLayout>& shared, int warp) {
  using BandTile = Tile<L, kLayout>;
  using Lines = typename BandTile::Lines;
  constexpr Lines kAll = BandTile::kAllLines;
  const int worker = warp % kWorkers;
  const bool finishes = warp < kWorkers;  // this team has each turn's last tile
  const int first_step = (exchange.bands + (finishes ? 1 : 0)) % kTeams;
  const std::uint32_t allowed = exchange.run->allowed;
  unsigned long long lines_read = 0;

  for (Turn turn = Turn::first(exchange.bands); turn.sweep <= allowed; turn.next()) {
    meet();
    if (turn.new_band && !finishes) stage<L, kLayout>(problem, turn.band, worker, shared.couplings);
    BandTile tile(problem, worker);
    typename BandTile::Sums sums{};
    Lines loaded = kAll;
    int lines = 0;
    // The first pass of the loop only starts the first load.
    for (int step = first_step - kTeams; step < turn.bands; step += kTeams) {
      const auto& delivery = shared.deliveries[first_step];
      if (step >= 0) {
        meet();
        if (kLayout == Layout::column_major && loaded != kAll) {
          const Lines missed = tile.needed_for(delivery.x) & ~loaded;
          if (missed != 0) lines += tile.load(turn.band, turn.other(step), missed);
        }
        tile.multiply(delivery.x, sums);
        if (step + 1 == turn.bands) shared.totals.template store<true>(worker, sums);
        if (delivery.ended) return lines_read;
      }
      if (step + kTeams < turn.bands) {
        loaded = turn.guesses(step + kTeams) ? tile.needed_for(delivery.guess) : kAll;
        lines += tile.load(turn.band, turn.other(step + kTeams), loaded);
      } else if (!finishes) {
        shared.totals.store(worker, sums);
      }
      if (step + 1 >= 0) {
        meet();  // The other team's step, or after the last step the chain.
        if (step + 1 < turn.bands && shared.deliveries[1 - first_step].ended) return lines_read;
      }
    }
    if (!finishes) meet();
    lines_read += lines;
  }
  return lines_read;
}

template <class L, Layout kLayout, class T = typename L::Scalar>
__global__ void __launch_bounds__(kBandThreads, 1)
    run_sweeps(const __grid_constant__ DenseState<T> state,
               const __grid_constant__ Exchange<L> exchange) {
  __shared__ Shared<L, kLayout> shared;
  const int warp = warp_index();
  if (warp == kChainWarp) return lead(state, exchange, shared);
  const unsigned long long lines = work(state.problem, exchange, shared, warp);
  if (lane_index() == 0) atomicAdd(&exchange.run->lines_read, lines);
}

// One warp a band: posts the iterate as sweep 0 in both mailboxes, which also clears old tags.
template <class L, class T = typename L::Scalar>
__global__ void open_run(DenseState<T> state, Exchange<L> exchange, std::int64_t sweeps) {
  const int band = static_cast<int>(blockIdx.x);
  const int lane = lane_index();
  for (const std::uint32_t parity : {0U, 1U}) {
    auto& mail = exchange.of(band, parity);
    for (int k = 0; k < Band<L>::kGroup; ++k) {
      const int row = grid_thread() * Band<L>::kGroup + k;
      mail.impulses[k][lane].post(row < state.problem.rows ? state.x[row] : T(0), 0);
    }
    if (lane == 0) mail.squared_step.post(0, 0);
  }
  if (grid_thread() != 0) return;
  *exchange.run = {static_cast<std::uint32_t>(math::sweeps_allowed(*state.course, sweeps))};
}

// One warp a band: takes the last sweep's impulses out of the mailboxes.
template <class L, class T = typename L::Scalar>
__global__ void close_run(DenseState<T> state, Exchange<L> exchange) {
  const Run run = *exchange.run;
  Course& course = *state.course;
  if (run.ended == 0) return;
  if (run.ended == Run::kExpired) {
    if (grid_thread() == 0) math::expire(course);
    return;
  }
  const auto x = exchange.peek(static_cast<int>(blockIdx.x), run.ended).value;
  for (int k = 0; k < Band<L>::kGroup; ++k) {
    const int row = grid_thread() * Band<L>::kGroup + k;
    if (row < state.problem.rows) state.x[row] = x[k];
  }
  if (grid_thread() != 0) return;
  course.sweeps += run.ended;
  course.step = run.step;
  course.columns_read += run.lines_read / exchange.bands;
}

}  // namespace

template <class T>
void DensePipeline<T>::run(const Device& device, const State& state, Vector<std::byte>& scratch,
                           int blocks, std::int64_t sweeps) {
  State swept = state;
  swept.problem = state.problem.for_sweeps();
  with_law_and_layout(swept.problem, [&](auto law, auto layout) {
    using L = decltype(law);
    const int bands = Band<L>::count(state.problem.rows);
    scratch.reset(Exchange<L>::bytes(bands));
    const Exchange<L> exchange(scratch.data(), bands);
    const int used = std::min(blocks, bands);
    launch(device, {bands, kWarpSize}, open_run<L>, swept, exchange, std::min(sweeps, kMostSweeps));
    launch(device, {.blocks = used, .threads = kBandThreads, .cooperative = used > 1},
           run_sweeps<L, decltype(layout)::value>, swept, exchange);
    launch(device, {bands, kWarpSize}, close_run<L>, swept, exchange);
  });
}

template struct DensePipeline<float>;
template struct DensePipeline<double>;

}  // namespace stiction::kernels::cuda
