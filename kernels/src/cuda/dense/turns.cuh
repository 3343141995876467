#pragma once

// What a block of the pipeline does.
//
// Bands take their turns in sweep order, and the blocks deal the turns among themselves. In a turn,
// a block multiplies its band's tiles in the order in which their impulses become final, starting
// with its own. So all blocks stream W at once, and when a band's predecessor posts its impulses,
// only one tile, already in registers, stands between them and the next chain.
//
// The warps of a block meet once to begin a turn, once for each tile's impulses, and once to pass
// the products to the chain.

#include <array>
#include <cstdint>

#include "cuda/dense/chain.cuh"
#include "cuda/dense/exchange.cuh"
#include "cuda/dense/inbox.cuh"
#include "cuda/dense/kernels.hpp"
#include "cuda/dense/tile.cuh"
#include "methods/stopping.hpp"

namespace stiction::kernels::cuda {

struct Turn {
  int band;
  int bands;
  std::uint32_t sweep;
  bool new_band;

  __device__ static Turn first(int bands) { return {static_cast<int>(blockIdx.x), bands, 1, true}; }

  __device__ void next() {
    const int moved = band + min(static_cast<int>(gridDim.x), bands);
    sweep += moved >= bands ? 1 : 0;
    band = moved >= bands ? moved - bands : moved;
    new_band = static_cast<int>(gridDim.x) < bands;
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
  };

  Couplings<L> couplings;
  typename Tile<L, kLayout>::Totals totals;
  std::array<Delivery, kTeams> deliveries;
  /// The impulses of each turn's last step, if the band before is a neighbour in the cluster.
  Inbox<typename Band<L>::Values> inbox;
  /// Whether the turn is on. Once the run has ended, a turn under way finishes without waiting.
  bool going;
};

template <class L>
__device__ typename Band<L>::Group latest_known(const Exchange<L>& exchange, int band,
                                                std::uint32_t sweep) {
  const auto wanted = exchange.peek(band, sweep);
  const auto older = exchange.peek(band, sweep - 1);
  return wanted.current ? wanted.value : older.value;
}

template <class L, Layout kLayout>
__device__ bool await_inbox(const Exchange<L>& exchange, Shared<L, kLayout>& shared,
                            const Turn& turn) {
  constexpr int kTriesPerLook = 128;
  return exchange.wait_eagerly(
      kTriesPerLook, [&] { return __all_sync(kAllLanes, shared.inbox.holds(turn.sweep - 1)); });
}

// The convergence test, by the last band of each sweep. Returns whether the run has ended.
template <class L>
__device__ bool decide(const Exchange<L>& exchange, const SolveState& state, std::uint32_t sweep) {
  double step = 0;
  if (!exchange.receive_step(sweep, step)) return true;
  const bool ends = sweep == exchange.run->allowed || math::calls_for_check(state, step);
  if (ends && lane_index() == 0) {
    exchange.run->step = step;
    store_relaxed(exchange.run->ended, sweep);
  }
  return __any_sync(kAllLanes, ends);
}

// The chain warp fetches impulses for the workers, and solves the band when they are done.
template <class L, Layout kLayout, class T>
__device__ void lead(const DenseData<T>& data, const Exchange<L>& exchange,
                     Shared<L, kLayout>& shared) {
  using B = Band<L>;
  const int lane = lane_index();
  const std::uint32_t allowed = __shfl_sync(kAllLanes, exchange.run->allowed, 0);
  const double scale = data.state->scale;
  const T zero = math::zero_diagonal<T>(*data.state);
  for (auto& delivery : shared.deliveries) {
    delivery.x.clear_padding(lane);
    delivery.guess.clear_padding(lane);
  }
  auto& inbox = shared.inbox;
  inbox.message.clear_padding(lane);
  const bool direct = inbox.receives();
  const bool sends = inbox.sends() && static_cast<int>(blockIdx.x) + 1 < exchange.bands;

  Chain<L> chain;
  bool ended = false;
  for (Turn turn = Turn::first(exchange.bands);; turn.next()) {
    const bool going = !ended && turn.sweep <= allowed;
    if (going && turn.new_band) chain.load(data.problem, turn.band, zero, shared.couplings);
    if (lane == 0) shared.going = going;
    block_barrier();  // Workers wait here during a chain: their loads would delay its shuffles.
    if (!going) return;
    if (direct && lane == 0) inbox.expect(B::kRows * sizeof(T));

    typename B::Group before{};
    const auto deliver = [&](int step, const typename B::Group& x) {
      auto& delivered = shared.deliveries[step % kTeams].x;
      delivered.group(lane) = x;
      block_barrier();
      if (step == 0) before = x;
      chain.note_anchors(delivered.data(), turn.other(step) * B::kRows, B::kRows);
    };
    int step = 0;
    for (typename B::Group x, guess{}; step + kTeams < turn.bands; ++step) {
      ended |= !exchange.receive_at_leisure(turn.other(step), turn.version(step), x, [&] {
        if constexpr (kLayout == Layout::column_major) {
          guess = latest_known(exchange, turn.other(step + kTeams), turn.version(step + kTeams));
        }
      });
      shared.deliveries[step % kTeams].guess.group(lane) = guess;
      deliver(step, x);
    }
    for (typename B::Group x; step < turn.bands - (direct ? 1 : 0); ++step) {
      ended |= !exchange.receive(turn.other(step), turn.version(step), x);
      deliver(step, x);
    }
    if (direct) {
      block_barrier();
      ended |= !await_inbox(exchange, shared, turn);
      chain.note_anchors(inbox.message.data(), turn.other(step) * B::kRows, B::kRows);
    }

    block_barrier();
    const auto after = chain.solve(before, shared.totals.group(lane), shared.couplings);
    if (ended) continue;
    if (sends) inbox.send(inbox.message.group(lane), after);
    exchange.post(turn.band, turn.sweep, after);

    const double squared_step = chain.squared_step(before, after, scale);
    if (lane == 0) exchange.of(turn.band, turn.sweep).squared_step.post(squared_step, turn.sweep);
    if (turn.band + 1 == turn.bands) ended = decide(exchange, *data.state, turn.sweep);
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
  const int team = warp / kWorkers;
  const bool finishes = team == 0;  // this team has each turn's last tile
  const int first_step = (exchange.bands - 1 + team) % kTeams;
  const auto& delivery = shared.deliveries[first_step];
  const bool direct = finishes && shared.inbox.receives();
  unsigned long long lines_read = 0;

  for (Turn turn = Turn::first(exchange.bands);; turn.next()) {
    block_barrier();
    if (!shared.going) return lines_read;
    if (turn.new_band && !finishes) stage<L, kLayout>(problem, turn.band, worker, shared.couplings);
    BandTile tile(problem, worker);
    typename BandTile::Sums sums{};
    Lines loaded = kAll;
    int lines = 0;

    // The first pass has no tile to use yet, and only loads.
    for (int next = first_step; next < turn.bands; next += kTeams) {
      if (next >= kTeams) {
        block_barrier();
        if (kLayout == Layout::column_major && loaded != kAll) {
          const Lines missed = tile.needed_for(delivery.x) & ~loaded;
          if (missed != 0) lines += tile.load(turn.band, turn.other(next - kTeams), missed);
        }
        tile.multiply(delivery.x, sums);
      }
      loaded = turn.guesses(next) ? tile.needed_for(delivery.guess) : kAll;
      lines += tile.load(turn.band, turn.other(next), loaded);
      if (next > 0) block_barrier();  // the other team's step
    }
    lines_read += lines;

    if (first_step < turn.bands) {
      block_barrier();
      if (finishes) shared.totals.take_over(worker, sums);
      if (direct) await_inbox(exchange, shared, turn);
      tile.multiply(direct ? shared.inbox.message : delivery.x, sums);
    }
    shared.totals.store(team, worker, sums);
    block_barrier();
    if (!finishes) block_barrier();
  }
}

}  // namespace stiction::kernels::cuda
