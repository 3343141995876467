#include "render/renderer.hpp"

#include <algorithm>

#include "render/shaders.hpp"

namespace stiction::viewer {
namespace {

constexpr int kShadowSize = 2048;

/// The shaders' uniform block, which is at binding 0.
struct Surroundings {
  mat4 world_to_clip;
  mat4 world_to_shadow;
  mat4 sight;
  vec4 eye;
  vec4 up;
  vec4 sun;
  vec4 fill;  ///< Towards a weak light without shadows, for the faces that the sun misses.
  float fog_start;
  float fog_depth;
  float grid_pitch;
  float shadow_texel;
};

/// The sun's view of what lies within `reach` of `centre`. It moves by whole texels, so that the
/// edges of shadows keep still as the camera pans.
mat4 shadow_projection(const vec3& sun, const vec3& centre, float reach) {
  const mat3 axes = axes_along(sun);
  const mat3 turn =
      scaling(vec3(1, 1, 0.25) / reach) * glm::transpose(mat3(axes[2], axes[0], -sun));
  mat4 projection(turn);
  projection[3] = vec4(-glm::round(turn * centre * (kShadowSize / 2.0F)) / (kShadowSize / 2.0F), 1);
  return projection;
}

Surroundings surroundings_of(const Camera& camera) {
  const vec3 sun = camera.upright() * glm::normalize(vec3(-0.5, 0.85, 0.62));
  const float radius = camera.scene_radius();
  const float distance = camera.distance();
  const float reach = std::max(distance, std::min(2 * radius, 4 * distance));
  return {.world_to_clip = camera.world_to_clip(),
          .world_to_shadow = shadow_projection(sun, camera.target(), reach),
          .sight = mat4(camera.sight()),
          .eye = vec4(camera.eye(), 1),
          .up = vec4(camera.upright()[1], 0),
          .sun = vec4(sun, 0),
          .fill = vec4(camera.upright() * glm::normalize(vec3(1, 0, 0.15)), 0),
          .fog_start = distance + radius,
          .fog_depth = 3 * (distance + radius),
          .grid_pitch = std::pow(10.0F, std::floor(std::log10(radius / 1.5F))),
          .shadow_texel = 2 * reach / kShadowSize};
}

GlObject instanced_program(const char* vertex, const char* inputs, const char* fragment) {
  return link_program({glsl::kSurroundings, glsl::kInstanced, vertex},
                      {glsl::kSurroundings, inputs, fragment});
}

GLuint bound_framebuffer() {
  GLint name = 0;
  glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &name);
  return name;
}

}  // namespace

Renderer::Renderer()
    : shadow_program_(instanced_program(glsl::kShadowVertex, "", glsl::kShadowFragment)),
      surface_program_(
          instanced_program(glsl::kSurfaceVertex, glsl::kSurfaceInputs, glsl::kSurfaceFragment)),
      mark_program_(
          instanced_program(glsl::kSurfaceVertex, glsl::kSurfaceInputs, glsl::kMarkFragment)),
      sky_program_(link_program({glsl::kSurroundings, glsl::kSkyVertex},
                                {glsl::kSurroundings, glsl::kSkyFragment})),
      chequered_(glGetUniformLocation(surface_program_.name(), "chequered")) {
  glBindBuffer(GL_UNIFORM_BUFFER, surroundings_.name());
  glBufferData(GL_UNIFORM_BUFFER, sizeof(Surroundings), nullptr, GL_DYNAMIC_DRAW);

  glBindTexture(GL_TEXTURE_2D, shadow_map_.name());
  glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT16, kShadowSize, kShadowSize, 0,
               GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, nullptr);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);

  glBindFramebuffer(GL_FRAMEBUFFER, shadow_target_.name());
  glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, shadow_map_.name(), 0);
  glDrawBuffer(GL_NONE);
  glReadBuffer(GL_NONE);
  require_complete_framebuffer();
}

void Renderer::draw(const DrawList& list, const Camera& camera, const glm::ivec4& viewport) {
  const Surroundings surroundings = surroundings_of(camera);
  glBindBufferBase(GL_UNIFORM_BUFFER, 0, surroundings_.name());
  glBufferSubData(GL_UNIFORM_BUFFER, 0, sizeof(surroundings), &surroundings);
  upload(list);

  const GLuint target = bound_framebuffer();
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LEQUAL);
  draw_shadows();

  glBindFramebuffer(GL_FRAMEBUFFER, target);
  glViewport(viewport[0], viewport[1], viewport[2], viewport[3]);
  draw_bodies();
  draw_marks();
}

void Renderer::upload(const DrawList& list) {
  batches_.resize(list.batches().size());
  for (std::size_t i = 0; i < batches_.size(); ++i) batches_[i].upload(list.batches()[i]);
}

// With its depth clamped, a body between the sun and the map's near plane still casts a shadow.
void Renderer::draw_shadows() const {
  glBindFramebuffer(GL_FRAMEBUFFER, shadow_target_.name());
  glViewport(0, 0, kShadowSize, kShadowSize);
  glClear(GL_DEPTH_BUFFER_BIT);
  glUseProgram(shadow_program_.name());
  glEnable(GL_DEPTH_CLAMP);
  draw_layer(Layer::solid);
  glDisable(GL_DEPTH_CLAMP);
}

void Renderer::draw_bodies() const {
  glClear(GL_DEPTH_BUFFER_BIT);
  glBindTexture(GL_TEXTURE_2D, shadow_map_.name());
  glUseProgram(surface_program_.name());
  draw_layer(Layer::solid, chequered_);
  draw_layer(Layer::floor, chequered_);

  glUseProgram(sky_program_.name());
  glBindVertexArray(no_vertices_.name());
  glDrawArrays(GL_TRIANGLES, 0, 3);

  glUseProgram(surface_program_.name());
  glUniform1i(chequered_, GL_FALSE);
  draw_blended(Layer::glass);
}

// Most contacts lie between bodies, where they would be hidden.
void Renderer::draw_marks() const {
  glClear(GL_DEPTH_BUFFER_BIT);
  glUseProgram(mark_program_.name());
  draw_blended(Layer::veil);
  draw_layer(Layer::mark);
}

void Renderer::draw_layer(Layer layer, GLint chequered) const {
  for (const BatchBuffers& batch : batches_) {
    if (!batch.shows(layer)) continue;
    glUniform1i(chequered, batch.model().chequered ? GL_TRUE : GL_FALSE);  // -1 is ignored.
    batch.draw();
  }
}

void Renderer::draw_blended(Layer layer) const {
  glEnable(GL_BLEND);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
  glDepthMask(GL_FALSE);
  draw_layer(layer);
  glDepthMask(GL_TRUE);
  glDisable(GL_BLEND);
}

}  // namespace stiction::viewer
