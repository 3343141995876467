#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/pdhg.hpp"
#include "stiction/kernels/internal/scratch.hpp"

namespace stiction::kernels {

namespace cpu {
class Interruption;
}

/// A program on the host, in the caller's order and units. An engine asks for it piece by piece, so
/// that nobody need hold a copy.
///
/// With R and C the scales of rows and columns, PDHG sees the matrix R A C, the cost
/// cost_scale C c, and the bounds bound_scale R row_bounds and bound_scale C⁻¹ bounds.
class PdhgProblem {
 public:
  struct Entry {
    int row;
    int column;
    double value;
  };
  using Visit = std::function<void(std::span<const Entry>)>;

  struct Line {
    double lower = 0;
    double upper = 0;
    double start = 0;  ///< y for a row, and x for a column.
    double cost = 0;
  };

  /// Shows A in batches, in the same order each time. Returns false if it broke off.
  [[nodiscard]] virtual bool list_entries(const Visit& visit) const = 0;
  [[nodiscard]] virtual Line row(int i) const = 0;
  [[nodiscard]] virtual Line column(int j) const = 0;

  /// The scratch memory that an engine needs for so many rows and columns together.
  static constexpr std::size_t scratch_bytes(std::size_t lines) { return 16 * lines + 256; }

  /// A scale of 0 leaves its line out.
  std::span<const double> row_scale;
  std::span<const double> column_scale;
  PdhgUnits units;
  /// The engine uses it only within start() and read().
  Scratch scratch;
  /// Breaks off the CPU's work between its passes over a large program. It may be null.
  const cpu::Interruption* interruption = nullptr;

 protected:
  ~PdhgProblem() = default;
};

/// PDHG on one back end in one precision. It keeps its workspace from one solve to the next.
class PdhgEngine {
 public:
  PdhgEngine() = default;
  PdhgEngine(const PdhgEngine&) = delete;
  PdhgEngine& operator=(const PdhgEngine&) = delete;
  virtual ~PdhgEngine() = default;

  /// Returns false if the problem broke off. Its scales, its scratch memory and its interruption
  /// must last until the last read().
  [[nodiscard]] virtual bool start(const PdhgProblem& problem) = 0;

  /// Runs up to `iterations` iterations with their checks and restarts, and waits for them.
  virtual void advance(PdhgState& state, std::int64_t iterations) = 0;

  /// In the caller's order and units, with 0 for the lines that were left out.
  virtual void read(PdhgPoint point, std::span<double> x, std::span<double> y) = 0;
};

/// A, Aᵀ and the iteration's vectors, in a device's memory.
class PackedProgram;

/// Engines on one device may share it: the last to start has it.
std::shared_ptr<PackedProgram> make_packed_program(const Device& device);

template <class T>
class PdhgIn : public PdhgEngine {
 public:
  using Options = std::shared_ptr<PackedProgram>;
};

}  // namespace stiction::kernels
