#pragma once

// The launches behind the GPU's dense algebra. Each only queues work on the device's stream.

#include <cstdint>

#include "stiction/kernels/internal/algebra.hpp"

namespace stiction::kernels::cuda {

/// The rows and columns of a tile: one for each lane of a warp.
inline constexpr int kTileSize = 32;

constexpr int tiles_for(int rows) { return (rows + kTileSize - 1) / kTileSize; }

/// What a kernel tells the host, in memory that both can reach.
struct Verdict {
  int pivot = kNoPivot;
  bool expired = false;
};

/// One launch, in which blocks hand tiles of L and pieces of a solution to each other.
template <class T>
struct Dataflow {
  /// For each row of tiles, a cache line for its progress, and slots for both substitutions.
  static constexpr int kProgressWords = 16;
  static constexpr int kSignalWords = kProgressWords + 2 * kTileSize * sizeof(T) / 4;

  /// Column-major, and padded with the identity to whole tiles.
  Strided<T> l{};
  int rows = 0;

  /// The columns of tiles to factor. Those before them are done, and `update` is their L Lᵀ.
  Strided<const T> h{};
  Strided<const T> update{};
  int first = 0;
  int last = 0;

  /// One right-hand side, or none. It stays as it is if the factorisation has failed.
  Strided<T> b{};
  Substitution which = Substitution::both;

  /// Whether to look for a failed pivot at the end.
  bool checks_pivots = false;
  Verdict* verdict = nullptr;

  /// Signals of other launches have other epochs, so they need no clearing.
  std::uint64_t* signals = nullptr;
  std::uint32_t epoch = 0;
};

/// What a copy does with a square matrix.
enum class Part : std::uint8_t {
  whole,
  lower_zeroed,  ///< Copies the lower triangle, and writes zeros above it.
  lower_mirrored
};

template <class T>
struct AlgebraLaunches {
  /// How many blocks of the dataflow may run at once.
  static int resident_blocks(const Device& device);
  static void run(const Device& device, const Dataflow<T>& flow, int resident_blocks);

  /// X ← X L⁻ᵀ, or X L⁻¹ if `backward`.
  static void divide(const Device& device, const Strided<T>& x, const Strided<const T>& l,
                     bool backward);

  /// The lower triangle of A W Aᵀ. Its sums are cut into `pieces`, for which `sums` has room.
  static void outer_product(const Device& device, const Strided<const T>& a, const T* weights,
                            T* sums, int pieces);

  /// Each column is multiplied by its weight, if there are any.
  static void copy(const Device& device, const Strided<const T>& from, const Strided<T>& to,
                   Part part, const T* weights = nullptr);

  /// The elements of scratch that a batch needs.
  static std::int64_t batch_scratch(const SystemBatchForm<T>& batch, int multiprocessors);
  /// `earlier` is from the scan of its layout.
  static void solve_batch(const Device& device, const SystemBatchForm<T>& batch, const int* earlier,
                          T* scratch, int multiprocessors);
};

}  // namespace stiction::kernels::cuda
