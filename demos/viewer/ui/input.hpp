#pragma once

#include <array>
#include <optional>

#include "ui/session.hpp"

namespace stiction::viewer {

struct Binding {
  const char* input;
  const char* effect;
};

/// What Input does, in words for the screen.
inline constexpr std::array<Binding, 15> kBindings{{{"Drag", "pull a body"},
                                                    {"Right drag", "orbit"},
                                                    {"Shift drag", "pan"},
                                                    {"Wheel", "zoom"},
                                                    {"B", "throw a ball"},
                                                    {"Space", "pause"},
                                                    {"N", "step"},
                                                    {"R", "reset"},
                                                    {"F", "frame"},
                                                    {"[ ]", "scene"},
                                                    {"S", "side by side"},
                                                    {"1-5", "overlays"},
                                                    {"P", "picture"},
                                                    {"H", "hide"},
                                                    {"Q", "quit"}}};

struct OverlayChoice {
  const char* name;  ///< On the command line.
  const char* label;
  bool Overlays::*shown;
};

/// In the order of their keys.
inline constexpr std::array<OverlayChoice, 5> kOverlayChoices{
    {{"forces", "Forces", &Overlays::forces},
     {"slip", "Stick or slip", &Overlays::slip},
     {"cones", "Friction cones", &Overlays::cones},
     {"colours", "Graph colours", &Overlays::colours},
     {"stability", "Stability", &Overlays::stability}}};

/// Turns keys and the pointer into changes of a session. It knows no window system.
class Input {
 public:
  enum class Drag : std::uint8_t { pull, orbit, pan };

  explicit Input(Session& session) : session_(&session) {}

  /// By character, so that the letters are right on any layout of keyboard.
  void type(char32_t character);

  void move_to(const vec2& pointer);
  void press(Drag drag);
  void release();
  void scroll(float notches);
  /// A pull that found no body goes on as an orbit.
  void miss();

  [[nodiscard]] bool wants_to_quit() const { return quit_; }

 private:
  [[nodiscard]] std::optional<int> side_under_pointer() const;
  [[nodiscard]] PointerRay ray_in(int side, const vec2& pixel) const;
  void throw_ball();
  void browse(int by);

  Session* session_;
  vec2 pointer_{-1};
  std::optional<Drag> drag_;
  int dragged_side_ = 0;
  bool quit_ = false;
};

}  // namespace stiction::viewer
