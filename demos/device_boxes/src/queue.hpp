#pragma once

// Where the engine's work runs. On a GPU every call only queues its work on a stream, so that a
// whole step can be captured in a graph. On the CPU the same calls run at once.

#include <cstdint>
#include <functional>
#include <memory>
#include <stiction/kernels/vector.hpp>

namespace device_boxes {

using stiction::Device;
using stiction::Vector;

/// Keys, and the bodies that they belong to.
struct KeyedBodies {
  KeyedBodies(const Device& device, std::size_t size) : keys(device, size), bodies(device, size) {}

  Vector<std::uint64_t> keys;
  Vector<int> bodies;
};

// These two are in cuda_queue.cu, which only a build with CUDA has.
class Queue;
std::unique_ptr<Queue> make_cuda_queue(int card);
template <class Stage>
void launch(const Device& device, int count, const Stage& stage);

class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// On a GPU, it has this queue's stream.
  [[nodiscard]] virtual Device device() const = 0;

  /// Calls stage(i) for each i below `count`, in any order. cuda_queue.cu lists the stages.
  template <class Stage>
  void for_each(std::size_t count, const Stage& stage) {
#if STICTION_HAS_CUDA
    if (device().backend() == stiction::Backend::cuda) {
      return launch(device(), static_cast<int>(count), stage);
    }
#endif
    for (int i = 0; i < static_cast<int>(count); ++i) stage(i);
  }

  /// Replaces each number by the sum up to and including it.
  virtual void inclusive_scan(Vector<std::int64_t>& numbers) = 0;

  /// Equal keys keep their order.
  virtual void sort(const KeyedBodies& unsorted, KeyedBodies& sorted) = 0;

  /// Runs what `work` queues, which must be the same each time until forget_graph(). On a GPU the
  /// first call lets it allocate, the second captures it, and later ones only launch the graph.
  virtual void run_as_graph(const std::function<void()>& work) = 0;
  virtual void forget_graph() = 0;
};

std::unique_ptr<Queue> make_queue(const Device& device);

}  // namespace device_boxes
