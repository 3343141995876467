#include "ui/session.hpp"

#include <algorithm>
#include <utility>

#include "stage/programme.hpp"

namespace stiction::viewer {

void Session::adopt_snapshot() {
  camera.set_up(snapshot.facts.up);
  if (snapshot.framing) camera.frame(*snapshot.framing);
  if (snapshot.refusal.empty()) return;
  orders.options = snapshot.options;
  tell(snapshot.refusal + "\nThe scene runs on as it was.", /*is_error=*/true);
}

void Session::lay_out(const vec2& window, float em) {
  constexpr float kPanelEms = 18.5;
  constexpr float kDivider = 2;
  const float panel = shows_panel ? std::round(std::min(kPanelEms * em, window.x / 2)) : 0;
  const float whole = window.x - panel;
  const float width = snapshot.side_count > 1 ? std::floor((whole - kDivider) / 2) : whole;
  const vec2 size(std::max(width, 1.0F), window.y);
  layout = {.window = window,
            .panel = {{0, 0}, {panel, window.y}},
            .views = {{{{panel, 0}, size}, {{window.x - size.x, 0}, size}}}};
  camera.set_aspect(layout.views[0].aspect());
}

void Session::open(const std::string& scene) {
  orders.options = moved_to(orders.options, scene);
  orders.events.reset = true;
  message = {};
}

void Session::step_once() {
  paused = true;
  ++orders.events.steps;
}

void Session::tell(std::string text, bool is_error) {
  message = {std::move(text), is_error, is_error ? 12.0F : 4.0F};
}

}  // namespace stiction::viewer
