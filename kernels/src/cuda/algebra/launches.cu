#include <algorithm>

#include "cuda/algebra/dataflow.cuh"
#include "cuda/algebra/launches.hpp"
#include "cuda/algebra/products.cuh"
#include "cuda/algebra/systems.cuh"
#include "cuda/launch.cuh"

namespace stiction::kernels::cuda {

template <class T>
int AlgebraLaunches<T>::resident_blocks(const Device& device) {
  return cuda::resident_blocks(device, run_dataflow<T>, kTileThreads);
}

template <class T>
void AlgebraLaunches<T>::run(const Device& device, const Dataflow<T>& flow, int resident_blocks) {
  int tasks = flow.checks_pivots ? 1 : 0;
  for (int index = flow.first; index < 2 * tiles_for(flow.rows); ++index) {
    const Stage stage(flow, index);
    tasks += stage.tiles + stage.substitutions;
  }
  launch(device, {std::min(tasks, resident_blocks), kTileThreads, true}, run_dataflow<T>, flow);
}

template <class T>
void AlgebraLaunches<T>::divide(const Device& device, const Strided<T>& x,
                                const Strided<const T>& l, bool backward) {
  launch(device, {tiles_for(x.rows), kTileThreads}, divide_rows<T>, backward ? reversed(x) : x,
         backward ? reversed(l.transposed()) : l);
}

template <class T>
void AlgebraLaunches<T>::outer_product(const Device& device, const Strided<const T>& a,
                                       const T* weights, T* sums, int pieces) {
  const int side = tiles_for(a.rows);
  launch(device, {side * side * pieces, kTileThreads}, multiply_pieces<T>, a, weights, sums,
         pieces);
  if (pieces == 1) return;
  launch(device, {ceil_div(a.rows * a.rows, kTileWarps), kTileThreads}, add_pieces<T>, sums, a.rows,
         pieces);
}

template <class T>
void AlgebraLaunches<T>::copy(const Device& device, const Strided<const T>& from,
                              const Strided<T>& to, Part part, const T* weights) {
  launch(device, {tiles_for(to.rows) * tiles_for(to.columns), kTileThreads}, copy_tiles<T>, from,
         to, part, weights);
}

template <class T>
std::int64_t AlgebraLaunches<T>::batch_scratch(const SystemBatchForm<T>& batch,
                                               int multiprocessors) {
  const BatchPlan plan(batch, multiprocessors);
  return plan.shared_bytes > 0 ? 0 : std::int64_t{plan.elements} * plan.blocks;
}

template <class T>
void AlgebraLaunches<T>::solve_batch(const Device& device, const SystemBatchForm<T>& batch,
                                     const int* earlier, T* scratch, int multiprocessors) {
  const BatchPlan plan(batch, multiprocessors);
  launch(device, {plan.blocks, kWarpSize, false, plan.shared_bytes},
         plan.shared_bytes > 0 ? solve_systems<T, true> : solve_systems<T, false>, batch, plan,
         earlier, scratch);
}

template struct AlgebraLaunches<float>;
template struct AlgebraLaunches<double>;

}  // namespace stiction::kernels::cuda
