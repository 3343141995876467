#pragma once

#include "stiction/kernels/bodies.hpp"
#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/internal/solver.hpp"

namespace stiction::kernels {

/// With fewer constraints in a world, most of a CPU's vector lanes would be padding.
inline constexpr int kFewestColoured = 32;

/// A problem of bodies and the place for its answer, with every array in the back end's memory.
/// Its constraints are numbered contacts first, then rows.
template <class T>
struct BodyForm {
  const RigidBody<T>* bodies = nullptr;
  const Contact<T>* contacts = nullptr;
  const BoundedRow<T>* rows = nullptr;
  const Articulation* articulations = nullptr;
  const LinkColumn<T>* columns = nullptr;
  const World* worlds = nullptr;  // null for one world that fills the arrays
  T* impulses = nullptr;
  Twist<T>* velocities = nullptr;
  T* joint_changes = nullptr;
  int body_count = 0;
  int contact_count = 0;
  int row_count = 0;
  int articulation_count = 0;
  int freedom_count = 0;
  int column_count = 0;
  int world_count = 1;
  int first_row_impulse = 0;
  T relaxation = 1;

  [[nodiscard]] STICTION_HD int constraint_count() const { return contact_count + row_count; }

  [[nodiscard]] STICTION_HD World world(int index) const {
    if (worlds != nullptr) return worlds[index];
    return {{0, body_count},
            {0, contact_count},
            {0, row_count},
            {0, articulation_count},
            {0, freedom_count}};
  }
};

template <class T>
using BodySolver = Solver<BodyForm<T>>;
template <class T>
using BodyIslands = QueuedIslands<BodyForm<T>>;

}  // namespace stiction::kernels
