// A block-sparse problem on the whole card. The pattern is read on the device, and the grid is
// sized for the arrays' capacity, so a captured graph serves any frame. Rank 0 alone writes the
// Course.

#include "cuda/launch.cuh"
#include "cuda/sparse/colouring.cuh"
#include "cuda/sparse/products.cuh"
#include "math/stopping.hpp"

namespace stiction::kernels::cuda {
namespace {

template <class T>
constexpr int kThreads = SparseGrid<T>::kThreads;

// Float64 certificates need twice the registers of a sweep in float.
constexpr int kCheckThreads = 512;

template <class Team, class T>
__device__ Fault first_fault(Team& team, const SparseProblem<T>& problem, const T* warm_start) {
  math::Certificate found;
  deal(team, problem.contacts + 1,
       [&](int index) { found.note(math::start_fault(problem, index)); });
  if (const Fault fault = team.reduce(found).fault; fault.kind != Fault::Kind::none) return fault;

  deal(team, problem.contacts,
       [&](int contact) { found.note(math::contact_fault(problem, warm_start, contact)); });
  deal_to_warps(team, 0, problem.contacts, [&](int contact) {
    const math::Blocks row = math::row_of(problem, contact);
    for (int at = row.first + lane_index(); at < row.last; at += kWarpSize) {
      found.note(math::block_fault(problem, row, at));
    }
  });
  return team.reduce(found).fault;
}

template <class T>
__global__ void __launch_bounds__(kCheckThreads)
    begin_solve(SparseSolve<T> solve, const T* warm_start, Goal goal) {
  GridTeam<kCheckThreads> team(solve.partials);
  const Fault fault = first_fault(team, solve.problem, warm_start);
  const bool valid = fault.kind == Fault::Kind::none;
  if (team.rank() == 0) {
    *solve.course = Course{.goal = goal};
    if (!valid) math::judge(*solve.course, {.fault = fault});
  }
  if (!valid) return;
  deal(team, 3 * solve.problem.contacts, [&](int row) { solve.x[row] = warm_start[row]; });
}

// It waits for memory, so it takes the most threads that a block can have.
constexpr int kColouringThreads = 1024;

template <class T>
__global__ void __launch_bounds__(kColouringThreads) colour_rows(SparseSolve<T> solve) {
  if (!solve.course->running) return;
  GridTeam<kColouringThreads> team(solve.partials);
  RowColourer<kColouringThreads, T>(team, solve.problem, solve.colouring).run();
}

template <class T>
__global__ void __launch_bounds__(kCheckThreads) certify(SparseSolve<T> solve, Sweeper::When when) {
  Course& course = *solve.course;
  if (!math::should_check(course, when)) return;
  const bool first = course.checks == 0;
  GridTeam<kCheckThreads> team(solve.partials);
  const auto keep_product = [&](int contact) {
    return [&, contact](const std::array<double, 3>& sums) { solve.products[contact] = sums; };
  };
  RowProducts<double, kCheckThreads, T>(team, solve)
      .visit(
          {}, solve.colouring.totals->rows, [] {}, keep_product);
  team.sync();

  math::Certificate certificate;
  deal(team, solve.problem.contacts, [&](int contact) {
    math::OwnBlock<T>(solve.problem, contact)
        .certify(certificate, course, solve.x + 3 * contact, solve.products[contact]);
  });
  certificate = team.reduce(certificate);
  const bool keep = team.rank() == 0 && math::judge(course, certificate);
  if (team.reduce(static_cast<int>(keep)) == 0) return;
  deal(team, first ? solve.problem.contacts : 0, [&](int contact) {
    solve.laws[contact] =
        math::OwnBlock<T>(solve.problem, contact).law(math::zero_diagonal<T>(course));
  });
  deal(team, 3 * solve.problem.contacts, [&](int row) { solve.best[row] = solve.x[row]; });
}

/// Updates the contacts of the colours from `first` up to `last`, with a barrier between colours.
template <class T>
__device__ void sweep_colours(const GridTeam<kThreads<T>>& team, const SparseSolve<T>& solve,
                              int first, int last) {
  if (first >= last) return;
  const double scale = solve.course->scale;
  const auto update = [&](int contact) {
    return [&, contact, law = solve.laws[contact]](const std::array<T, 3>& product) {
      solve.squared_steps[contact] = math::update_unit(law, product, solve.x, 3 * contact, scale);
    };
  };
  const RowProducts<T, kThreads<T>, T> products(team, solve);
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
  if (math::sweeps_allowed(*solve.course, 1) <= 0) return;
  const GridTeam<kThreads<T>> team(solve.partials);
  sweep_colours(team, solve, colour, min(colour + 1, solve.colouring.totals->colours));
}

/// Earlier launches have done the colours before `first_colour`.
template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    run_sweeps(SparseSolve<T> solve, std::int64_t asked, int first_colour) {
  Course& course = *solve.course;
  const std::int64_t allowed = math::sweeps_allowed(course, asked);
  if (allowed <= 0) return;
  GridTeam<kThreads<T>> team(solve.partials);
  for (std::int64_t sweeps = 1;; ++sweeps) {
    sweep_colours(team, solve, first_colour, solve.colouring.totals->colours);
    team.sync();
    // A fixed number of sweeps needs no step until the last.
    if (course.goal.tolerance == 0 && sweeps < allowed) continue;
    double sum = 0;
    deal(team, solve.problem.contacts, [&](int contact) { sum += solve.squared_steps[contact]; });
    const double step = std::sqrt(team.reduce(sum));
    if (sweeps < allowed && !math::calls_for_check(course, step)) continue;
    if (team.rank() != 0) return;
    course.sweeps += sweeps;
    course.step = step;
    return;
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads<T>)
    deliver(SparseSolve<T> solve, T* impulses, Result* result) {
  const GridTeam<kThreads<T>> team(solve.partials);
  if (result != nullptr && team.rank() == 0) *result = result_of(*solve.course, Backend::cuda);
  if (solve.course->fault.kind != Fault::Kind::none) return;
  deal(team, 3 * solve.problem.contacts, [&](int row) { impulses[row] = solve.best[row]; });
}

template <class T>
Grid together(const SparseSolve<T>& solve, int threads) {
  return {
      .blocks = solve.thread_blocks, .threads = threads, .cooperative = solve.thread_blocks > 1};
}

}  // namespace

template <class T>
void SparseGrid<T>::start(const Device& device, const SparseSolve<T>& solve, const T* warm_start,
                          const Goal& goal) {
  launch(device, together(solve, kCheckThreads), begin_solve<T>, solve, warm_start, goal);
  launch(device, together(solve, kColouringThreads), colour_rows<T>, solve);
}

template <class T>
void SparseGrid<T>::check(const Device& device, const SparseSolve<T>& solve, Sweeper::When when) {
  launch(device, together(solve, kCheckThreads), certify<T>, solve, when);
}

template <class T>
void SparseGrid<T>::run(const Device& device, const SparseSolve<T>& solve, std::int64_t sweeps) {
  launch(device, together(solve, kThreads), run_sweeps<T>, solve, sweeps, 0);
}

template <class T>
void SparseGrid<T>::sweep_per_colour(const Device& device, const SparseSolve<T>& solve,
                                     int colours) {
  for (int colour = 0; colour < colours; ++colour) {
    launch(device, {solve.thread_blocks, kThreads}, sweep_colour<T>, solve, colour);
  }
  launch(device, together(solve, kThreads), run_sweeps<T>, solve, 1, colours);
}

template <class T>
void SparseGrid<T>::finish(const Device& device, const SparseSolve<T>& solve, T* impulses,
                           Result* result) {
  launch(device, {solve.thread_blocks, kThreads}, deliver<T>, solve, impulses, result);
}

template struct SparseGrid<float>;
template struct SparseGrid<double>;

}  // namespace stiction::kernels::cuda
