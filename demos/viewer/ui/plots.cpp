#include "ui/plots.hpp"

#include <algorithm>
#include <cstdint>

#include "ui/theme.hpp"

namespace stiction::viewer {
namespace {

enum class Axis : std::uint8_t { logarithmic, linear };

struct Plot {
  const char* title;
  std::optional<float> Sample::*value;
  float unit;   ///< The factor on a sample.
  float least;  ///< The lowest value of a logarithmic axis, or the finest step of a linear one.
  Axis axis = Axis::logarithmic;
};

constexpr std::array<Plot, 4> kPlots{{{"Solver, ms", &Sample::seconds, 1e3, 1e-3},
                                      {"Error", &Sample::error, 1, 1e-9},
                                      {"Overlap, mm", &Sample::penetration, 1e3, 1e-3},
                                      {"Energy, kJ", &Sample::energy, 1e-3, 1e-5, Axis::linear}}};

std::optional<float> value_at(const Plot& plot, const History& history, int age) {
  if (age >= history.size()) return std::nullopt;
  const std::optional<float>& value = history.aged(age).*plot.value;
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return *value * plot.unit;
}

/// Where a value lies along the axis.
float level_of(const Plot& plot, float value) {
  return plot.axis == Axis::linear ? value : std::log10(std::max(value, plot.least));
}

/// Widens a range of levels to powers of ten, or on a linear axis to two digits, so that rounding
/// errors do not fill the plot.
vec2 rounded_out(const Plot& plot, const vec2& range) {
  float step = 1;
  if (plot.axis == Axis::linear) {
    const float largest = std::max({-range[0], range[1], 10 * plot.least});
    step = std::pow(10.0F, std::floor(std::log10(largest)) - 1);
  }
  return step * (glm::floor(range / step) + vec2(0, 1));
}

/// The levels at the bottom and the top, if there is anything to plot.
std::optional<vec2> range_of(const Plot& plot, const Snapshot& snapshot) {
  std::optional<vec2> range;
  for (const Side& side : snapshot.shown()) {
    for (int age = 0; age < side.history.size(); ++age) {
      const std::optional<float> value = value_at(plot, side.history, age);
      if (!value) continue;
      const float level = level_of(plot, *value);
      const vec2 known = range.value_or(vec2(level));
      range = vec2(std::min(known[0], level), std::max(known[1], level));
    }
  }
  return range ? std::optional(rounded_out(plot, *range)) : std::nullopt;
}

void show_heading(const Plot& plot, const Snapshot& snapshot) {
  ImGui::TextDisabled("%s", plot.title);
  const float right = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x;
  for (int side = 0; side < snapshot.side_count; ++side) {
    const std::optional<float> value = value_at(plot, snapshot.sides[side].history, 0);
    if (!value) continue;
    const Text text("{:.3g}", *value);
    const auto columns = static_cast<float>(snapshot.side_count - 1 - side);
    ImGui::SameLine(right - columns * 4.2F * ImGui::GetFontSize() -
                    ImGui::CalcTextSize(text.c_str()).x);
    ImGui::TextColored(spread(colour_of_side(snapshot, side)), "%s", text.c_str());
  }
}

void draw_axis(const Plot& plot, const Rectangle& box, const vec2& range) {
  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  const float size = 0.75F * ImGui::GetFontSize();
  for (int end = 0; end < 2; ++end) {
    const vec2 at = box.corner + vec2(size / 4, end == 0 ? box.size.y - size : 0);
    const double value = plot.axis == Axis::linear ? range[end] : std::pow(10.0, range[end]);
    canvas.AddText(nullptr, size, to_imgui(at), packed(theme::kDimText),
                   Text("{:g}", value).c_str());
  }
}

void draw_curve(const Plot& plot, const History& history, const Rectangle& box, const vec2& range,
                Colour colour) {
  ImDrawList& canvas = *ImGui::GetWindowDrawList();
  std::optional<vec2> newer;
  for (int age = 0; age < history.size(); ++age) {
    const std::optional<float> value = value_at(plot, history, age);
    if (!value) continue;
    const vec2 share(static_cast<float>(age) / (History::kLength - 1),
                     (level_of(plot, *value) - range[0]) / (range[1] - range[0]));
    const vec2 point = box.corner + 2.0F + (box.size - 4.0F) * (1.0F - share);
    if (newer) canvas.AddLine(to_imgui(*newer), to_imgui(point), packed(colour), 1.4F);
    newer = point;
  }
}

void show_plot(const Plot& plot, const Snapshot& snapshot, float height) {
  show_heading(plot, snapshot);
  const Rectangle box{to_glm(ImGui::GetCursorScreenPos()),
                      {ImGui::GetContentRegionAvail().x, height}};
  ImGui::Dummy(to_imgui(box.size));
  ImGui::GetWindowDrawList()->AddRectFilled(to_imgui(box.corner), to_imgui(box.corner + box.size),
                                            packed(rgb(0x131820)), ImGui::GetStyle().FrameRounding);
  const std::optional<vec2> range = range_of(plot, snapshot);
  if (!range) return;
  for (int side = 0; side < snapshot.side_count; ++side) {
    draw_curve(plot, snapshot.sides[side].history, box, *range, colour_of_side(snapshot, side));
  }
  draw_axis(plot, box, *range);
}

}  // namespace

Colour colour_of_side(const Snapshot& snapshot, int side) {
  const bool is_ours = side == snapshot.side_count - 1 && snapshot.sides[side].result;
  return is_ours ? theme::kOurs : theme::kRival;
}

void show_plots(const Snapshot& snapshot) {
  const std::span plots = std::span(kPlots).first(snapshot.facts.is_elastic ? 2 : kPlots.size());
  const float em = ImGui::GetFontSize();
  const float each = ImGui::GetContentRegionAvail().y / static_cast<float>(plots.size());
  const float height = std::clamp(each - em - 2 * ImGui::GetStyle().ItemSpacing.y, 2 * em, 6 * em);
  for (const Plot& plot : plots) show_plot(plot, snapshot, std::floor(height));
}

}  // namespace stiction::viewer
