#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backends.hpp"
#include "cuda/pdhg/kernels.hpp"
#include "cuda/runtime.hpp"
#include "pdhg/packed_program.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"
#include "stiction/kernels/internal/transfer.hpp"

namespace stiction::kernels::cuda {
namespace {

// Up to here one block is done with an iteration before values would have crossed the chip twice.
constexpr int kMostLoneEntries = 1200;
// From here on the matrix outgrows the L1 caches, and hand-offs cost more than two barriers.
constexpr int kMostHaloEntries = 700'000;
constexpr int kEntriesPerHaloBlock = 256;

// Shallow slices give short chains of loads, and deep ones few shuffles. So they are as shallow as
// still leaves each warp about one.
constexpr int kLeastDepth = 4;
constexpr int kMostDepth = 8;
// A deeper line takes one warp longer than a hand-off between several.
constexpr int kPieceDepth = 16;

// The entries that travel to the device at a time. A trip costs as much as a few thousand.
constexpr int kEntriesPerShipment = 16384;

/// What the kernel needs of a side beside its PackedSide.
template <class T>
class ResidentSide {
 public:
  explicit ResidentSide(const Device& device) : device_(device) {}

  PdhgSide<T> upload(PackedSide& packed) {
    const std::span<const LineSlice> slices = packed.plan.slices();
    const auto last_piece = std::find_if(slices.rbegin(), slices.rend(),
                                         [](const LineSlice& slice) { return slice.lines == 0; });
    return {.vectors = packed.vectors<T>(),
            .lines = packed.plan.lines(),
            .nonnegative = packed.nonnegative,
            .slices = copied(slices, slices_),
            .slice_count = static_cast<int>(slices.size()),
            .indices = packed.indices.data(),
            .values = packed.values<T>(),
            .pieces = blank(pieces_, slices.rend() - last_piece)};
  }

  void upload(const Halos& halos, PdhgSide<T>& side) {
    side.cuts = copied(halos.cuts, cuts_);
    side.halo_starts = copied(halos.starts, halo_starts_);
    side.halo = copied(halos.lines, halo_);
    device_.synchronize();  // The other side's halos take their place on the host.
  }

  void add_slots(PdhgSide<T>& side) { side.slots = blank(slots_, side.lines); }

 private:
  template <class Array, class Element>
  const Element* copied(const Array& from, Vector<Element>& to) const {
    to.reset(from.size());
    kernels::enqueue_copy(device_, from.data(), to.data(), from.size() * sizeof(Element));
    return to.data();
  }

  /// Of turn 0, which is before the first.
  PdhgSlot<T>* blank(Vector<PdhgSlot<T>>& slots, std::size_t count) const {
    slots.reset(count);
    kernels::enqueue_fill(device_, slots.data(), 0, count * sizeof(PdhgSlot<T>));
    return slots.data();
  }

  Device device_;
  Vector<LineSlice> slices_{device_};
  Vector<PdhgSlot<T>> pieces_{device_};
  Vector<PdhgSlot<T>> slots_{device_};
  Vector<int> cuts_{device_};
  Vector<int> halo_starts_{device_};
  Vector<int> halo_{device_};
};

template <class T>
class CudaPdhgEngine final : public PdhgIn<T> {
  using Grid = PdhgGrid<T>;

 public:
  CudaPdhgEngine(const Device& device, std::shared_ptr<PackedProgram> memory)
      : device_(device), residency_(Grid::residency(device)), program_(std::move(memory)) {}

  bool start(const PdhgProblem& problem) override {
    const CurrentDevice current(device_);
    const std::optional<std::size_t> counted = program_->count_entries<T>(problem);
    if (!counted) return false;
    const auto entries = static_cast<int>(*counted);
    const bool may_use_halos = entries <= kMostHaloEntries;
    const int blocks = may_use_halos ? halo_blocks(entries) : residency_.streaming_blocks;
    const int depth = entries / (blocks * Grid::kWarps * Grid::kLanes);
    program_->make_room<T>({Grid::kLanes, std::clamp(depth, kLeastDepth, kMostDepth), kPieceDepth});
    if (!ship_entries(problem, entries, may_use_halos ? -1 : 0)) return false;
    program_->fill_vectors<T>(problem);

    solve_ = {.x = x_.upload(program_->columns),
              .y = y_.upload(program_->rows),
              .partials = partials_.data(),
              .report = report_.data(),
              .blocks = residency_.streaming_blocks};
    if (may_use_halos) plan_halos(blocks, problem.scratch);
    last_ = {};
    report_.assign({&last_, 1});
    return true;
  }

  void advance(PdhgState& state, std::int64_t iterations) override {
    last_.state = state;
    Grid::run(device_, solve_, last_, iterations);
    report_.copy_to({&last_, 1});
    if (last_.expired != 0) throw DeviceError("the blocks of a CUDA kernel stopped answering");
    state = last_.state;
  }

  void read(PdhgPoint point, std::span<double> x, std::span<double> y) override {
    program_->read<T>(point, x, y);
  }

 private:
  [[nodiscard]] int halo_blocks(int entries) const {
    if (entries <= kMostLoneEntries) return 1;
    return std::clamp(entries / kEntriesPerHaloBlock, 1, residency_.halo_blocks);
  }

  /// `padding` is the index of an empty slot, 0 or −1.
  PdhgSlots<T> cleared_slots(PackedSide& side, int padding) const {
    kernels::enqueue_fill(device_, side.indices.data(), padding & 0xFF,
                          side.indices.size() * sizeof(int));
    kernels::enqueue_fill(device_, side.value_bytes.data(), 0, side.value_bytes.size());
    return {side.indices.data(), side.values<T>()};
  }

  /// Returns false if the problem broke off.
  bool ship_entries(const PdhgProblem& problem, int entries, int padding) {
    const PdhgSlots<T> columns = cleared_slots(program_->columns, padding);
    const PdhgSlots<T> rows = cleared_slots(program_->rows, padding);
    const std::span<Placement<T>> shipment = room_to_ship(std::min(entries, kEntriesPerShipment));
    std::size_t loaded = 0;
    const auto ship = [&] {
      arrived_.assign(shipment.first(loaded));
      PdhgPacking<T>::scatter(device_, arrived_.data(), static_cast<int>(loaded), columns, rows);
      loaded = 0;
    };
    const bool whole = program_->place_entries<T>(problem, [&](const Placement<T>& entry) {
      if (loaded == shipment.size()) ship();
      shipment[loaded++] = entry;
    });
    if (loaded > 0) ship();
    return whole;
  }

  /// It is sized for double, so that a change of precision need not move it.
  std::span<Placement<T>> room_to_ship(std::size_t entries) {
    std::vector<std::byte>& bytes = program_->shipment;
    bytes.resize(entries * sizeof(Placement<double>) + Scratch::kAlignment);
    return Scratch(bytes.data(), bytes.size()).take<Placement<T>>(entries);
  }

  /// Settles on an exchange of halos if the halos fit in shared memory.
  void plan_halos(int blocks, Scratch scratch) {
    const auto upload_halos = [&](const PackedSide& packed, int others, ResidentSide<T>& resident,
                                  PdhgSide<T>& side) {
      const int size = program_->halos.find(packed.plan, packed.indices, others, blocks, scratch);
      resident.upload(program_->halos, side);
      return size;
    };
    const int x_size = upload_halos(program_->columns, solve_.y.lines, x_, solve_.x);
    const int y_size = upload_halos(program_->rows, solve_.x.lines, y_, solve_.y);
    const std::size_t bytes = sizeof(T) * (x_size + y_size);
    solve_.by_halos = bytes <= residency_.halo_bytes;
    PdhgPacking<T>::settle_indices(device_, solve_.x, program_->columns.indices.data(), blocks,
                                   solve_.by_halos);
    PdhgPacking<T>::settle_indices(device_, solve_.y, program_->rows.indices.data(), blocks,
                                   solve_.by_halos);
    if (!solve_.by_halos) return;
    x_.add_slots(solve_.x);
    y_.add_slots(solve_.y);
    solve_.y.halo_offset = x_size;
    solve_.blocks = blocks;
    solve_.shared_bytes = bytes;
  }

  Device device_;
  PdhgResidency residency_;
  std::shared_ptr<PackedProgram> program_;
  Vector<Placement<T>> arrived_{device_};
  ResidentSide<T> x_{device_};
  ResidentSide<T> y_{device_};
  Vector<GridPartials> partials_{device_, static_cast<std::size_t>(residency_.streaming_blocks)};
  Vector<PdhgReport> report_{device_, 1};
  PdhgSolve<T> solve_;
  PdhgReport last_;
};

}  // namespace

STICTION_PROVIDE(PdhgIn, automatic, CudaPdhgEngine)

}  // namespace stiction::kernels::cuda
