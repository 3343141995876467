#include "render/offscreen_context.hpp"

#include <epoxy/egl.h>

#include <array>
#include <vector>

#include "stiction/kernels/errors.hpp"

namespace stiction::viewer {
namespace {

/// Graphics cards come first. Mesa can also draw without any.
std::vector<EGLDisplay> displays_without_windows() {
  const auto has = [](const char* extension) {
    return epoxy_has_egl_extension(EGL_NO_DISPLAY, extension);
  };
  std::vector<EGLDisplay> displays;
  if (!epoxy_has_egl() || !has("EGL_EXT_platform_base")) return displays;
  if (has("EGL_EXT_platform_device")) {
    std::array<EGLDeviceEXT, 8> devices{};
    EGLint count = 0;
    eglQueryDevicesEXT(devices.size(), devices.data(), &count);
    for (EGLint i = 0; i < count; ++i) {
      displays.push_back(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr));
    }
  }
  if (has("EGL_MESA_platform_surfaceless")) {
    displays.push_back(eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr));
  }
  return displays;
}

bool make_context_current(EGLDisplay display) {
  constexpr std::array<EGLint, 5> kNeeds{EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                                         EGL_NONE};
  constexpr std::array<EGLint, 7> kVersion{EGL_CONTEXT_MAJOR_VERSION,
                                           3,
                                           EGL_CONTEXT_MINOR_VERSION,
                                           3,
                                           EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                           EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                           EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  eglChooseConfig(display, kNeeds.data(), &config, 1, &count);
  if (count == 0 || eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) return false;
  EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, kVersion.data());
  return context != EGL_NO_CONTEXT &&
         eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE;
}

}  // namespace

OffscreenContext::OffscreenContext() {
  for (EGLDisplay display : displays_without_windows()) {
    if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE) continue;
    if (make_context_current(display)) {
      display_ = display;
      return;
    }
    eglTerminate(display);
  }
  throw DeviceError(
      "recording needs OpenGL 3.3 through EGL, and no driver offers it. On Debian or Ubuntu, "
      "install libegl1, libegl-mesa0 and libgl1-mesa-dri, which need no graphics card");
}

OffscreenContext::~OffscreenContext() {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglTerminate(display_);
}

}  // namespace stiction::viewer
