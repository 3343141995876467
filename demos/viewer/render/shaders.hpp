#pragma once

// Pieces of GLSL 3.30. Light is linear until encoded().

namespace stiction::viewer::glsl {

/// As struct Surroundings in renderer.cpp.
inline constexpr const char* kSurroundings = R"(
layout(std140) uniform Surroundings {
  mat4 world_to_clip;
  mat4 world_to_shadow;
  mat4 sight;
  vec4 eye;
  vec4 up;
  vec4 sun;
  vec4 fill;
  float fog_start;
  float fog_depth;
  float grid_pitch;
  float shadow_texel;
};

vec3 sky_towards(vec3 direction) {
  float height = clamp(dot(normalize(direction), up.xyz), 0.0, 1.0);
  return mix(vec3(0.72, 0.80, 0.88), vec3(0.17, 0.38, 0.74), 1.0 - exp(-5.0 * height));
}

vec3 encoded(vec3 light) { return pow(light, vec3(1.0 / 2.2)); }
)";

/// The fields of Vertex and then of Instance.
inline constexpr const char* kInstanced = R"(
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 inset_and_heat;
layout(location = 3) in mat3 axes;
layout(location = 6) in vec3 origin;
layout(location = 7) in vec2 stretch_and_ruled;
layout(location = 8) in vec4 colour;

vec3 placed() {
  return origin + axes * (position + vec3(0.0, sign(position.y) * stretch_and_ruled.x, 0.0));
}
)";

inline constexpr const char* kShadowVertex = R"(
void main() { gl_Position = world_to_shadow * vec4(placed(), 1.0); }
)";

inline constexpr const char* kShadowFragment = "void main() {}\n";

inline constexpr const char* kSurfaceVertex = R"(
out vec3 point;
out vec3 local;
out vec3 outward;
centroid out vec3 from_edges;
out float heat;
flat out vec4 paint;
flat out float ruled;

void main() {
  point = placed();
  local = position;
  // Normals turn with the inverse transpose, which is in proportion to the cofactors.
  mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
  outward = normalize(cofactors * normal);
  from_edges = inset_and_heat.xyz;
  heat = inset_and_heat.w;
  paint = vec4(pow(colour.rgb, vec3(2.2)), colour.a);
  ruled = stretch_and_ruled.y;
  gl_Position = world_to_clip * vec4(point, 1.0);
}
)";

/// What the fragments of bodies and of marks share.
inline constexpr const char* kSurfaceInputs = R"(
in vec3 point;
in vec3 local;
in vec3 outward;
centroid in vec3 from_edges;
in float heat;
flat in vec4 paint;
flat in float ruled;
out vec4 pixel;

// 1 on an edge. It fades on a face of few pixels, which would be all outline.
float outline() {
  vec3 per_pixel = max(fwidth(from_edges), 1e-6);
  vec3 line = (1.0 - smoothstep(0.4, 1.5, from_edges / per_pixel)) *
              (1.0 - smoothstep(0.08, 0.4, per_pixel));
  return max(line.x, max(line.y, line.z));
}
)";

inline constexpr const char* kSurfaceFragment = R"(
uniform sampler2DShadow shadow_map;
uniform bool chequered;

// The lookup starts a little off the surface, or that would shade itself.
float sunlit(vec3 n) {
  vec3 at = (world_to_shadow * vec4(point + 3.0 * shadow_texel * n, 1.0)).xyz;
  float outside = smoothstep(0.9, 1.0, max(abs(at.x), abs(at.y)));
  at = min(0.5 * at + 0.5, 1.0);
  vec2 spacing = 1.25 / vec2(textureSize(shadow_map, 0));
  float sum = 0.0;
  for (int x = -1; x <= 1; ++x) {
    for (int y = -1; y <= 1; ++y) sum += texture(shadow_map, at + vec3(spacing * vec2(x, y), 0.0));
  }
  return mix(sum / 9.0, 1.0, outside);
}

// Lines fade before they come close enough to shimmer, and on faces that lie along them.
float grid(float pitch, vec3 n) {
  vec3 cells = point / pitch;
  vec3 per_pixel = max(fwidth(cells), 1e-6);
  vec3 line = (1.0 - smoothstep(0.0, 1.1, abs(fract(cells + 0.5) - 0.5) / per_pixel)) *
              (1.0 - smoothstep(0.03, 0.25, per_pixel)) * (1.0 - smoothstep(0.7, 0.9, abs(n)));
  return max(line.x, max(line.y, line.z));
}

vec3 heated(vec3 cold) {
  vec3 warm = mix(cold, vec3(0.85, 0.62, 0.12), smoothstep(0.0, 0.5, heat));
  return mix(warm, vec3(0.75, 0.05, 0.03), smoothstep(0.5, 1.0, heat));
}

float octant() {
  vec3 side = clamp(local / max(fwidth(local), 1e-6), -1.0, 1.0);
  return 0.5 + 0.5 * side.x * side.y * side.z;
}

void main() {
  vec3 n = normalize(gl_FrontFacing ? outward : -outward);
  vec3 ray = point - eye.xyz;
  float edge = outline();
  vec3 albedo = heated(paint.rgb) * (1.0 - 0.5 * edge);
  albedo *= 1.0 - ruled * max(0.13 * grid(grid_pitch, n), 0.26 * grid(5.0 * grid_pitch, n));
  if (chequered) albedo *= 1.0 - 0.3 * octant();

  float sunshine = max(dot(n, sun.xyz), 0.0) * sunlit(n);
  vec3 ambient = mix(vec3(0.27, 0.25, 0.24), vec3(0.40, 0.45, 0.54), 0.5 + 0.5 * dot(n, up.xyz));
  ambient += vec3(0.26, 0.23, 0.19) * max(dot(n, fill.xyz), 0.0);
  float gloss = pow(max(dot(n, normalize(sun.xyz - normalize(ray))), 0.0), 48.0);
  vec3 light = albedo * (ambient + sunshine * vec3(0.78, 0.71, 0.59)) +
               0.16 * (1.0 - ruled) * gloss * sunshine;

  float fog = 1.0 - exp(-max(length(ray) - fog_start, 0.0) / fog_depth);
  pixel = vec4(encoded(mix(light, sky_towards(ray), fog)), max(paint.a, 0.7 * edge));
}
)";

inline constexpr const char* kMarkFragment = R"(
void main() {
  float facing = abs(dot(normalize(outward), normalize(eye.xyz - point)));
  pixel = vec4(encoded(paint.rgb * (0.55 + 0.5 * facing)), max(paint.a, 0.9 * outline()));
}
)";

/// One triangle that covers the view, at the greatest depth.
inline constexpr const char* kSkyVertex = R"(
out vec3 ray;

void main() {
  vec2 corner = vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0);
  ray = mat3(sight) * vec3(corner, 1.0);
  gl_Position = vec4(corner, 1.0, 1.0);
}
)";

inline constexpr const char* kSkyFragment = R"(
in vec3 ray;
out vec4 pixel;

void main() { pixel = vec4(encoded(sky_towards(ray)), 1.0); }
)";

}  // namespace stiction::viewer::glsl
