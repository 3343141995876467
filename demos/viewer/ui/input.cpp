#include "ui/input.hpp"

#include <utility>

#include "stage/programme.hpp"

namespace stiction::viewer {
namespace {

constexpr float kRadiansPerHeight = 3;
constexpr float kZoomPerNotch = 1.14;

}  // namespace

void Input::type(char32_t character) {
  Session& session = *session_;
  if (session.panel_has_input) return;
  if (character >= '1' && character < '1' + kOverlayChoices.size()) {
    bool& shown = session.orders.overlays.*kOverlayChoices[character - '1'].shown;
    shown = !shown;
  }
  std::string& solver = session.orders.options.solver;
  switch (character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character) {
    case ' ':
      session.paused = !session.paused;
      break;
    case 'N':
      return session.step_once();
    case 'R':
      session.orders.events.reset = true;
      break;
    case 'B':
      return throw_ball();
    case 'F':
      session.orders.events.frame = true;
      break;
    case '[':
      return browse(-1);
    case ']':
      return browse(1);
    case 'S':
      solver = solver == kBothSolvers ? "stiction" : kBothSolvers;
      break;
    case 'P':
      session.orders.events.list_poses = true;
      break;
    case 'H':
      session.shows_panel = !session.shows_panel;
      break;
    case 'Q':
      quit_ = true;
      break;
    default:
      break;
  }
}

void Input::move_to(const vec2& pointer) {
  const vec2 moved = (pointer - std::exchange(pointer_, pointer)) / session_->layout.window.y;
  if (drag_ == Drag::orbit) session_->camera.turn(kRadiansPerHeight * vec2(-moved.x, moved.y));
  if (drag_ == Drag::pan) session_->camera.pan(moved);
  if (drag_ == Drag::pull) session_->orders.events.pull = ray_in(dragged_side_, pointer).ray;
}

void Input::press(Drag drag) {
  const std::optional<int> side = side_under_pointer();
  if (!side || drag_) return;
  drag_ = drag;
  dragged_side_ = *side;
  if (drag != Drag::pull) return;
  Events& events = session_->orders.events;
  events.grab = ray_in(*side, pointer_);
  events.pull.reset();
  events.release = false;
}

void Input::release() {
  if (std::exchange(drag_, std::nullopt) == Drag::pull) session_->orders.events.release = true;
}

void Input::scroll(float notches) {
  if (side_under_pointer()) session_->camera.magnify(std::pow(kZoomPerNotch, notches));
}

void Input::miss() {
  const bool grabbed_again = session_->orders.events.grab.has_value();
  if (drag_ == Drag::pull && !grabbed_again) drag_ = Drag::orbit;
}

std::optional<int> Input::side_under_pointer() const {
  for (int side = 0; side < session_->snapshot.side_count && !session_->panel_has_input; ++side) {
    if (session_->layout.views[side].contains(pointer_)) return side;
  }
  return std::nullopt;
}

PointerRay Input::ray_in(int side, const vec2& pixel) const {
  return {side, session_->camera.ray_through(pixel, session_->layout.views[side])};
}

void Input::throw_ball() {
  const int last = session_->snapshot.side_count - 1;
  const Rectangle& view = session_->layout.views[last];
  const std::optional<int> side = side_under_pointer();
  session_->orders.events.ball =
      side ? ray_in(*side, pointer_) : ray_in(last, view.corner + view.size / 2.0F);
}

void Input::browse(int by) {
  const std::span<const Act> acts = programme();
  const Act* const now = act_named(session_->orders.options.scene);
  const std::ptrdiff_t next = now != nullptr ? now - acts.data() + by : 0;
  session_->open(acts[(next + std::ssize(acts)) % std::ssize(acts)].name);
}

}  // namespace stiction::viewer
