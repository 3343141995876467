#pragma once

#include <memory>

#include "render/draw_list.hpp"
#include "render/gl.hpp"

namespace stiction::viewer {

/// A batch in OpenGL's memory.
class BatchBuffers {
 public:
  BatchBuffers();

  /// Sends the instances, and the mesh only if it has changed.
  void upload(const Batch& batch);

  [[nodiscard]] bool shows(Layer layer) const { return count_ > 0 && model_->layer == layer; }
  [[nodiscard]] const Model& model() const { return *model_; }

  /// All instances in one call.
  void draw() const;

 private:
  GlObject layout_{GlObject::Kind::vertex_array};
  GlObject vertices_{GlObject::Kind::buffer};
  GlObject indices_{GlObject::Kind::buffer};
  GlObject instances_{GlObject::Kind::buffer};
  std::shared_ptr<const Model> model_;
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
};

}  // namespace stiction::viewer
