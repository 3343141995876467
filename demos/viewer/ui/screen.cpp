#include "ui/screen.hpp"

#include <backends/imgui_impl_opengl3.h>

#include "stiction/kernels/errors.hpp"
#include "ui/captions.hpp"
#include "ui/theme.hpp"

namespace stiction::viewer {

Screen::Screen(int samples, float scale, float density) : canvas_(samples) {
  ImGui::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  apply_theme(scale, density);
  if (!ImGui_ImplOpenGL3_Init("#version 330 core")) {
    ImGui::DestroyContext();
    throw DeviceError("libGL.so.1 was not found. On Debian or Ubuntu, install libgl1");
  }
}

Screen::~Screen() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui::DestroyContext();
}

void Screen::draw(Session& session, const vec2& size, const glm::ivec2& pixels) {
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = to_imgui(size);
  io.DisplayFramebufferScale = to_imgui(vec2(pixels) / size);
  ImGui_ImplOpenGL3_NewFrame();
  ImGui::NewFrame();

  session.lay_out(size, ImGui::GetFontSize());
  if (session.shows_panel) panel_.show(session);
  session.panel_has_input = io.WantTextInput || ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  show_captions(session);
  session.message.seconds_left -= io.DeltaTime;
  ImGui::Render();

  canvas_.begin(pixels);
  draw_views(session, pixels);
  canvas_.resolve();
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

void Screen::draw_views(const Session& session, const glm::ivec2& pixels) {
  const float density = static_cast<float>(pixels.x) / session.layout.window.x;
  for (int side = 0; side < session.snapshot.side_count; ++side) {
    const Rectangle& view = session.layout.views[side];
    renderers_[side].draw(session.snapshot.sides[side].list, session.camera,
                          {density * view.corner.x, 0, density * view.size.x, pixels.y});
  }
}

}  // namespace stiction::viewer
