#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stiction/kernels/internal/platform.hpp"

namespace stiction::io {

/// Names in the order of their arrival, in one block of text.
class NameList {
 public:
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    return {text_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }

  void push_back(std::string_view name) {
    text_ += name;
    starts_.push_back(text_.size());
  }

 private:
  std::string text_;
  std::vector<std::size_t> starts_{0};
};

/// Finds a name's place in a NameList. Every entry of a matrix costs a look-up, so this is a flat
/// table with linear probing, and allocates nothing for a name.
class NameIndex {
 public:
  static constexpr int kAbsent = -1;

  [[nodiscard]] const NameList& names() const { return names_; }

  [[nodiscard]] NameList take_names() && { return std::move(names_); }

  /// Starts to fetch the name's slot, which in a large table is seldom in the cache.
  void prefetch(std::string_view name) const {
    platform::prefetch(&slots_[hash_of(name) & (slots_.size() - 1)]);
  }

  [[nodiscard]] int find(std::string_view name) const {
    return slots_[place_of(name, hash_of(name))].index;
  }

  /// The name's place, which is the next free one if the name is new.
  int find_or_add(std::string_view name) {
    if (2 * names_.size() >= slots_.size()) grow();
    const unsigned hash = hash_of(name);
    Slot& slot = slots_[place_of(name, hash)];
    if (slot.index == kAbsent) {
      slot = {hash, static_cast<int>(names_.size())};
      names_.push_back(name);
    }
    return slot.index;
  }

 private:
  struct Slot {
    unsigned hash = 0;
    int index = kAbsent;
  };

  static unsigned hash_of(std::string_view name) {
    return static_cast<unsigned>(std::hash<std::string_view>{}(name));
  }

  [[nodiscard]] std::size_t place_of(std::string_view name, unsigned hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
      const Slot& slot = slots_[place];
      if (slot.index == kAbsent || (slot.hash == hash && names_[slot.index] == name)) return place;
    }
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    const std::size_t mask = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.index == kAbsent) continue;
      std::size_t place = slot.hash & mask;
      while (slots_[place].index != kAbsent) place = (place + 1) & mask;
      slots_[place] = slot;
    }
  }

  NameList names_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);  ///< A power of two, at most half full.
};

}  // namespace stiction::io
