#include "step/queued/kept_state.hpp"

#include "step/queued/matching.hpp"
#include "stiction/kernels/internal/transfer.hpp"

namespace stiction::step::queued {

KeptState::KeptState(const Device& device, int capacity)
    : header_(device, 1),
      table_(device, slots_for(capacity)),
      groups_(device, capacity),
      contacts_(device, capacity) {
  forget();
}

KeptArrays KeptState::arrays() {
  return {header_.data(), table_.data(), groups_.data(), contacts_.data()};
}

void KeptState::forget() {
  kernels::enqueue_fill(device(), header_.data(), 0, sizeof(MemoryHeader));
}

void KeptState::assign(const KeptState& other) {
  // A copy to or from a GPU is that GPU's to make.
  const Device& copier = device().backend() == Backend::cuda ? device() : other.device();
  const auto copy = [&]<class Element>(const Vector<Element>& from, Vector<Element>& to) {
    kernels::enqueue_copy(copier, from.data(), to.data(), from.size() * sizeof(Element));
  };
  other.device().synchronize();
  copy(other.header_, header_);
  copy(other.table_, table_);
  copy(other.groups_, groups_);
  copy(other.contacts_, contacts_);
  copier.synchronize();
}

}  // namespace stiction::step::queued
