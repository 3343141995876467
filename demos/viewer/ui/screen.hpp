#pragma once

#include <array>

#include "render/canvas.hpp"
#include "render/renderer.hpp"
#include "ui/panel.hpp"
#include "ui/session.hpp"

namespace stiction::viewer {

/// Draws whole frames on a canvas. It needs a current OpenGL context, and owns ImGui's.
class Screen {
 public:
  /// `scale` and `density` are as for apply_theme().
  explicit Screen(int samples, float scale = 1, float density = 1);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// The panel writes what the user did to `session`. `size` is in the window's units.
  void draw(Session& session, const vec2& size, const glm::ivec2& pixels);

  [[nodiscard]] const Canvas& canvas() const { return canvas_; }

 private:
  void draw_views(const Session& session, const glm::ivec2& pixels);

  Canvas canvas_;
  std::array<Renderer, 2> renderers_;
  Panel panel_;
};

}  // namespace stiction::viewer
