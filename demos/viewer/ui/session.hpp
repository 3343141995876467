#pragma once

#include <array>
#include <string>

#include "stage/snapshot.hpp"

namespace stiction::viewer {

/// Where the panel and the views are, in the window's coordinates.
struct Layout {
  vec2 window{1};
  Rectangle panel{};
  std::array<Rectangle, 2> views{};

  /// The views together.
  [[nodiscard]] Rectangle scenery() const { return {views[0].corner, window - views[0].corner}; }
};

/// A line for the user, which fades.
struct Message {
  std::string text{};
  bool is_error = false;
  float seconds_left = 0;
};

/// All that the user sees and changes. The keys, the pointer and the panel each write to it.
struct Session {
  Orders orders{};
  Snapshot snapshot{};
  Camera camera{};
  Layout layout{};
  Message message{};
  bool paused = false;
  bool shows_panel = true;
  /// A menu is open or a number is being typed, so input is not for the scene.
  bool panel_has_input = false;
  /// Simulated time over real time.
  float speed = 1;

  /// Acts on the answers in a snapshot that has just come in.
  void adopt_snapshot();
  /// `em` is the height of the text.
  void lay_out(const vec2& window, float em);

  void open(const std::string& scene);
  void step_once();
  void tell(std::string text, bool is_error);
};

}  // namespace stiction::viewer
