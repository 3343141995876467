#pragma once

// mj_step with hard contacts and exact Coulomb friction. Link `stiction::mujoco`, and see
// docs/mujoco.md.

#include <mujoco/mujoco.h>

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::mujoco {

struct Options {
  /// Keeps the model's own solref and solimp along the normals of contacts, and for limits and
  /// equalities. Friction holds either way.
  bool soft = false;
  /// The error that each island should reach.
  double tolerance = 1e-6;
  /// The most threads for a list of data. 0 is one for each core.
  int threads = 0;
};

struct Report {
  /// Short of `solved`, the step is still usable, and has added no energy.
  Status status = Status::solved;
  double error = 0;             ///< The largest of any island.
  std::int64_t iterations = 0;  ///< The most of any island.
};

/// An error of MuJoCo's own, such as too little memory, on which mj_step would end the program.
class EngineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Steps any number of mjData of one model, and remembers the forces of each. One stepper serves
/// one thread at a time.
class Stepper {
 public:
  /// The model must outlive the stepper, which never writes to it, and which sees any change to it.
  /// Throws InputError, naming the cause, for what the model has that is not supported, and for a
  /// release of MuJoCo other than that of the headers that stiction was built with.
  explicit Stepper(const mjModel* model, const Options& options = {});
  Stepper(Stepper&& other) noexcept;
  Stepper& operator=(Stepper&& other) noexcept;
  ~Stepper();

  /// In place of mj_step. After an InputError for the model or the data, that is untouched.
  Report step(mjData* data);

  /// The same for each, on threads, which change no bit. `reports` is empty, or has one for each.
  void step(std::span<mjData* const> data, std::span<Report> reports = {});

  /// Frees what is remembered of one mjData. A reset needs no call, since it is noticed.
  void forget(const mjData* data);

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace stiction::mujoco
