// The layout extends the sorted, sliced ELLPACK of Kreutzer and others, SELL-C-σ (2014).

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

int pieces_of(const LineSlice& slice, int piece_depth) {
  constexpr int kMostPieces = std::numeric_limits<decltype(slice.pieces)>::max();
  return std::clamp(parts_of(slice.depth, piece_depth), 1, kMostPieces);
}

}  // namespace

void SlicePlan::reset(std::span<const double> scale, Scratch& scratch) {
  cpu::reserve_huge_pages(scale.size(), order_);
  places_ = scratch.take<Place>(scale.size());
  std::ranges::transform(scale, places_.begin(),
                         [](double factor) { return Place{.rank = factor == 0 ? -1 : 0}; });
}

// Stable, so that neighbours of equal length still read neighbouring elements.
void SlicePlan::sort_by_length(Scratch scratch) {
  std::uint32_t longest = 0;
  for (const Place& place : places_) longest = std::max(longest, place.cursor);
  const std::span<int> buckets = scratch.take<int>(longest + 2);
  for (const Place& place : places_) {
    if (place.rank >= 0) ++buckets[longest - place.cursor + 1];
  }
  std::partial_sum(buckets.begin(), buckets.end(), buckets.begin());
  order_.resize(buckets.back());
  for (int line = 0; line < std::ssize(places_); ++line) {
    Place& place = places_[line];
    if (place.rank < 0) continue;
    place.rank = buckets[longest - place.cursor]++;
    order_[place.rank] = line;
  }
}

LineSlice SlicePlan::slice_from(int first_line, const SliceShape& shape) const {
  const auto longest = static_cast<int>(places_[order_[first_line]].cursor);
  const auto lanes = std::min(std::bit_ceil<unsigned>(parts_of(longest, shape.depth)), width_);
  return {
      .first_tier = tiers_,
      .depth = parts_of(longest, static_cast<int>(lanes)),
      .first_line = first_line,
      .lines = static_cast<std::uint8_t>(std::min<unsigned>(width_ / lanes, lines() - first_line)),
      .lane_bits = static_cast<std::uint8_t>(std::countr_zero(lanes))};
}

void SlicePlan::arrange(const SliceShape& shape, Scratch scratch) {
  sort_by_length(scratch);
  width_ = shape.width;
  tiers_ = 0;
  std::size_t count = 0;
  for (int first = 0; first < lines();) {
    const LineSlice slice = slice_from(first, shape);
    count += pieces_of(slice, shape.piece_depth);
    first += slice.lines;
  }
  slices_.clear();
  slices_.reserve(count);
  for (int first = 0; first < lines();) {
    const LineSlice slice = slice_from(first, shape);
    const std::uint32_t lanes = 1U << slice.lane_bits;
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

void SlicePlan::add_slice(LineSlice slice, int piece_depth) {
  const int pieces = pieces_of(slice, piece_depth);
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
