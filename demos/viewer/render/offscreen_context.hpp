#pragma once

namespace stiction::viewer {

/// An OpenGL 3.3 context that needs no display, and is current for as long as it lives.
class OffscreenContext {
 public:
  /// Throws DeviceError, which says what to install.
  OffscreenContext();
  OffscreenContext(const OffscreenContext&) = delete;
  OffscreenContext& operator=(const OffscreenContext&) = delete;
  ~OffscreenContext();

 private:
  void* display_ = nullptr;
};

}  // namespace stiction::viewer
