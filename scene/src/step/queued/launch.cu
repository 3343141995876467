#include "cuda/launch.cuh"
#include "exec/gpu_teams.cuh"
#include "step/queued/stages.hpp"

namespace stiction::step::queued {
namespace {

namespace cuda = kernels::cuda;

constexpr int kThreads = 512;

template <class Work>
__global__ void __launch_bounds__(kThreads)
    run_stage(const __grid_constant__ Work work, cuda::GridPartials* partials) {
  work(cuda::GridTeam<kThreads>(partials));
}

}  // namespace

int blocks_for(const Device& device, std::size_t elements) {
  return static_cast<int>(std::min<std::size_t>(
      1 + elements / kThreads, cuda::attribute(device, cudaDevAttrMultiProcessorCount)));
}

template <class Work>
void launch_stage(const Device& device, int blocks, cuda::GridPartials* partials,
                  const Work& work) {
  const cuda::CurrentDevice current(device);
  cuda::launch(device, cuda::together(blocks, kThreads), run_stage<Work>, work, partials);
}

template void launch_stage(const Device&, int, cuda::GridPartials*, const StepStage<float>&);
template void launch_stage(const Device&, int, cuda::GridPartials*, const StepStage<double>&);
template void launch_stage(const Device&, int, cuda::GridPartials*, const StaticsStage&);

}  // namespace stiction::step::queued
