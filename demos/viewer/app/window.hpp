#pragma once

#include <glm/vec2.hpp>
#include <memory>

#include "ui/input.hpp"

struct GLFWwindow;

namespace stiction::viewer {

/// A window whose OpenGL 3.3 context is current for as long as it lives.
class Window {
 public:
  /// It sends its events to `input`, and dropped files to `session`. Throws DeviceError, which says
  /// what to do, without a display or OpenGL.
  Window(const glm::ivec2& size, Input& input, Session& session);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() = default;

  [[nodiscard]] GLFWwindow* handle() const { return window_.get(); }
  [[nodiscard]] glm::ivec2 size() const;
  [[nodiscard]] glm::ivec2 pixels() const;
  /// As for apply_theme().
  [[nodiscard]] float density() const;
  [[nodiscard]] float scale() const;

 private:
  struct Closer {
    void operator()(GLFWwindow* window) const;
  };

  static Window& of(GLFWwindow* window);
  void listen();

  Input* input_;
  Session* session_;
  std::unique_ptr<GLFWwindow, Closer> window_;
};

}  // namespace stiction::viewer
