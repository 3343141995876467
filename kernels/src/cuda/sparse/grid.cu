// A block-sparse problem on the whole card. The pattern is read on the device, and the grid is
// sized for the arrays' capacity, so a captured graph serves any frame. Rank 0 alone writes the
// SolveState.

#include "cuda/launch.cuh"
#include "cuda/sparse/dataflow_sweep.cuh"
#include "graph/row_colouring.cuh"
#include "methods/check.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cuda {
namespace {

template <class T>
constexpr int kThreads = SparseGrid<T>::kThreads;

// Float64 certificates need twice the registers of a sweep in float.
constexpr int kCheckThreads = 512;

template <class T>
__global__ void __launch_bounds__(kCheckThreads)
    begin_solve(const __grid_constant__ SparseSolve<T> solve, StopCriteria criteria) {
  const GridTeam<kCheckThreads> team(solve.partials);
  const math::SparseOperator<T> op{solve.problem};
  if (!math::begin_solve(team, op.world(0), solve.islands, *solve.state, criteria)) return;
  team.distribute(3 * op.contacts(), [&](int row) { solve.x[row] = op.impulse(row); });
  team.distribute(op.contacts(),
                  [&](int contact) { solve.laws[contact] = op.sweep_law(contact, *solve.state); });
}

// It waits for memory, so it takes the most threads that a block can have.
constexpr int kColouringThreads = 1024;

template <class T>
__global__ void __launch_bounds__(kColouringThreads) colour_rows(SparseSolve<T> solve) {
  if (!solve.state->running) return;
  const GridTeam<kColouringThreads> team(solve.partials);
  const bool in_time =
      RowColourer<kColouringThreads, T>(team, solve.problem, solve.colouring).run();
  if (!in_time && team.leads()) math::expire(*solve.state);
}

template <class T>
__global__ void __launch_bounds__(kCheckThreads) certify(SparseSolve<T> solve, Sweeper::When when) {
  SolveState& state = *solve.state;
  if (!math::should_check(state, when)) return;
  const GridTeam<kCheckThreads> team(solve.partials);
  const math::SparseOperator<T> op{solve.problem};
  math::multiply_open(team, op, solve.islands, solve.x, solve.products);
  const auto law_of = [&](int contact) { return op.law(contact, state); };
  const auto close = [&](int contact) { solve.laws[contact] = {}; };
  const math::IslandSummary summary =
      math::check(team, op, solve.islands, state, solve.x, solve.products, law_of, close);
  if (summary.closed == 0 || summary.open == 0) return;
  // The rows of closed islands become empty, so that sweeps do not read them.
  team.distribute(op.contacts(), [&](int at) {
    RowVisit& row = solve.colouring.order[at];
    if (!solve.islands.of_node(row.contact).open) row.blocks.last = row.blocks.first;
  });
}

/// Updates the contacts of the colours from `first` up to `last`, with a barrier between colours.
template <class T>
__device__ void sweep_colours(const GridTeam<kThreads<T>>& team, const SparseSolve<T>& solve,
                              int first, int last) {
  if (first >= last) return;
  const double scale = solve.state->scale;
  const auto update = [&](int contact) {
    return [&, contact, law = solve.laws[contact]](const std::array<T, 3>& product) {
      solve.squared_steps[contact] = math::update_unit(law, product, solve.x, 3 * contact, scale);
    };
  };
  const RowProducts<kThreads<T>, T> products(team, solve);
  const RowCounts* ends = solve.colouring.ends;
  RowCounts begin = first > 0 ? ends[first - 1] : RowCounts{};
  RowCounts end = ends[first];
  for (int colour = first; colour < last; ++colour) {
    const RowCounts next_end = ends[min(colour + 1, last - 1)];
    const auto wait = [&] {
      if (colour > first) team.sync();
    };
    products.visit(begin, end, wait, update);
    begin = end;
    end = next_end;
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>) sweep_colour(SparseSolve<T> solve, int colour) {
  if (math::sweeps_allowed(*solve.state, 1) <= 0) return;
  const GridTeam<kThreads<T>> team(solve.partials);
  sweep_colours(team, solve, colour, min(colour + 1, solve.colouring.totals->colours));
}

/// Ends a sweep with a barrier, and returns its squared step.
template <class T>
__device__ double close_sweep(const GridTeam<kThreads<T>>& team, const SparseSolve<T>& solve,
                              const math::Iteration& iteration) {
  team.sync();
  const auto add = [&](double& sum, int contact) { sum += solve.squared_steps[contact]; };
  return iteration.measured ? team.template reduce<double>(solve.problem.contacts, add)
                            : math::kUnmeasured;
}

// Barriers cost little once a mean colour fills the grid. The slots of a dataflow sweep then cost
// more, since they are nearly three times the size of the impulses, and leave the cache.
template <class T>
__device__ bool suits_dataflow(const GridTeam<kThreads<T>>& team, const SparseSolve<T>& solve) {
  const std::int64_t lanes =
      std::int64_t{fewest_lanes_per_row(solve.problem)} * solve.problem.contacts;
  return solve.state->criteria.variant == Variant::full_kernel &&
         lanes <= std::int64_t{team.size()} * solve.colouring.totals->colours;
}

/// Only the device knows the colours, so both this and run_sweeps are launched, and one returns.
template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    run_dataflow(const __grid_constant__ SparseSolve<T> solve, std::int64_t asked) {
  const GridTeam<kThreads<T>> team(solve.partials);
  if (math::sweeps_allowed(*solve.state, asked) <= 0 || !suits_dataflow(team, solve)) return;
  RowDataflow<kThreads<T>, T> dataflow(team, solve);
  dataflow.open();
  math::advance(team, *solve.state, asked, [&](const math::Iteration& iteration) {
    dataflow.sweep();
    return close_sweep(team, solve, iteration);
  });
  if (dataflow.has_expired() && team.leads()) math::expire(*solve.state);
}

/// Earlier launches have done the colours before `first_colour`.
template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    run_sweeps(SparseSolve<T> solve, std::int64_t asked, int first_colour) {
  const GridTeam<kThreads<T>> team(solve.partials);
  if (math::sweeps_allowed(*solve.state, asked) <= 0 || suits_dataflow(team, solve)) return;
  math::advance(team, *solve.state, asked, [&](const math::Iteration& iteration) {
    sweep_colours(team, solve, first_colour, solve.colouring.totals->colours);
    return close_sweep(team, solve, iteration);
  });
}

}  // namespace

template <class T>
void SparseGrid<T>::start(const Device& device, const SparseSolve<T>& solve,
                          const StopCriteria& criteria) {
  launch(device, together(solve.thread_blocks, kCheckThreads), begin_solve<T>, solve, criteria);
  launch(device, together(solve.thread_blocks, kColouringThreads), colour_rows<T>, solve);
}

template <class T>
void SparseGrid<T>::check(const Device& device, const SparseSolve<T>& solve, Sweeper::When when) {
  launch(device, together(solve.thread_blocks, kCheckThreads), certify<T>, solve, when);
}

template <class T>
void SparseGrid<T>::run(const Device& device, const SparseSolve<T>& solve, std::int64_t sweeps) {
  launch(device, together(solve.thread_blocks, kThreads), run_dataflow<T>, solve, sweeps);
  launch(device, together(solve.thread_blocks, kThreads), run_sweeps<T>, solve, sweeps, 0);
}

template <class T>
void SparseGrid<T>::sweep_per_colour(const Device& device, const SparseSolve<T>& solve,
                                     int colours) {
  for (int colour = 0; colour < colours; ++colour) {
    launch(device, {solve.thread_blocks, kThreads}, sweep_colour<T>, solve, colour);
  }
  launch(device, together(solve.thread_blocks, kThreads), run_sweeps<T>, solve, 1, colours);
}

template struct SparseGrid<float>;
template struct SparseGrid<double>;

}  // namespace stiction::kernels::cuda
