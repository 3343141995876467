#include "queue.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace device_boxes {
namespace {

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(const Device& device) : device_(device) {}

  [[nodiscard]] Device device() const override { return device_; }

  void inclusive_scan(Vector<std::int64_t>& numbers) override {
    std::partial_sum(numbers.data(), numbers.data() + numbers.size(), numbers.data());
  }

  void sort(const KeyedBodies& unsorted, KeyedBodies& sorted) override {
    places_.resize(unsorted.keys.size());
    for (std::size_t i = 0; i < places_.size(); ++i) places_[i] = {unsorted.keys.data()[i], i};
    std::sort(places_.begin(), places_.end());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      sorted.keys.data()[i] = places_[i].first;
      sorted.bodies.data()[i] = unsorted.bodies.data()[places_[i].second];
    }
  }

  void run_as_graph(const std::function<void()>& work) override { work(); }
  void forget_graph() override {}

 private:
  Device device_;
  std::vector<std::pair<std::uint64_t, std::size_t>> places_;
};

}  // namespace

std::unique_ptr<Queue> make_queue(const Device& device) {
#if STICTION_HAS_CUDA
  if (device.backend() == stiction::Backend::cuda) return make_cuda_queue(device.index());
#endif
  return std::make_unique<CpuQueue>(device);
}

}  // namespace device_boxes
