#include "render/batch_buffers.hpp"

#include <cstddef>

namespace stiction::viewer {
namespace {

template <class Element>
GLsizeiptr bytes_of(const std::vector<Element>& elements) {
  return static_cast<GLsizeiptr>(elements.size() * sizeof(Element));
}

/// Describes a field of the bound buffer's elements to the shaders.
template <class Element>
void describe_field(GLuint location, std::size_t offset, int count, GLenum type = GL_FLOAT) {
  glEnableVertexAttribArray(location);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
  const auto* const start = reinterpret_cast<const void*>(offset);
  glVertexAttribPointer(location, count, type, GL_TRUE, sizeof(Element), start);
  glVertexAttribDivisor(location, std::is_same_v<Element, Instance> ? 1 : 0);
}

}  // namespace

BatchBuffers::BatchBuffers() {
  glBindVertexArray(layout_.name());
  glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, indices_.name());
  glBindBuffer(GL_ARRAY_BUFFER, vertices_.name());
  describe_field<Vertex>(0, offsetof(Vertex, position), 3);
  describe_field<Vertex>(1, offsetof(Vertex, normal), 3);
  describe_field<Vertex>(2, offsetof(Vertex, inset), 4);
  glBindBuffer(GL_ARRAY_BUFFER, instances_.name());
  for (GLuint axis = 0; axis < 3; ++axis) {
    describe_field<Instance>(3 + axis, offsetof(Instance, axes) + axis * sizeof(vec3), 3);
  }
  describe_field<Instance>(6, offsetof(Instance, origin), 3);
  describe_field<Instance>(7, offsetof(Instance, stretch), 2);
  describe_field<Instance>(8, offsetof(Instance, colour), 4, GL_UNSIGNED_BYTE);
}

void BatchBuffers::upload(const Batch& batch) {
  count_ = batch.instances.size();
  if (count_ == 0) return;
  glBindVertexArray(layout_.name());
  glBindBuffer(GL_ARRAY_BUFFER, vertices_.name());
  if (model_ != batch.model) {
    model_ = batch.model;
    const Mesh& mesh = model_->mesh;
    const GLenum usage = batch.vertices.empty() ? GL_STATIC_DRAW : GL_DYNAMIC_DRAW;
    glBufferData(GL_ARRAY_BUFFER, bytes_of(mesh.vertices), mesh.vertices.data(), usage);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, bytes_of(mesh.indices), mesh.indices.data(),
                 GL_STATIC_DRAW);
  }
  if (!batch.vertices.empty()) {
    glBufferSubData(GL_ARRAY_BUFFER, 0, bytes_of(batch.vertices), batch.vertices.data());
  }

  glBindBuffer(GL_ARRAY_BUFFER, instances_.name());
  if (count_ > capacity_) {
    capacity_ = count_ + count_ / 2;
    glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(capacity_ * sizeof(Instance)), nullptr,
                 GL_DYNAMIC_DRAW);
  }
  glBufferSubData(GL_ARRAY_BUFFER, 0, bytes_of(batch.instances), batch.instances.data());
}

void BatchBuffers::draw() const {
  model_->two_sided ? glDisable(GL_CULL_FACE) : glEnable(GL_CULL_FACE);
  glBindVertexArray(layout_.name());
  glDrawElementsInstanced(GL_TRIANGLES, static_cast<GLsizei>(model_->mesh.indices.size()),
                          GL_UNSIGNED_INT, nullptr, static_cast<GLsizei>(count_));
}

}  // namespace stiction::viewer
