#include "backends.hpp"
#include "cuda/launch.cuh"
#include "math/assignment/contacts.hpp"
#include "stiction/kernels/internal/contact_matching.hpp"

namespace stiction::kernels::cuda {
namespace {

using hungarian::ContactMatching;

constexpr int kThreads = 128;

template <class T>
__global__ void __launch_bounds__(kThreads) enlist_kernel(ContactMatching<T> matching) {
  if (grid_thread() < matching.contacts()) matching.enlist(grid_thread());
}

template <class T>
__global__ void __launch_bounds__(kThreads) assign_kernel(ContactMatching<T> matching) {
  if (grid_thread() < matching.counts->pairs) matching.assign(grid_thread());
}

template <class T>
__global__ void __launch_bounds__(kThreads) carry_kernel(ContactMatching<T> matching) {
  if (grid_thread() < matching.frames.current_count) matching.carry(grid_thread());
}

template <class T>
class CudaFrameMatcher final : public FrameMatcher<T> {
 public:
  explicit CudaFrameMatcher(const Device& device) : device_(device), storage_(device) {}

  void match(const TwoFrames<T>& frames) override {
    const CurrentDevice current(device_);
    const ContactMatching<T> matching = storage_.reserve(frames);
    fill(matching.table, matching.slots, hungarian::kNone);
    fill(matching.counts, 1, 0);
    const Grid both_frames{ceil_div(matching.contacts(), kThreads), kThreads};
    launch(device_, both_frames, enlist_kernel<T>, matching);
    launch(device_, both_frames, assign_kernel<T>, matching);
    launch(device_, {ceil_div(frames.current_count, kThreads), kThreads}, carry_kernel<T>,
           matching);
  }

 private:
  template <class Element>
  void fill(Element* elements, int count, int byte) const {
    cuda::enqueue_fill(device_, elements, byte, count * sizeof(Element));
  }

  Device device_;
  hungarian::ContactMatchingStorage<T> storage_;
};

}  // namespace

STICTION_PROVIDE(FrameMatcher, automatic, CudaFrameMatcher)

}  // namespace stiction::kernels::cuda
