#pragma once

// The plain data of assignments, which a caller's own kernels can fill and read.

namespace stiction {

/// In place of the index of a partner: there is none.
inline constexpr int kUnassigned = -1;

/// The most rows or columns of one assignment problem.
inline constexpr int kMaxAssignmentSide = 1 << 24;

/// The greatest magnitude of a finite cost. It leaves room for sums.
inline constexpr double kMaxCost = 1e290;

/// The size of one problem in a batch.
struct AssignmentShape {
  int rows = 0;
  int columns = 0;
};

/// How far a contact may move and turn between two frames, and still be the same contact.
struct MatchLimits {
  double max_distance = 0.02;
  double max_angle = 0.5;  ///< Between the normals, in radians.
};

}  // namespace stiction
