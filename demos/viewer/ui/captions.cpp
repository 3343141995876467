#include "ui/captions.hpp"

#include <algorithm>
#include <limits>

#include "ui/input.hpp"
#include "ui/plots.hpp"
#include "ui/theme.hpp"

namespace stiction::viewer {
namespace {

struct Line {
  const char* text;
  Colour colour = theme::kText;
  bool is_title = false;
};

ImDrawList& backdrop() { return *ImGui::GetBackgroundDrawList(); }
float margin() { return std::round(0.6F * ImGui::GetFontSize()); }

void draw_plate(const vec2& corner, const vec2& size) {
  backdrop().AddRectFilled(to_imgui(corner), to_imgui(corner + size), packed(theme::kCard),
                           0.6F * margin());
}

ImFont& font_of(const Line& line) { return line.is_title ? *title_font() : *ImGui::GetFont(); }
float height_of(const Line& line) {
  return font_of(line).FontSize * ImGui::GetIO().FontGlobalScale;
}

/// `pivot` says which point of the card is at `place`, from (0, 0) to (1, 1). Returns its height.
float draw_card(const vec2& place, const vec2& pivot, float widest,
                std::initializer_list<Line> lines) {
  const vec2 padding(margin(), std::round(margin() / 2));
  const float wrap = std::max(widest - 2 * padding.x, 1.0F);
  const auto size_of = [wrap](const Line& line) {
    return to_glm(font_of(line).CalcTextSizeA(height_of(line), std::numeric_limits<float>::max(),
                                              wrap, line.text));
  };
  vec2 size(0);
  for (const Line& line : lines) {
    size = {std::max(size.x, size_of(line).x), size.y + size_of(line).y};
  }
  size += 2.0F * padding;
  vec2 at = glm::round(place - pivot * size);
  draw_plate(at, size);
  at += padding;
  for (const Line& line : lines) {
    backdrop().AddText(&font_of(line), height_of(line), to_imgui(at), packed(line.colour),
                       line.text, nullptr, wrap);
    at.y += size_of(line).y;
  }
  return size.y;
}

Text effort_of(const Snapshot& snapshot, const Side& side) {
  const Options& options = snapshot.options;
  if (!side.result || options.iterations || options.tolerance == 0.0) {
    return Text("{} iterations", snapshot.facts.iterations);
  }
  return Text("tolerance {:.0e}", snapshot.facts.tolerance);
}

Text progress_of(const Snapshot& snapshot, const Side& side) {
  if (!side.result || snapshot.steps == 0) return Text("{} contacts", side.contacts);
  const Result& result = *side.result;
  return Text("{} contacts, {} on the {}", side.contacts, to_string(result.status),
              result.backend == Backend::cuda ? "GPU" : "CPU");
}

void draw_verdict(const std::optional<Opinion>& opinion, const vec2& place, float widest) {
  const auto card = [&](std::initializer_list<Line> lines) {
    draw_card(place, {0, 0}, widest, lines);
  };
  if (!opinion) return card({{"Judging...", theme::kDimText}});
  if (!opinion->stands) return card({{"No verdict", theme::kDimText}});
  if (!*opinion->stands) {
    return card({{"Falls", theme::kWarning, true}, {"No forces can hold the red bodies"}});
  }
  const Line stands{"Stands", theme::kOurs, true};
  if (!opinion->margin_degrees) return card({stands});
  if (*opinion->margin_degrees >= 180) return card({stands, {"At any tilt"}});
  card({stands, {Text("Amber gives way at a tilt of {:.1f}°", *opinion->margin_degrees).c_str()}});
}

void draw_side(const Session& session, int index) {
  const Snapshot& snapshot = session.snapshot;
  const Side& side = snapshot.sides[index];
  const Rectangle& view = session.layout.views[index];
  const float widest = view.size.x - 2 * margin();
  const Text title("{}", side.title);
  const Text effort = effort_of(snapshot, side);
  const Line first{title.c_str(), colour_of_side(snapshot, index), true};
  vec2 place = view.corner + margin();
  place.y +=
      session.shows_panel
          ? draw_card(
                place, {0, 0}, widest,
                {first, {effort.c_str()}, {progress_of(snapshot, side).c_str(), theme::kDimText}})
          : draw_card(place, {0, 0}, widest, {first, {effort.c_str()}});
  if (session.orders.overlays.stability && !snapshot.facts.is_elastic &&
      !snapshot.facts.has_own_engine) {
    draw_verdict(side.opinion, place + vec2(0, margin() / 2), widest);
  }
}

/// Returns the height that they take at the bottom of `area`.
float draw_keys(const Rectangle& area) {
  const float em = ImGui::GetFontSize();
  const auto flow = [&](const vec2& start, bool draws) {
    vec2 at(0);
    for (const Binding& binding : kBindings) {
      const float key = ImGui::CalcTextSize(binding.input).x + em / 4;
      const float width = key + ImGui::CalcTextSize(binding.effect).x;
      if (at.x > 0 && at.x + width > area.size.x - 2 * margin()) at = {0, at.y + em};
      if (draws) {
        backdrop().AddText(to_imgui(start + at), packed(theme::kOurs), binding.input);
        backdrop().AddText(to_imgui(start + at + vec2(key, 0)), packed(theme::kText),
                           binding.effect);
      }
      at.x += width + em;
    }
    return at.y + em + margin();
  };
  const float height = flow({}, false);
  const vec2 corner(area.corner.x, area.size.y - height);
  backdrop().AddRectFilled(to_imgui(corner), to_imgui(area.corner + area.size),
                           packed(theme::kField));
  flow(corner + vec2(margin(), margin() / 2), true);
  return height;
}

/// Its entries pile up from `place`, the bottom right corner.
void draw_legend(const Session& session, vec2 place) {
  const Snapshot& snapshot = session.snapshot;
  if (snapshot.facts.has_own_engine) return;
  const Overlays& overlays = session.orders.overlays;
  const auto entry = [&](Colour colour, const Text& text) {
    const float em = ImGui::GetFontSize();
    const vec2 size(ImGui::CalcTextSize(text.c_str()).x + 2 * em, em + margin() / 2);
    const vec2 corner = place - size;
    draw_plate(corner, size);
    colour.alpha = 255;
    backdrop().AddCircleFilled(to_imgui(corner + vec2(0.75F * em, size.y / 2)), 0.3F * em,
                               packed(colour));
    backdrop().AddText(to_imgui(corner + vec2(1.4F * em, margin() / 4)), packed(theme::kText),
                       text.c_str());
    place.y -= size.y + 2;
  };
  if (snapshot.facts.is_elastic && !overlays.marks_contacts()) {
    entry(palette::kSlips, Text("high stress"));
  } else if (overlays.colours && !snapshot.facts.is_elastic) {
    const Side& ours = snapshot.shown().back();
    entry(palette::kGraph[0], ours.result ? Text("{} colours, swept in turn", ours.colours)
                                          : Text("Bullet's solver has no colours"));
  }
  if (overlays.cones) entry(palette::kCone, Text("friction cone"));
  if (overlays.slip) {
    entry(palette::kSlips, Text("slips"));
    entry(palette::kSticks, Text("sticks"));
  }
  if (overlays.forces) entry(palette::kForce, Text("force, up to {:.4g} N", snapshot.full_force));
}

Text clock_of(const Session& session) {
  const Snapshot& snapshot = session.snapshot;
  const double seconds = static_cast<double>(snapshot.steps) * snapshot.options.step_seconds;
  if (session.paused) return Text("{:.2f} s, paused", seconds);
  if (session.speed < 0.9F) {
    return Text("{:.1f} s, at {:.0f}% of real time", seconds, 100 * session.speed);
  }
  return Text("{:.1f} s", seconds);
}

}  // namespace

void show_captions(const Session& session) {
  const Rectangle area = session.layout.scenery();
  for (int side = 0; side < session.snapshot.side_count; ++side) draw_side(session, side);

  const float bottom = area.size.y - margin() - (session.shows_panel ? draw_keys(area) : 0);
  draw_legend(session, {area.corner.x + area.size.x - margin(), bottom});
  draw_card({area.corner.x + margin(), bottom}, {0, 1}, area.size.x, {{clock_of(session).c_str()}});
  if (const Message& message = session.message; message.seconds_left > 0) {
    draw_card({area.corner.x + area.size.x / 2, bottom - 4 * margin()}, {0.5, 1},
              0.8F * area.size.x,
              {{message.text.c_str(), message.is_error ? theme::kWarning : theme::kText}});
  }
}

}  // namespace stiction::viewer
