#include "render/gl.hpp"

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "stiction/kernels/errors.hpp"

namespace stiction::viewer {
namespace {

void attach_shader(GLuint program, GLenum stage, std::initializer_list<const char*> pieces) {
  std::vector<const char*> source{"#version 330 core\n"};
  source.insert(source.end(), pieces);
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, static_cast<GLsizei>(source.size()), source.data(), nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  glDeleteShader(shader);  // It lives as long as the program.

  GLint compiled = GL_FALSE;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled == GL_TRUE) return;
  std::array<char, 2048> log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  throw DeviceError(std::string("OpenGL refused a shader: ") + log.data());
}

}  // namespace

GlObject::GlObject(Kind kind) : kind_(kind) {
  switch (kind) {
    case Kind::buffer:
      glGenBuffers(1, &name_);
      break;
    case Kind::vertex_array:
      glGenVertexArrays(1, &name_);
      break;
    case Kind::texture:
      glGenTextures(1, &name_);
      break;
    case Kind::renderbuffer:
      glGenRenderbuffers(1, &name_);
      break;
    case Kind::framebuffer:
      glGenFramebuffers(1, &name_);
      break;
    case Kind::program:
      name_ = glCreateProgram();
  }
}

GlObject::~GlObject() {
  switch (kind_) {
    case Kind::buffer:
      glDeleteBuffers(1, &name_);
      break;
    case Kind::vertex_array:
      glDeleteVertexArrays(1, &name_);
      break;
    case Kind::texture:
      glDeleteTextures(1, &name_);
      break;
    case Kind::renderbuffer:
      glDeleteRenderbuffers(1, &name_);
      break;
    case Kind::framebuffer:
      glDeleteFramebuffers(1, &name_);
      break;
    case Kind::program:
      glDeleteProgram(name_);
  }
}

GlObject link_program(std::initializer_list<const char*> vertex,
                      std::initializer_list<const char*> fragment) {
  GlObject program(GlObject::Kind::program);
  attach_shader(program.name(), GL_VERTEX_SHADER, vertex);
  attach_shader(program.name(), GL_FRAGMENT_SHADER, fragment);
  glLinkProgram(program.name());
  GLint linked = GL_FALSE;
  glGetProgramiv(program.name(), GL_LINK_STATUS, &linked);
  if (linked == GL_TRUE) return program;
  std::array<char, 2048> log{};
  glGetProgramInfoLog(program.name(), log.size(), nullptr, log.data());
  throw DeviceError(std::string("OpenGL could not link the shaders: ") + log.data());
}

void require_complete_framebuffer() {
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE) return;
  throw DeviceError(
      "OpenGL cannot draw a picture this large; try a lower --width, --height or --samples");
}

bool renders_in_software() {
  const std::string_view name = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
  return name.starts_with("llvmpipe") || name.starts_with("softpipe");
}

}  // namespace stiction::viewer
