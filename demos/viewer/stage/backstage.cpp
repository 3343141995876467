#include "stage/backstage.hpp"

#include <utility>

namespace stiction::viewer {

Backstage::Backstage(Stage& stage)
    : stage_(&stage), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

bool Backstage::collect(Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  if (state_ != State::done) return false;
  if (failure_) std::rethrow_exception(failure_);
  std::swap(snapshot, snapshot_);
  state_ = State::idle;
  return true;
}

bool Backstage::idle() {
  const std::scoped_lock lock(mutex_);
  return state_ == State::idle;
}

void Backstage::submit(const Orders& orders) {
  const std::scoped_lock lock(mutex_);
  orders_ = orders;
  state_ = State::busy;
  submitted_.notify_one();
}

void Backstage::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (submitted_.wait(lock, stop, [this] { return state_ == State::busy; })) {
    lock.unlock();
    try {
      stage_->perform(orders_, snapshot_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    state_ = State::done;
  }
}

}  // namespace stiction::viewer
