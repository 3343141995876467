#pragma once

#include <string_view>

#include "bench/bench.hpp"

namespace stiction::bench {

inline constexpr std::string_view kDeviceBoxesCase = "device-boxes";

/// The part of the loop suite that times whole steps of the engine in demos/device_boxes. A wall
/// stands for `duration` simulated seconds, and then collapses for as long.
void run_device_boxes(const Options& options, double duration);

}  // namespace stiction::bench
