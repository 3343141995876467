#pragma once

#include <glm/vec4.hpp>
#include <vector>

#include "render/batch_buffers.hpp"
#include "render/camera.hpp"

namespace stiction::viewer {

/// Draws one view: a sun with its shadows, a sky, and fog. It needs a current context.
class Renderer {
 public:
  Renderer();

  /// Into the bound framebuffer. `viewport` is x, y, width and height, as for glViewport.
  void draw(const DrawList& list, const Camera& camera, const glm::ivec4& viewport);

 private:
  void upload(const DrawList& list);
  void draw_shadows() const;
  void draw_bodies() const;
  void draw_marks() const;
  void draw_layer(Layer layer, GLint chequered = -1) const;
  void draw_blended(Layer layer) const;

  GlObject shadow_program_;
  GlObject surface_program_;
  GlObject mark_program_;
  GlObject sky_program_;
  GLint chequered_;
  GlObject surroundings_{GlObject::Kind::buffer};
  GlObject shadow_map_{GlObject::Kind::texture};
  GlObject shadow_target_{GlObject::Kind::framebuffer};
  GlObject no_vertices_{GlObject::Kind::vertex_array};
  std::vector<BatchBuffers> batches_;
};

}  // namespace stiction::viewer
