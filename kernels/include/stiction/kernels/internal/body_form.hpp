#pragma once

#include <memory>

#include "stiction/kernels/bodies.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/course.hpp"
#include "stiction/kernels/internal/host_device.hpp"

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
  /// The warm start. Each check that finds a better iterate writes it here, with its velocities.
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

/// Matrix-free Gauss-Seidel on one back end. It keeps its workspace from one solve to the next.
template <class T>
class BodySweeper : public Sweeper {
 public:
  /// Validates, packs and colours a problem of one world. Its arrays must stay as they are until
  /// the solve has ended.
  virtual void start(const BodyForm<T>& form, const Goal& goal) = 0;

  /// Writes the result of the solve that start() began.
  virtual void report(Result* result) = 0;

  /// Queues the whole solve of every world, each of which stops by itself and has its own result.
  virtual void solve_worlds(const BodyForm<T>& form, const Goal& goal, Result* results) = 0;
};

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device);

}  // namespace stiction::kernels
