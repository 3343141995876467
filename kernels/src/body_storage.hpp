#pragma once

#include "math/bodies/blocks.hpp"
#include "room_for.hpp"

namespace stiction::kernels {

/// Owns the arrays of a BodyState, on either back end.
template <class T>
class BodyStorage {
 public:
  explicit BodyStorage(const Device& device) : device_(device) {}

  math::BodyState<T> state_for(const BodyForm<T>& form) {
    return {.form = form,
            .cones = room_for(cones_, std::size_t{math::kConeQuads} * form.contact_count),
            .row_blocks = room_for(row_blocks_, form.row_count),
            .efforts = room_for(efforts_, form.constraint_count()),
            .proposals = room_for(proposals_, form.constraint_count()),
            .mobilities = room_for(mobilities_, form.body_count),
            .velocities = room_for(velocities_, form.body_count),
            .jacobian_scale = room_for(jacobian_scale_, form.body_count),
            .exact = room_for(exact_, form.body_count),
            .articulations = room_for(articulations_, form.body_count),
            .joint_changes = room_for(joint_changes_, form.freedom_count),
            .exact_changes = room_for(exact_changes_, form.freedom_count)};
  }

 private:
  Device device_;
  Vector<math::Quad<T>> cones_{device_};
  Vector<math::Aligned<math::RowBlock<T>>> row_blocks_{device_};
  Vector<math::Aligned<math::Effort<T>>> efforts_{device_};
  Vector<math::Aligned<math::Effort<T>>> proposals_{device_};
  Vector<math::Aligned<math::Mobility<T>>> mobilities_{device_};
  Vector<math::Aligned<Twist<T>>> velocities_{device_};
  Vector<T> jacobian_scale_{device_};
  Vector<math::Aligned<Twist<double>>> exact_{device_};
  Vector<int> articulations_{device_};
  Vector<T> joint_changes_{device_};
  Vector<double> exact_changes_{device_};
};

}  // namespace stiction::kernels
