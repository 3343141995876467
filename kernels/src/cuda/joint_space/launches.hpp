#pragma once

#include "stiction/kernels/internal/joint_worlds.hpp"

namespace stiction::kernels::cuda {

/// The worlds of one launch, and the memory of each of its warps.
struct WorldQueue {
  int blocks = 0;
  int warps = 0;  ///< Each block has so many.
  int* taken = nullptr;
  /// Null for all the worlds.
  const int* listed = nullptr;
  const int* listed_count = nullptr;
  /// Null for the last launch.
  int* passed_on = nullptr;
  int* passed_count = nullptr;
  std::size_t near_bytes = 0;
  std::byte* far_memory = nullptr;
  std::size_t far_bytes = 0;
};

inline constexpr int kMostWarpsInBlock = 8;
/// What a block takes beside the near memory of its warps.
inline constexpr int kStaticSharedBytes = 8 << 10;

/// The warps on a multiprocessor for which each kernel's registers are limited.
inline constexpr int kWarpsInFloat = 16;
inline constexpr int kWarpsInDouble = 8;

void solve_in_float(const Device& device, const WorldQueue& queue, const JointForm& form);
void solve_in_double(const Device& device, const WorldQueue& queue, const JointForm& form);
void differentiate_worlds(const Device& device, const WorldQueue& queue, const JointForm& form,
                          const JointGradientForm& gradients);

}  // namespace stiction::kernels::cuda
