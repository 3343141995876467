#pragma once

// Dense linear algebra on one back end. Every array is in that back end's memory.

#include <cstdint>
#include <limits>
#include <string_view>

#include "stiction/kernels/cholesky_result.hpp"
#include "stiction/kernels/internal/batch_layout.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// A matrix in either layout: one of its steps is 1.
template <class T>
struct Strided {
  T* data = nullptr;
  int rows = 0;
  int columns = 0;
  std::int64_t row_step = 1;
  std::int64_t column_step = 1;

  STICTION_HD T& operator()(int i, int j) const { return data[i * row_step + j * column_step]; }

  [[nodiscard]] STICTION_HD Strided transposed() const {
    return {data, columns, rows, column_step, row_step};
  }

  [[nodiscard]] STICTION_HD Strided block(int i, int j, int height, int width) const {
    return {&(*this)(i, j), height, width, row_step, column_step};
  }

  [[nodiscard]] STICTION_HD Strided<const T> read_only() const {
    return {data, rows, columns, row_step, column_step};
  }
};

inline constexpr int kNoPivot = -1;

/// Whether a pivot has a root whose reciprocal is finite, however denormals are treated.
template <class T>
STICTION_HD bool usable_pivot(T pivot) {
  return pivot >= std::numeric_limits<T>::min() && pivot <= std::numeric_limits<T>::max();
}

STICTION_HD CholeskyResult result_of_pivot(int pivot) {
  return {pivot == kNoPivot ? Status::unchecked : Status::invalid_input, pivot};
}

/// Systems H x = b, and the places for their answers.
template <class T>
struct SystemBatchForm {
  const T* matrices = nullptr;
  T* b = nullptr;
  BatchLayout layout{};
  CholeskyResult* results = nullptr;

  /// For a system that fits.
  [[nodiscard]] STICTION_HD Strided<const T> matrix(int index) const {
    const DenseWorld& system = layout.worlds[index];
    const int n = system.rows.count;
    return {matrices + system.first_entry, n, n, 1, layout.stride(index)};
  }
};

/// Throws unless the device has this much memory left for `what`.
using MemoryCheck = void (*)(const Device& device, double bytes, std::string_view what);

/// An array that grows only once a check has allowed it.
template <class T>
class GrowingArray {
 public:
  GrowingArray(const Device& device, MemoryCheck check, std::string_view what)
      : array_(device), check_(check), what_(what) {}

  /// Room for `count` elements. Growth loses the old values.
  T* reserve(std::int64_t count) {
    if (count > capacity()) {
      const Device device = array_.device();
      array_ = Vector<T>(device);
      check_(device, static_cast<double>(count) * sizeof(T), what_);
      array_.reset(count);
    }
    return data();
  }

  [[nodiscard]] T* data() { return array_.data(); }
  [[nodiscard]] std::int64_t capacity() const { return static_cast<std::int64_t>(array_.size()); }
  [[nodiscard]] Memory memory() const { return array_.memory(); }

 private:
  Vector<T> array_;
  MemoryCheck check_;
  std::string_view what_;
};

/// The sizes from which a GPU calls cuBLAS, if it is installed. They were measured on Hopper, and
/// the last two lie between those for float and for double.
struct Crossovers {
  int factor_rows = 2049;
  /// Of such a factorisation, between two calls.
  int panel_columns = 512;
  int solve_rows = 384;
  int product_rows = 512;
};

namespace cpu {
class Interruption;
}

struct AlgebraOptions {
  MemoryCheck check = nullptr;
  Crossovers crossovers{};
  /// On the CPU, every call breaks off once it has passed, and its answer then means nothing.
  const cpu::Interruption* interruption = nullptr;
};

enum class Substitution : std::uint8_t { forward, backward, both };

/// No matrix that it is given may be empty, except the A of a product. On a GPU, only `factor`
/// waits.
template <class T>
class DenseAlgebra {
 public:
  using Options = AlgebraOptions;

  DenseAlgebra() = default;
  DenseAlgebra(const DenseAlgebra&) = delete;
  DenseAlgebra& operator=(const DenseAlgebra&) = delete;
  virtual ~DenseAlgebra() = default;

  /// Makes room for the factor of a matrix with this many rows.
  virtual void reserve(int rows) = 0;

  /// H = L Lᵀ, and then b ← H⁻¹ b unless b is null. Returns the pivot that failed, or kNoPivot.
  virtual int factor(const Strided<const T>& h, T* b) = 0;

  virtual void substitute(const Strided<T>& b, Substitution which) = 0;
  virtual void copy_factor(const Strided<T>& l) = 0;

  /// A H⁻¹ Aᵀ.
  virtual void delassus(const Strided<const T>& a, const Strided<T>& product) = 0;

  /// A W Aᵀ, where null `weights` stand for ones.
  virtual void outer_product(const Strided<const T>& a, const T* weights,
                             const Strided<T>& product) = 0;

  virtual void solve_batch(const SystemBatchForm<T>& batch) = 0;

  /// Waits for all queued work.
  virtual void finish() = 0;
};

/// What `reserve` takes.
template <class T>
double factor_bytes(double rows, Backend backend);

/// The memory of a GPU that nobody has taken.
double free_gpu_bytes(const Device& device);

}  // namespace stiction::kernels
