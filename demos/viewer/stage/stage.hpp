#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stage/exhibit.hpp"

namespace stiction::viewer {

/// One scene in one or two exhibits, which get the same input. It knows nothing of OpenGL.
class Stage {
 public:
  enum class Pace : bool {
    live,      ///< It drops steps that would hold up a frame, and never waits for a verdict.
    recorded,  ///< What it shows does not depend on the machine's speed.
  };

  /// Throws InputError or DeviceError if the options are refused.
  Stage(const Options& options, Pace pace);

  /// Options that are refused leave the scene running as it was, and the snapshot says why.
  void perform(const Orders& orders, Snapshot& snapshot);

 private:
  struct Lane {
    std::unique_ptr<Exhibit> exhibit;
    History history{};
  };

  void open(const Options& options);
  void take_up(const Options& options, bool reset);
  void handle_pointer(const Events& events, Snapshot& snapshot);
  void advance(int steps);
  void release();
  void follow_largest_force();
  void show(const Orders& orders, Snapshot& snapshot);

  [[nodiscard]] Exhibit& exhibit_at(int side) const;
  [[nodiscard]] Exhibit& main_exhibit() const { return *lanes_.back().exhibit; }

  Pace pace_;
  Options options_;
  std::vector<Lane> lanes_;
  std::int64_t steps_ = 0;
  std::optional<Grip> grip_;
  float full_force_ = 0;
  bool needs_framing_ = true;
};

}  // namespace stiction::viewer
