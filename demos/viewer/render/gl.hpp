#pragma once

// Owners of OpenGL's objects. Each must die while its context is still current.

#include <epoxy/gl.h>

#include <cstdint>
#include <initializer_list>
#include <utility>

namespace stiction::viewer {

class GlObject {
 public:
  enum class Kind : std::uint8_t {
    buffer,
    vertex_array,
    texture,
    renderbuffer,
    framebuffer,
    program
  };

  explicit GlObject(Kind kind);
  GlObject(GlObject&& other) noexcept : kind_(other.kind_), name_(std::exchange(other.name_, 0)) {}
  GlObject& operator=(GlObject&&) = delete;
  ~GlObject();

  [[nodiscard]] GLuint name() const { return name_; }

 private:
  Kind kind_;
  GLuint name_ = 0;
};

/// Each shader is its pieces in a row, after the line with the version. Throws DeviceError.
GlObject link_program(std::initializer_list<const char*> vertex,
                      std::initializer_list<const char*> fragment);

/// Throws DeviceError unless the bound framebuffer can be drawn on.
void require_complete_framebuffer();

/// Whether the CPU does the drawing.
bool renders_in_software();

}  // namespace stiction::viewer
