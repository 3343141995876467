#pragma once

// Sweeps without barriers between colours. Each impulse lies in a slot whose version is the number
// of sweeps that it has had, and a row waits only for its columns of earlier colours. So the bits
// are those of a sweep with barriers, while one colour's loads overlap another's arithmetic.
//
// Odd and even sweeps have slots of their own, since a column need not wait for the rows that read
// its old impulse. Warps take their rows in the order of the colours, and all are resident, so the
// earliest row that is not done can always run.

#include <array>
#include <cstdint>

#include "cuda/sparse/products.cuh"
#include "exec/spin_timeout.cuh"

namespace stiction::kernels::cuda {

/// It shares out and sums each row as RowProducts does.
template <int kThreads, class T>
class RowDataflow {
 public:
  __device__ RowDataflow(const GridTeam<kThreads>& team, const SparseSolve<T>& solve)
      : team_(team), solve_(solve), fewest_lanes_(fewest_lanes_per_row(solve.problem)) {}

  /// Posts the impulses as version 0 in both slots, which also clears old versions.
  __device__ void open() const {
    team_.for_each(solve_.problem.contacts, [&](int contact) {
      const T* x = solve_.x + 3 * contact;
      for (const std::uint32_t parity : {0U, 1U}) {
        solve_.slot(contact, parity).post({x[0], x[1], x[2]}, 0);
      }
    });
  }

  /// A barrier must come between two sweeps.
  __device__ void sweep() {
    ++version_;
    const RowCounts* ends = solve_.colouring.ends;
    RowCounts begin{};
    int place = team_.rank() / kWarpSize;
    for (int colour = 0; begin.total() < solve_.problem.contacts; ++colour) {
      const RowCounts end = ends[colour];
      update_short_rows(begin.short_rows, end.short_rows, colour, place);
      // From the last thread block down, since short rows fill the first ones first.
      for (int at = begin.long_rows + static_cast<int>(gridDim.x - 1 - blockIdx.x);
           at < end.long_rows; at += gridDim.x) {
        update_long_row(solve_.colouring.order[solve_.problem.contacts - 1 - at], colour);
      }
      begin = end;
    }
  }

  /// Whether any thread has given up a wait.
  [[nodiscard]] __device__ bool has_expired() const {
    return team_.combine(static_cast<int>(expired_)) > 0;
  }

 private:
  using Rows = std::array<T, 3>;

  /// `place` is this warp's next share, counted from the colour's first. The dealing goes round the
  /// grid's warps without starting over, so that those of the next colour are already loading.
  __device__ void update_short_rows(int first, int last, int colour, int& place) {
    const int warps = team_.size() / kWarpSize;
    const int lanes = lanes_per_row(last - first, warps, fewest_lanes_);
    const int shift = __ffs(lanes) - 1;
    const int lane = lane_index() & (lanes - 1);
    const int rows_per_warp = kWarpSize >> shift;
    const auto shares =
        static_cast<int>(((std::int64_t{last - first} << shift) + kWarpSize - 1) / kWarpSize);
    for (; place < shares; place += warps) {
      const int at = first + place * rows_per_warp + (lane_index() >> shift);
      const RowVisit row = at < last ? solve_.colouring.order[at] : RowVisit{};
      const Rows share = multiply(row.blocks.share(lane, lanes), colour);
      // Loaded before the wait, these would spill from the registers that the blocks need.
      const math::Coulomb<T> law = solve_.laws[row.contact];
      const Rows x = impulse_of(row.contact);
      const Rows product = combine_lanes(share, lanes, AddArrays{});
      if (at < last && lane == 0) update(row.contact, law, product, x);
    }
    place -= shares;
  }

  __device__ void update_long_row(const RowVisit& row, int colour) {
    const Rows product = BlockTeam<kThreads>::combine_for_leader(
        multiply(row.blocks.share(threadIdx.x, kThreads), colour), AddArrays{});
    if (threadIdx.x == 0) {
      update(row.contact, solve_.laws[row.contact], product, impulse_of(row.contact));
    }
    __syncthreads();
  }

  /// From the last sweep.
  __device__ Rows impulse_of(int contact) const {
    return solve_.slot(contact, version_ - 1).read(0).value;
  }

  __device__ void update(int contact, const math::Coulomb<T>& law, const Rows& product,
                         Rows x) const {
    const double squared_step = math::update_unit(law, product, x.data(), 0, solve_.state->scale);
    solve_.slot(contact, version_).post(x, version_);
    for (int k = 0; k < 3; ++k) solve_.x[3 * contact + k] = x[k];
    solve_.squared_steps[contact] = squared_step;
  }

  /// Σ W_ij x_j over some blocks of a row of this colour. They are in registers during the wait.
  __device__ Rows multiply(const math::Blocks& blocks, int colour) {
    std::array<T, kBlockEntries> sums{};
    for (int first = blocks.first; first < blocks.last; first += kBlocksPerLane * blocks.stride) {
      std::array<std::array<T, kBlockEntries>, kBlocksPerLane> entries{};
      std::array<int, kBlocksPerLane> columns{};
      std::array<bool, kBlocksPerLane> waits{};
#pragma unroll
      for (int k = 0; k < kBlocksPerLane; ++k) {
        const int index = first + k * blocks.stride;
        waits[k] = index < blocks.last;
        if (!waits[k]) continue;
        columns[k] = __ldg(solve_.problem.columns + index);
#pragma unroll
        for (int e = 0; e < kBlockEntries; ++e)
          entries[k][e] = __ldg(solve_.problem.block(index) + e);
      }
      const auto x = await(columns, waits, colour);
#pragma unroll
      for (int k = 0; k < kBlocksPerLane; ++k) {
#pragma unroll
        for (int e = 0; e < kBlockEntries; ++e) sums[e] += entries[k][e] * x[k][e % 3];
      }
    }
    return {sums[0] + sums[1] + sums[2], sums[3] + sums[4] + sums[5], sums[6] + sums[7] + sums[8]};
  }

  /// The impulses that a row of this colour meets in the `columns` that it `waits` for, and
  /// otherwise zeros.
  __device__ std::array<Rows, kBlocksPerLane> await(const std::array<int, kBlocksPerLane>& columns,
                                                    std::array<bool, kBlocksPerLane> waits,
                                                    int colour) {
    std::array<std::uint32_t, kBlocksPerLane> versions;
#pragma unroll
    for (int k = 0; k < kBlocksPerLane; ++k) {
      versions[k] = version_ - (__ldg(solve_.colouring.colours + columns[k]) < colour ? 0 : 1);
    }
    std::array<Rows, kBlocksPerLane> x{};
    for (SpinTimeout timeout; !expired_; expired_ = timeout.exhausted()) {
      std::array<Versioned<Rows>, kBlocksPerLane> seen{};
#pragma unroll
      for (int k = 0; k < kBlocksPerLane; ++k) {
        if (waits[k]) seen[k] = solve_.slot(columns[k], versions[k]).read(versions[k]);
      }
      bool any = false;
#pragma unroll
      for (int k = 0; k < kBlocksPerLane; ++k) {
        if (!waits[k]) continue;
        x[k] = seen[k].value;
        waits[k] = !seen[k].current;
        any |= waits[k];
      }
      if (!any) break;
    }
    return x;
  }

  const GridTeam<kThreads>& team_;
  const SparseSolve<T>& solve_;
  int fewest_lanes_;
  std::uint32_t version_ = 0;
  bool expired_ = false;
};

}  // namespace stiction::kernels::cuda
