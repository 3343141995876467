#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "exec/interruption.hpp"
#include "stiction/kernels/internal/scratch.hpp"

namespace stiction::programs {

using kernels::Scratch;

/// Someone else's array on the host, in either precision.
class Numbers {
 public:
  /// An array that was left out reads as one value everywhere.
  explicit Numbers(double everywhere = 0) : everywhere_(everywhere) {}
  explicit Numbers(const double* data) : doubles_(data) {}
  explicit Numbers(const float* data) : floats_(data) {}

  /// Returns null unless the array holds doubles.
  [[nodiscard]] const double* doubles() const { return doubles_; }

  double operator[](int k) const {
    return doubles_ != nullptr ? doubles_[k] : floats_ != nullptr ? floats_[k] : everywhere_;
  }

 private:
  const double* doubles_ = nullptr;
  const float* floats_ = nullptr;
  double everywhere_ = 0;
};

enum class Side : std::uint8_t { rows, columns };

struct Entry {
  int row;
  int column;
  double value;
  int place;  ///< In the array of values.
};

/// Some places in a matrix's array of values, ascending, and what to read there instead.
struct Overrides {
  std::vector<int> places{};
  std::vector<double> values{};

  void clear() {
    places.clear();
    values.clear();
  }

  void add(int place, double value) {
    places.push_back(place);
    values.push_back(value);
  }
};

/// A checked matrix, read where it lies. Its lines are its rows or its columns, whichever it is
/// stored by. Whoever reads it sees each position at most once, and no zeros.
struct GivenMatrix {
  int rows = 0;
  int columns = 0;
  int entries = 0;
  bool by_rows = true;
  /// Null if there is nothing to read.
  const int* starts = nullptr;
  const int* indices = nullptr;
  Numbers values{};
  /// The places of the entries that share a position, ascending, and what to read there instead:
  /// their sum at the first, and 0 at the others.
  std::span<const int> shared_places{};
  std::span<const double> shared_values{};
  /// The values, if they are doubles that can all be read as they stand.
  const double* plain_values = nullptr;

  [[nodiscard]] int lines() const { return by_rows ? rows : columns; }
  [[nodiscard]] int line_length() const { return by_rows ? columns : rows; }
  [[nodiscard]] int places() const { return starts != nullptr ? starts[lines()] : 0; }
  [[nodiscard]] int length_of(int line) const {
    return starts != nullptr ? starts[line + 1] - starts[line] : 0;
  }

  /// Whether the indices of each line ascend.
  [[nodiscard]] bool is_in_order() const {
    for (int line = 0; line < lines() && starts != nullptr; ++line) {
      if (!std::is_sorted(indices + starts[line], indices + starts[line + 1])) return false;
    }
    return true;
  }

  [[nodiscard]] GivenMatrix transposed() const {
    GivenMatrix other = *this;
    std::swap(other.rows, other.columns);
    other.by_rows = !by_rows;
    return other;
  }

  /// Calls `visit(index, value, place)`. Inlined, it leaves the sums of `visit` in registers.
  template <class Visit>
  [[gnu::always_inline]] void for_each_in(int line, Visit visit) const {
    if (starts == nullptr) return;
    const int begin = starts[line];
    const int end = starts[line + 1];
    const int* const index = indices;
    if (const double* const value = plain_values) {
      for (int k = begin; k < end; ++k) visit(index[k], value[k], k);
      return;
    }
    const Numbers stored = values;
    auto shared = std::ranges::lower_bound(shared_places, begin);
    const auto place_of_shared = [&] { return shared != shared_places.end() ? *shared : -1; };
    for (int k = begin, next = place_of_shared(); k < end; ++k) {
      double value = stored[k];
      if (k == next) {
        value = shared_values[shared++ - shared_places.begin()];
        next = place_of_shared();
      }
      if (value != 0) visit(index[k], value, k);
    }
  }

  /// Calls `visit(Entry)`, line by line, until it is interrupted.
  template <class Visit>
  void for_each_entry(Visit visit, const kernels::cpu::Interruption& interruption =
                                       kernels::cpu::NoInterruption()) const {
    kernels::cpu::Poller poller(interruption);
    for (int line = 0, count = lines(); line < count; ++line) {
      if (poller.stops_after(length_of(line))) return;
      for_each_in(line, [&, is_row = by_rows](int index, double value, int place) {
        visit(Entry{is_row ? line : index, is_row ? index : line, value, place});
      });
    }
  }

  /// For each row or each column, calls `add(Sum&, Entry)` with its entries and then
  /// `finish(index, Sum)`. Across the lines, it sums as many in one pass as `scratch` holds.
  /// It breaks off if the poller stops.
  template <Side kSide, class Sum, class Add, class Finish>
  void reduce(Scratch scratch, Add add, Finish finish, kernels::cpu::Poller& poller) const {
    const auto stops_at = [&](int line) { return poller.stops_after(1 + length_of(line)); };
    const auto entry = [](int own, int other, double value, int place) {
      return kSide == Side::rows ? Entry{own, other, value, place}
                                 : Entry{other, own, value, place};
    };
    if (by_rows == (kSide == Side::rows)) {
      for (int line = 0, count = lines(); line < count; ++line) {
        if (stops_at(line)) return;
        Sum sum{};
        for_each_in(line, [&](int index, double value, int place) {
          add(sum, entry(line, index, value, place));
        });
        finish(line, sum);
      }
      return;
    }
    for (int first = 0; first < line_length();) {
      const auto size = std::min<std::size_t>(line_length() - first, scratch.room_for<Sum>());
      const std::span<Sum> sums = Scratch(scratch).take<Sum>(size);
      for (int line = 0, count = lines(); line < count; ++line) {
        if (stops_at(line)) return;
        for_each_in(line, [&](int index, double value, int place) {
          const auto k = static_cast<unsigned>(index - first);
          if (k < size) add(sums[k], entry(index, line, value, place));
        });
      }
      for (const Sum& sum : sums) finish(first++, sum);
    }
  }
};

}  // namespace stiction::programs
