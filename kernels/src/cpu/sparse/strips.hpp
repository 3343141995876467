#pragma once

// A strip is some consecutive contacts, which one thread sweeps in order. Colouring strips and not
// contacts lets each thread stream W where it lies, and keeps most of the caller's order.
//
// The cuts depend on the problem alone, so every thread count gives the same bits.

#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/range.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cpu {

class Strips {
 public:
  /// With fewer blocks than this for each, threads spend longer on hand-overs than they save.
  static constexpr int kBlocksPerThread = 16384;

  /// A bound on count() that grows with the problem, so that a smaller one allocates nothing.
  static int most(int blocks) { return 2 * (blocks / kBlocksPerStrip) + 3; }

  void cut(int contacts, int blocks) {
    contacts_ = contacts;
    shift_ = kWhole;
    if (blocks < 2 * kBlocksPerThread) return;
    const std::uint64_t length = std::uint64_t{kBlocksPerStrip} * contacts / blocks;
    shift_ = static_cast<int>(std::bit_width(length / 2));
  }

  [[nodiscard]] int count() const { return (contacts_ + (1 << shift_) - 1) >> shift_; }

  [[nodiscard]] Range contacts_of(int strip) const {
    return Range{strip << shift_, (strip + 1) << shift_}.within({0, contacts_});
  }

  /// Gives each strip in turn the lowest colour that no strip has which it reads, or which reads
  /// it.
  void colour(const int* row_starts, const int* columns) {
    const int blocks = row_starts[contacts_];
    notes_.reset(blocks);
    note_count_ = 0;
    for (std::vector<int>* array : {&colours_, &first_note_, &met_by_, &taken_for_, &order_}) {
      array->assign(most(blocks), -1);
    }
    for (int strip = 0; strip < count(); ++strip) {
      const Range contacts = contacts_of(strip);
      meet_neighbours(strip,
                      {columns + row_starts[contacts.begin], columns + row_starts[contacts.end]});
      int colour = 0;
      while (taken_for_[colour] == strip) ++colour;
      colours_[strip] = colour;
    }
    sort_by_colour();
  }

  /// Calls `visit` with the strips of each colour in turn.
  template <class Visit>
  void for_each_colour(const Visit& visit) const {
    for (int colour = 0; starts_[colour] < count(); ++colour) {
      visit(std::span(order_.data() + starts_[colour], order_.data() + starts_[colour + 1]));
    }
  }

 private:
  // About a microsecond of work, and long enough for the hardware to prefetch.
  static constexpr int kBlocksPerStrip = 1024;
  // A shift that puts every contact in strip 0.
  static constexpr int kWhole = 29;

  /// Tells a later strip of an earlier one that reads it, which its own rows may not show.
  struct Note {
    int reader = 0;
    int next = -1;
  };

  void meet_neighbours(int strip, std::span<const int> columns) {
    for (const int column : columns) {
      const int other = column >> shift_;
      if (met_by_[other] == strip) continue;
      met_by_[other] = strip;
      if (other < strip) taken_for_[colours_[other]] = strip;
      if (other <= strip) continue;
      notes_.data()[note_count_] = {strip, first_note_[other]};
      first_note_[other] = note_count_++;
    }
    for (int at = first_note_[strip]; at >= 0; at = notes_.data()[at].next) {
      taken_for_[colours_[notes_.data()[at].reader]] = strip;
    }
  }

  void sort_by_colour() {
    starts_.assign(order_.size() + 1, 0);
    for (int strip = 0; strip < count(); ++strip) ++starts_[colours_[strip]];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (int strip = count() - 1; strip >= 0; --strip) order_[--starts_[colours_[strip]]] = strip;
  }

  int contacts_ = 0;
  int shift_ = kWhole;  // a strip has 2^shift contacts
  std::vector<int> colours_;
  std::vector<int> order_;
  std::vector<int> starts_;  // of each colour in the order

  // While colouring. The last two hold the latest strip that met a strip, or found a colour taken.
  Vector<Note> notes_{Device::cpu(1)};
  int note_count_ = 0;
  std::vector<int> first_note_;
  std::vector<int> met_by_;
  std::vector<int> taken_for_;
};

}  // namespace stiction::kernels::cpu
