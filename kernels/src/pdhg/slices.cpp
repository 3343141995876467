#include "pdhg/slices.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "stiction/kernels/internal/pages.hpp"

namespace stiction::kernels {
namespace {

// Updating a slice's lines is about as much work as this many tiers.
constexpr int kUpdateTiers = 2;

int parts_of(int count, int size) { return count / size + (count % size > 0 ? 1 : 0); }

}  // namespace

void SlicePlan::reset(std::span<const double> scale) {
  cpu::reserve_huge_pages(scale.size(), places_, order_);
  places_.resize(scale.size());
  std::ranges::transform(scale, places_.begin(),
                         [](double factor) { return Place{.rank = factor == 0 ? -1 : 0}; });
}

// Stable, so that neighbours of equal length still read neighbouring elements.
void SlicePlan::sort_by_length() {
  std::uint32_t longest = 0;
  for (const Place& place : places_) longest = std::max(longest, place.cursor);
  buckets_.assign(longest + 2, 0);
  for (const Place& place : places_) {
    if (place.rank >= 0) ++buckets_[longest - place.cursor + 1];
  }
  std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  order_.resize(buckets_.back());
  for (int line = 0; line < std::ssize(places_); ++line) {
    Place& place = places_[line];
    if (place.rank < 0) continue;
    place.rank = buckets_[longest - place.cursor]++;
    order_[place.rank] = line;
  }
}

void SlicePlan::arrange(const SliceShape& shape) {
  sort_by_length();
  width_ = shape.width;
  tiers_ = 0;
  slices_.clear();
  for (int first = 0; first < lines();) {
    const auto longest = static_cast<int>(places_[order_[first]].cursor);
    const auto lanes = std::min(std::bit_ceil<unsigned>(parts_of(longest, shape.depth)), width_);
    const Slice slice{
        .first_tier = tiers_,
        .depth = parts_of(longest, static_cast<int>(lanes)),
        .first_line = first,
        .lines = static_cast<std::uint8_t>(std::min<unsigned>(width_ / lanes, lines() - first)),
        .lane_bits = static_cast<std::uint8_t>(std::countr_zero(lanes))};
    for (int k = 0; k < slice.lines; ++k) {
      Place& place = places_[order_[first + k]];
      place.cursor = tiers_ * width_ + k * lanes;
      place.lanes = lanes;
    }
    add_slice(slice, shape.piece_depth);
    tiers_ += slice.depth;
    first += slice.lines;
  }
}

void SlicePlan::add_slice(Slice slice, int piece_depth) {
  constexpr int kMostPieces = std::numeric_limits<decltype(slice.pieces)>::max();
  const int pieces = std::clamp(parts_of(slice.depth, piece_depth), 1, kMostPieces);
  for (const int depth = parts_of(slice.depth, pieces); slice.depth > depth; ++slice.pieces) {
    slices_.push_back({slice.first_tier, depth, slice.first_line, 0, 0, slice.lane_bits});
    slice.first_tier += depth;
    slice.depth -= depth;
  }
  slices_.push_back(slice);
}

void SlicePlan::cut(int parts, std::vector<int>& cuts) const {
  const std::int64_t total = tiers_ + kUpdateTiers * std::ssize(slices_);
  cuts.assign(parts + 1, static_cast<int>(slices_.size()));
  int part = 0;
  for (int index = 0; index < std::ssize(slices_); ++index) {
    const std::int64_t before = slices_[index].first_tier + std::int64_t{kUpdateTiers} * index;
    while (part * total <= before * parts) cuts[part++] = index;
  }
}

}  // namespace stiction::kernels
