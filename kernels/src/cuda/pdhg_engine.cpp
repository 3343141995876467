#include <algorithm>
#include <cmath>

#include "backends.hpp"
#include "cuda/pdhg_kernels.hpp"
#include "cuda/runtime.hpp"
#include "pdhg/halos.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::kernels::cuda {
namespace {

// Up to here one block is done with an iteration before parcels would have crossed the chip twice.
constexpr int kMostLoneEntries = 1200;
// From here on the matrix outgrows the L1 caches, and parcels cost more than two barriers.
constexpr int kMostRelayEntries = 700'000;
constexpr int kEntriesPerRelayBlock = 256;

// Shallow slices give short chains of loads, and deep ones few shuffles. So they are as shallow as
// still leaves each warp about one.
constexpr int kLeastDepth = 4;
constexpr int kMostDepth = 8;
// A deeper line takes one warp longer than a hand-off between several.
constexpr int kPieceDepth = 16;

/// The device's copy of a PackedSide.
template <class T>
class ResidentSide {
 public:
  explicit ResidentSide(const Device& device) : device_(device) {}

  PdhgSide<T> upload(PackedSide<T>& packed) {
    using Vectors = math::PdhgVectors<T>;
    const std::span<const Slice> slices = packed.plan.slices();
    const int lines = packed.plan.lines();
    const Vectors host = packed.vectors();
    block_.reset(packed.block.size());
    kernels::enqueue_copy(device_, packed.block.data(), block_.data(),
                          Vectors::kGiven * packed.stride() * sizeof(T));
    const auto last_piece = std::find_if(slices.rbegin(), slices.rend(),
                                         [](const Slice& slice) { return slice.lines == 0; });
    return {
        .vectors = Vectors::in(block_.data(), packed.stride(), packed.overall_scale),
        .lines = lines,
        .nonnegative =
            std::all_of(host.lower, host.lower + lines, [](T bound) { return bound == 0; }) &&
            std::all_of(host.upper, host.upper + lines, [](T bound) { return std::isinf(bound); }),
        .slices = copied(slices, slices_),
        .slice_count = static_cast<int>(slices.size()),
        .indices = copied(packed.indices, indices_),
        .values = copied(packed.values, values_),
        .pieces = blank(pieces_, slices.rend() - last_piece)};
  }

  void upload(const Halos& halos, PdhgSide<T>& side) {
    side.parcels = blank(parcels_, side.lines);
    side.cuts = copied(halos.cuts, cuts_);
    side.halo_starts = copied(halos.starts, halo_starts_);
    side.halo = copied(halos.lines, halo_);
  }

  /// Queues a copy to a host vector that has served its turn.
  const T* download(PdhgPoint point, const PdhgSide<T>& side, PackedSide<T>& packed) const {
    T* copy = packed.vectors().anchor;
    kernels::enqueue_copy(device_, side.vectors.of(point), copy, side.lines * sizeof(T));
    return copy;
  }

 private:
  template <class Array, class Element>
  const Element* copied(const Array& from, Vector<Element>& to) const {
    to.reset(from.size());
    kernels::enqueue_copy(device_, from.data(), to.data(), from.size() * sizeof(Element));
    return to.data();
  }

  /// Of turn 0, which is before the first.
  Parcel<T>* blank(Vector<Parcel<T>>& parcels, std::size_t count) const {
    parcels.reset(count);
    if (count == 0) return nullptr;
    require(cudaMemsetAsync(parcels.data(), 0, count * sizeof(Parcel<T>), device_.stream()),
            "clear memory");
    return parcels.data();
  }

  Device device_;
  Vector<T> block_{device_};
  Vector<Slice> slices_{device_};
  Vector<int> indices_{device_};
  Vector<T> values_{device_};
  Vector<Parcel<T>> pieces_{device_};
  Vector<Parcel<T>> parcels_{device_};
  Vector<int> cuts_{device_};
  Vector<int> halo_starts_{device_};
  Vector<int> halo_{device_};
};

template <class T>
class CudaPdhgEngine final : public PdhgEngine {
  using Grid = PdhgGrid<T>;

 public:
  explicit CudaPdhgEngine(const Device& device)
      : device_(device), residency_(Grid::residency(device)) {}

  void start(const PdhgProblem& problem) override {
    const CurrentDevice current(device_);
    const auto entries = static_cast<int>(program_.survey(problem));
    const bool may_relay = entries <= kMostRelayEntries;
    const int blocks = may_relay ? relay_blocks(entries) : residency_.streaming_blocks;
    const int depth = entries / (blocks * Grid::kWarps * Grid::kLanes);
    program_.pack({Grid::kLanes, std::clamp(depth, kLeastDepth, kMostDepth), kPieceDepth});

    solve_ = {.partials = partials_.data(), .report = report_.data()};
    const int y_offset = may_relay ? plan_relay(blocks) : 0;
    if (!solve_.relay) solve_.blocks = residency_.streaming_blocks;
    solve_.x = x_.upload(program_.columns);
    solve_.y = y_.upload(program_.rows);
    if (solve_.relay) {
      x_.upload(x_halos_, solve_.x);
      y_.upload(y_halos_, solve_.y);
      solve_.y.halo_offset = y_offset;
    }
    last_ = {};
    report_.assign({&last_, 1});
  }

  void advance(PdhgCourse& course, std::int64_t iterations) override {
    last_.course = course;
    Grid::run(device_, solve_, last_, iterations);
    report_.copy_to({&last_, 1});
    if (last_.expired != 0) throw DeviceError("the blocks of a CUDA kernel stopped answering");
    course = last_.course;
  }

  void read(PdhgPoint point, std::span<double> x, std::span<double> y) override {
    const T* scaled_x = x_.download(point, solve_.x, program_.columns);
    const T* scaled_y = y_.download(point, solve_.y, program_.rows);
    device_.synchronize();
    program_.unpack(scaled_x, scaled_y, x, y);
  }

 private:
  [[nodiscard]] int relay_blocks(int entries) const {
    if (entries <= kMostLoneEntries) return 1;
    return std::clamp(entries / kEntriesPerRelayBlock, 1, residency_.relay_blocks);
  }

  /// Settles on a relay if the halos fit in shared memory. Returns where the rows' halo begins.
  int plan_relay(int blocks) {
    const int x_size = x_halos_.find(program_.columns, program_.rows.plan.lines(), blocks);
    const int y_size = y_halos_.find(program_.rows, program_.columns.plan.lines(), blocks);
    const std::size_t bytes = sizeof(T) * (x_size + y_size);
    if (bytes > residency_.halo_bytes) return 0;
    x_halos_.localise(program_.columns);
    y_halos_.localise(program_.rows);
    solve_.relay = true;
    solve_.blocks = blocks;
    solve_.shared_bytes = bytes;
    return x_size;
  }

  Device device_;
  PdhgResidency residency_;
  PackedProgram<T> program_;
  Halos x_halos_;
  Halos y_halos_;
  ResidentSide<T> x_{device_};
  ResidentSide<T> y_{device_};
  Vector<math::PdhgSums> partials_{device_, static_cast<std::size_t>(residency_.streaming_blocks)};
  Vector<PdhgReport> report_{device_, 1};
  PdhgSolve<T> solve_;
  PdhgReport last_;
};

}  // namespace

template <class T>
std::unique_ptr<PdhgEngine> make_pdhg_engine(const Device& device) {
  return std::make_unique<CudaPdhgEngine<T>>(device);
}

template std::unique_ptr<PdhgEngine> make_pdhg_engine<float>(const Device&);
template std::unique_ptr<PdhgEngine> make_pdhg_engine<double>(const Device&);

}  // namespace stiction::kernels::cuda
