#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "endurance/jobs.hpp"

namespace stiction::testing {

/// Does every job with a thread for each device, all at once, and expects the bits that one thread
/// gets alone. The problems have 1 / `shrink` of their large sizes.
void expect_same_bits_together(std::span<const Device> devices, int shrink);

/// Something that a leak uses up.
struct Resource {
  std::string_view name;
  std::function<std::int64_t()> in_use;
  std::int64_t noise = 0;  ///< How much it may grow in one job without a leak.
};

/// The bytes that malloc and new have handed out.
Resource host_heap();

/// Shares out at least this many small solves among the jobs: of changing sizes, by new and by used
/// solvers, and with every way to end early. Expects that no resource grows.
void expect_no_leaks(const Device& device, int solves, std::span<const Resource> resources);

}  // namespace stiction::testing
