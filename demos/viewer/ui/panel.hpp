#pragma once

#include <optional>

#include "ui/session.hpp"

namespace stiction::viewer {

/// The menus, sliders and plots at the left of the window.
class Panel {
 public:
  /// Within an ImGui frame.
  void show(Session& session);

 private:
  void show_scene(Session& session);
  void show_solver(Session& session) const;

  bool has_gpu_ = Device::cuda_count() > 0;
  // These two restart the scene, so they take effect when the slider is let go.
  std::optional<int> dragged_size_;
  std::optional<double> dragged_mass_ratio_;
};

}  // namespace stiction::viewer
