#pragma once

#include "math/body_blocks.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// Owns the arrays of a BodyState, on either back end.
template <class T>
class BodyStorage {
 public:
  explicit BodyStorage(const Device& device) : device_(device) {}

  math::BodyState<T> state_for(const BodyForm<T>& form) {
    cones_.reset(form.contact_count);
    boxes_.reset(form.row_count);
    mobilities_.reset(form.body_count);
    velocities_.reset(form.body_count);
    exact_.reset(form.body_count);
    return {form,         cones_.data(), boxes_.data(), mobilities_.data(), velocities_.data(),
            exact_.data()};
  }

 private:
  Device device_;
  Vector<math::Aligned<math::Cone<T>>> cones_{device_};
  Vector<math::Aligned<math::Box<T>>> boxes_{device_};
  Vector<math::Aligned<math::Mobility<T>>> mobilities_{device_};
  Vector<math::Aligned<Twist<T>>> velocities_{device_};
  Vector<math::Aligned<Twist<double>>> exact_{device_};
};

}  // namespace stiction::kernels
