#include "render/canvas.hpp"

#include <stb_image_write.h>

#include <algorithm>
#include <new>
#include <string>

#include "stiction/lcp/io.hpp"

namespace stiction::viewer {
namespace {

constexpr int kChannels = 3;

}  // namespace

void write_png(const std::filesystem::path& path, const Picture& picture) {
  std::string file;
  const auto append = [](void* context, void* data, int size) {
    static_cast<std::string*>(context)->append(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &file, picture.width, picture.height, kChannels,
                             picture.bytes.data(), kChannels * picture.width) == 0) {
    throw std::bad_alloc();
  }
  io::write_text(path, [&file] { return std::exchange(file, {}); });
}

Canvas::Canvas(int samples) {
  glGetIntegerv(GL_MAX_SAMPLES, &samples_);
  samples_ = samples > 1 ? std::min(samples, samples_) : 0;
}

void Canvas::allocate() {
  const auto attach = [this](const GlObject& buffer, GLenum place, GLenum format, int samples) {
    glBindRenderbuffer(GL_RENDERBUFFER, buffer.name());
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, size_.x, size_.y);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, place, GL_RENDERBUFFER, buffer.name());
  };
  glBindFramebuffer(GL_FRAMEBUFFER, resolved_.name());
  attach(resolved_colour_, GL_COLOR_ATTACHMENT0, GL_RGBA8, 0);
  require_complete_framebuffer();
  glBindFramebuffer(GL_FRAMEBUFFER, sampled_.name());
  attach(sampled_colour_, GL_COLOR_ATTACHMENT0, GL_RGBA8, samples_);
  attach(sampled_depth_, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24, samples_);
  require_complete_framebuffer();
}

void Canvas::begin(const glm::ivec2& size) {
  if (std::exchange(size_, size) != size) allocate();
  glBindFramebuffer(GL_FRAMEBUFFER, sampled_.name());
  glClearColor(0, 0, 0, 1);
  glClear(GL_COLOR_BUFFER_BIT);
}

void Canvas::copy(const GlObject& from, GLuint to) const {
  glBindFramebuffer(GL_FRAMEBUFFER, to);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, from.name());
  glBlitFramebuffer(0, 0, size_.x, size_.y, 0, 0, size_.x, size_.y, GL_COLOR_BUFFER_BIT,
                    GL_NEAREST);
}

void Canvas::resolve() { copy(sampled_, resolved_.name()); }

void Canvas::copy_to_window() const { copy(resolved_, 0); }

Picture Canvas::read() const {
  const std::ptrdiff_t row = kChannels * size_.x;
  Picture picture{size_.x, size_.y, std::vector<std::uint8_t>(row * size_.y)};
  glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved_.name());
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, size_.x, size_.y, GL_RGB, GL_UNSIGNED_BYTE, picture.bytes.data());
  for (int y = 0; y < size_.y / 2; ++y) {  // OpenGL's rows run upwards.
    const auto top = picture.bytes.begin() + y * row;
    std::swap_ranges(top, top + row, picture.bytes.end() - (y + 1) * row);
  }
  return picture;
}

}  // namespace stiction::viewer
