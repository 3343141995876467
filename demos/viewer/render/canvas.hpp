#pragma once

#include <cstdint>
#include <filesystem>
#include <glm/vec2.hpp>
#include <vector>

#include "render/gl.hpp"

namespace stiction::viewer {

/// Rows of red, green and blue from the top down.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> bytes{};
};

/// The file appears whole or not at all. Throws InputError.
void write_png(const std::filesystem::path& path, const Picture& picture);

/// Where a frame is drawn, with or without a window.
class Canvas {
 public:
  static constexpr int kGoodSamples = 4;

  /// With as many of these samples to a pixel as the driver has.
  explicit Canvas(int samples);

  /// Takes the drawing calls that follow.
  void begin(const glm::ivec2& size);
  /// Averages the samples. What follows, such as text, is drawn on the result.
  void resolve();

  void copy_to_window() const;
  [[nodiscard]] Picture read() const;

 private:
  void allocate();
  void copy(const GlObject& from, GLuint to) const;

  int samples_;
  glm::ivec2 size_{0};
  GlObject sampled_{GlObject::Kind::framebuffer};
  GlObject sampled_colour_{GlObject::Kind::renderbuffer};
  GlObject sampled_depth_{GlObject::Kind::renderbuffer};
  GlObject resolved_{GlObject::Kind::framebuffer};
  GlObject resolved_colour_{GlObject::Kind::renderbuffer};
};

}  // namespace stiction::viewer
