#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bench/bench.hpp"
#include "stiction/scene/built_in.hpp"

namespace stiction::bench {

/// The sizes that the options ask for, or else `own`. It leaves out, with a notice, those that this
/// built-in scene does not have.
inline std::vector<int> scene_sizes(const std::string& scene, const std::vector<int>& own,
                                    const Options& options) {
  const BuiltInScene& found = *std::ranges::find(built_in_scenes(), scene, &BuiltInScene::name);
  std::vector<int> sizes;
  for (const int size : options.sizes.empty() ? own : options.sizes) {
    if (size >= found.min_size && size <= found.max_size) {
      sizes.push_back(size);
    } else {
      options.notice("left out: " + scene + " has no size " + std::to_string(size));
    }
  }
  return sizes;
}

}  // namespace stiction::bench
