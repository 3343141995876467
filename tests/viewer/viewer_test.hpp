#pragma once

#include <stb_image.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "render/canvas.hpp"
#include "render/geometry.hpp"
#include "support/program.hpp"

namespace stiction::testing {

/// Runs the real viewer: $STICTION_VIEWER, or else the one in the build directory.
class ViewerProgram : public ProgramTest {
 protected:
  [[nodiscard]] std::string program() const override {
    const char* chosen = std::getenv("STICTION_VIEWER");
    return std::filesystem::absolute(chosen != nullptr ? chosen : STICTION_BUILT_VIEWER);
  }
};

/// Empty if the file is no picture.
inline viewer::Picture read_png(const std::string& path) {
  viewer::Picture picture;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(path.c_str(), &picture.width, &picture.height, nullptr, 3), stbi_image_free);
  if (bytes) {
    picture.bytes.assign(bytes.get(), bytes.get() + 3L * picture.width * picture.height);
  }
  return picture;
}

/// The share of the colour values that differ to the eye.
inline double share_changed(const viewer::Picture& before, const viewer::Picture& after) {
  double changed = 0;
  for (std::size_t i = 0; i < before.bytes.size(); ++i) {
    changed += std::abs(before.bytes[i] - after.bytes.at(i)) > 16 ? 1 : 0;
  }
  return changed / static_cast<double>(before.bytes.size());
}

/// The bodies' centres, from a table of poses.
inline std::vector<viewer::vec3> centres_in(std::string csv) {
  std::ranges::replace(csv, ',', ' ');
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::vector<viewer::vec3> centres;
  for (std::string line; std::getline(lines, line);) {
    viewer::vec3& centre = centres.emplace_back();
    double skipped = 0;
    std::istringstream(line) >> skipped >> skipped >> skipped >> centre.x >> centre.y >> centre.z;
  }
  return centres;
}

}  // namespace stiction::testing
