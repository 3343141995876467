#include "ui/panel.hpp"

#include <algorithm>
#include <type_traits>

#include "stage/programme.hpp"
#include "ui/input.hpp"
#include "ui/plots.hpp"
#include "ui/theme.hpp"

namespace stiction::viewer {
namespace {

constexpr ImGuiSliderFlags kLinear = ImGuiSliderFlags_AlwaysClamp;
constexpr ImGuiSliderFlags kLogarithmic = kLinear | ImGuiSliderFlags_Logarithmic;

template <class Value>
struct Entry {
  Value value;
  const char* label;
  bool enabled = true;
};

void heading(const char* title) {
  ImGui::Spacing();
  ImGui::Separator();
  ImGui::TextColored(spread(theme::kOurs), "%s", title);
}

/// Starts a row, and returns the identity of the widget that is to fill it.
Text row(const char* label) {
  ImGui::AlignTextToFramePadding();
  ImGui::TextDisabled("%s", label);
  ImGui::SameLine(5.6F * ImGui::GetFontSize());
  ImGui::SetNextItemWidth(-1);
  return Text("##{}", label);
}

template <class Value, class Target>
bool menu(const char* label, Target& target, std::initializer_list<Entry<Value>> entries) {
  const auto* const chosen = std::ranges::find_if(
      entries, [&](const Entry<Value>& entry) { return target == entry.value; });
  if (!ImGui::BeginCombo(row(label).c_str(), chosen != entries.end() ? chosen->label : "")) {
    return false;
  }
  bool changed = false;
  for (const Entry<Value>& entry : entries) {
    const ImGuiSelectableFlags flags = entry.enabled ? 0 : ImGuiSelectableFlags_Disabled;
    if (!ImGui::Selectable(entry.label, &entry == chosen, flags)) continue;
    target = entry.value;
    changed = true;
  }
  ImGui::EndCombo();
  return changed;
}

/// It shows `target`, or `in_force` while that is unset.
template <class Number>
bool slider(const char* label, std::optional<Number>& target, Number in_force,
            std::array<Number, 2> range, const char* format, ImGuiSliderFlags flags) {
  constexpr auto kType = std::is_same_v<Number, int> ? ImGuiDataType_S32 : ImGuiDataType_Double;
  Number value = target.value_or(in_force);
  const bool changed = ImGui::SliderScalar(row(label).c_str(), kType, &value, &range.front(),
                                           &range.back(), format, flags);
  if (changed) target = value;
  return changed;
}

template <class Number>
void commit_on_release(std::optional<Number>& dragged, std::optional<Number>& target) {
  if (dragged && !ImGui::IsItemActive()) target = std::exchange(dragged, std::nullopt);
}

void show_scene_menu(Session& session) {
  const std::string& scene = session.orders.options.scene;
  const std::size_t folder = scene.find_last_of('/') + 1;
  if (!ImGui::BeginCombo(row("Scene").c_str(), &scene[folder], ImGuiComboFlags_HeightLarge)) return;
  for (const Act& act : programme()) {
    if (ImGui::Selectable(act.name.c_str(), act.name == scene)) session.open(act.name);
    if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", act.description.c_str());
  }
  ImGui::TextDisabled("or drop a .bullet file here");
  ImGui::EndCombo();
}

void show_transport(Session& session) {
  const float gaps = 2 * ImGui::GetStyle().ItemSpacing.x;
  const ImVec2 size((ImGui::GetContentRegionAvail().x - gaps) / 3, 0);
  if (ImGui::Button(session.paused ? "Run" : "Pause", size)) session.paused = !session.paused;
  ImGui::SameLine();
  if (ImGui::Button("Step", size)) session.step_once();
  ImGui::SameLine();
  if (ImGui::Button("Reset", size)) session.orders.events.reset = true;
}

void show_variant_menu(Options& options, bool is_elastic, bool has_gpu) {
  const auto entry = [&](Variant variant, bool on_gpu) {
    const bool runs = on_gpu ? has_gpu && options.device != "cpu" : options.device != "cuda";
    return Entry<Variant>{variant, to_string(variant).data(), runs};
  };
  const Entry<Variant> automatic{Variant::automatic, "automatic"};
  if (is_elastic) {
    menu<Variant>("Variant", options.variant,
                  {automatic, entry(Variant::reference, false), entry(Variant::simd, false),
                   entry(Variant::per_row, true), entry(Variant::single_block, true),
                   entry(Variant::block_dependent, true), entry(Variant::independent, true),
                   entry(Variant::full_kernel, true)});
  } else {
    menu<Variant>("Variant", options.variant,
                  {automatic, entry(Variant::reference, false), entry(Variant::simd, false),
                   entry(Variant::per_colour, true), entry(Variant::full_kernel, true)});
  }
}

bool is_ours(const Options& options, const Facts& facts) {
  return options.solver != "bullet" || facts.is_elastic || facts.has_own_engine;
}

void show_effort(Options& options, const Facts& facts) {
  const bool can_choose = is_ours(options, facts);
  bool fixed = options.iterations || options.tolerance == 0.0 || !can_choose;
  if (can_choose &&
      menu<bool>("Stop at", fixed, {{false, "a tolerance"}, {true, "fixed iterations"}})) {
    options.iterations = fixed ? std::optional(facts.iterations) : std::nullopt;
    options.tolerance.reset();
  }
  if (fixed) {
    slider("Iterations", options.iterations, facts.iterations, {1, 1000}, "%d", kLogarithmic);
    return;
  }
  std::optional<double> exponent;
  const double now = std::log10(options.tolerance.value_or(std::max(facts.tolerance, 1e-7)));
  slider("Tolerance", exponent, now, {-7, -1}, "1e%.0f", kLinear);
  if (exponent) options.tolerance = std::pow(10.0, *exponent);
}

void show_overlays(Overlays& overlays, bool is_elastic) {
  for (std::size_t i = 0; i < kOverlayChoices.size(); ++i) {
    const OverlayChoice& choice = kOverlayChoices[i];
    if (i % 2 == 1) ImGui::SameLine(ImGui::GetWindowWidth() / 2);
    ImGui::BeginDisabled(
        is_elastic && (choice.shown == &Overlays::colours || choice.shown == &Overlays::stability));
    ImGui::Checkbox(choice.label, &(overlays.*choice.shown));
    ImGui::EndDisabled();
  }
}

void show_notices(const std::vector<std::string>& notices) {
  if (notices.empty()) return;
  heading("Notices");
  for (const std::string& notice : notices) ImGui::TextWrapped("%s", notice.c_str());
}

}  // namespace

void Panel::show_scene(Session& session) {
  Options& options = session.orders.options;
  const Facts& facts = session.snapshot.facts;
  show_scene_menu(session);
  if (const Act* act = act_named(options.scene)) {
    ImGui::TextWrapped("%s", act->description.c_str());
    slider("Size N", dragged_size_, size_of_scene(options),
           {act->min_size, std::min(act->max_size, 4 * act->default_size + 32)}, "%d", kLinear);
    commit_on_release(dragged_size_, options.size);
  }
  if (facts.mass_ratio) {
    slider("Mass ratio", dragged_mass_ratio_, options.mass_ratio.value_or(*facts.mass_ratio),
           {0.1, 1e4}, "%.1f", kLogarithmic);
    commit_on_release(dragged_mass_ratio_, options.mass_ratio);
  }
  // The incline's own tilt follows its friction, and must not do so on a reset.
  if (slider("Friction", options.friction, facts.friction, {0, 1.5}, "%.2f", kLinear)) {
    options.tilt = options.tilt ? options.tilt : facts.tilt;
  }
  if (facts.tilt) slider("Tilt", options.tilt, *facts.tilt, {-60, 60}, "%.1f°", kLinear);
}

void Panel::show_solver(Session& session) const {
  Options& options = session.orders.options;
  const Facts& facts = session.snapshot.facts;
  if (facts.is_elastic) {
    menu<std::string_view>("Show", options.solver,
                           {{kBothSolvers, "beside reference"}, {"stiction", "alone"}});
  } else if (!facts.has_own_engine) {
    menu<std::string_view>(
        "Solver", options.solver,
        {{kBothSolvers, "side by side"}, {"stiction", "stiction"}, {"bullet", "Bullet"}});
  }
  ImGui::BeginDisabled(!is_ours(options, facts));
  if (!facts.is_elastic) {
    menu<std::string_view>("Method", options.method,
                           {{"auto", "sweeps, then Newton"}, {"pgs", "sweeps only"}});
  }
  if (menu<std::string_view>("Device", options.device,
                             {{"auto", "automatic"},
                              {"cpu", "CPU"},
                              {"cuda", has_gpu_ ? "GPU" : "GPU (none found)", has_gpu_}})) {
    options.variant = Variant::automatic;
  }
  if (!facts.has_own_engine) show_variant_menu(options, facts.is_elastic, has_gpu_);
  ImGui::EndDisabled();
  show_effort(options, facts);
}

void Panel::show(Session& session) {
  ImGui::SetNextWindowPos(to_imgui(session.layout.panel.corner));
  ImGui::SetNextWindowSize(to_imgui(session.layout.panel.size));
  ImGui::Begin("panel", nullptr,
               ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove);
  ImGui::PushFont(title_font());
  ImGui::TextUnformatted("stiction");
  ImGui::PopFont();
  show_transport(session);
  heading("World");
  show_scene(session);
  heading("Contact solver");
  show_solver(session);
  if (!session.snapshot.facts.has_own_engine) {
    heading("Overlays");
    show_overlays(session.orders.overlays, session.snapshot.facts.is_elastic);
  }
  show_notices(session.snapshot.notices);
  heading("The last four seconds");
  show_plots(session.snapshot);
  ImGui::End();
}

}  // namespace stiction::viewer
