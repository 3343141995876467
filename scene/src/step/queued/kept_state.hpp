#pragma once

#include "step/queued/world.hpp"

namespace stiction::step::queued {

/// Owns the memory of a queued step, in its device's memory.
class KeptState {
 public:
  /// It knows nothing, and has room for so many contacts.
  KeptState(const Device& device, int capacity);

  [[nodiscard]] const Device& device() const { return header_.device(); }
  [[nodiscard]] int capacity() const { return static_cast<int>(groups_.size()); }
  [[nodiscard]] KeptArrays arrays();

  /// These two leave the arrays where they are, so that a captured graph still finds them.
  void forget();
  /// The other has at most this capacity. It waits for both devices.
  void assign(const KeptState& other);

 private:
  Vector<MemoryHeader> header_;
  Vector<int> table_;
  Vector<KeptGroup> groups_;
  Vector<KeptContact> contacts_;
};

}  // namespace stiction::step::queued
