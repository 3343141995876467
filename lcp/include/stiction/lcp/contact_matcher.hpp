#pragma once

#include <memory>

#include "stiction/kernels/assignment.hpp"
#include "stiction/kernels/bodies.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction {

/// Makes a warm start for contacts that have no ids. For each pair of bodies, it assigns this
/// frame's contacts to the last frame's by position and normal, and carries their impulses over.
///
/// A matcher owns its workspace, so keep it between frames: it allocates nothing for frames that
/// are no larger than earlier ones. One matcher serves one thread at a time.
template <class T>
class ContactMatcher {
 public:
  /// Throws InputError for limits that are out of range.
  explicit ContactMatcher(const Device& device = Device::best(), MatchLimits limits = {});
  ContactMatcher(ContactMatcher&& other) noexcept;
  ContactMatcher& operator=(ContactMatcher&& other) noexcept;
  ~ContactMatcher();

  /// Writes three impulses for each of `contacts`, which are zero for one without a match.
  /// `matches`, unless empty, gets each one's index in `previous`, or kUnassigned. The two arrays
  /// of impulses may be the same, and may go on with those of bounded rows, which are left alone.
  ///
  /// If all arrays are in device memory, it only queues the work on the device's stream. Sizes that
  /// do not agree throw InputError. Values that are not finite are not carried over.
  void match(VectorView<const Contact<T>> previous, VectorView<const T> previous_impulses,
             VectorView<const Contact<T>> contacts, VectorView<T> impulses,
             VectorView<int> matches = {});

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

extern template class ContactMatcher<float>;
extern template class ContactMatcher<double>;

}  // namespace stiction
