#include "ui/theme.hpp"

#include <cstdio>
#include <initializer_list>

namespace stiction::viewer {
namespace {

struct Typeface {
  const char* regular;
  const char* bold;
  float size;  ///< At which its letters are as large as the others'.
};

// Where Debian, Ubuntu and Fedora keep them.
constexpr std::array<Typeface, 3> kTypefaces{
    {{"/usr/share/fonts/truetype/open-sans/OpenSans-Regular.ttf",
      "/usr/share/fonts/truetype/open-sans/OpenSans-Semibold.ttf", 18},
     {"/usr/share/fonts/open-sans/OpenSans-Regular.ttf",
      "/usr/share/fonts/open-sans/OpenSans-Semibold.ttf", 18},
     {"/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
      "/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf", 16}}};

constexpr float kTitleFactor = 1.4;

bool is_readable(const char* path) {
  std::FILE* const file = std::fopen(path, "rb");
  return file != nullptr && std::fclose(file) == 0;
}

void load_fonts(float pixels_per_point) {
  // Latin, Greek and Cyrillic, for the names of files.
  static constexpr std::array<ImWchar, 5> kLetters{0x20, 0x17f, 0x370, 0x45f, 0};
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  for (const Typeface& face : kTypefaces) {
    if (!is_readable(face.regular) || !is_readable(face.bold)) continue;
    const float size = std::round(face.size * pixels_per_point);
    atlas.AddFontFromFileTTF(face.regular, size, nullptr, kLetters.data());
    atlas.AddFontFromFileTTF(face.bold, std::round(kTitleFactor * size));
    return;
  }
  for (const float size : {13.0F, 26.0F}) {  // ImGui's own is sharp only at multiples of 13.
    ImFontConfig config;
    config.SizePixels = size * pixels_per_point;
    atlas.AddFontDefault(&config);
  }
}

void paint(Colour colour, std::initializer_list<ImGuiCol> parts) {
  for (const ImGuiCol part : parts) ImGui::GetStyle().Colors[part] = spread(colour);
}

}  // namespace

void apply_theme(float scale, float density) {
  load_fonts(scale * density);
  ImGui::GetIO().FontGlobalScale = 1 / density;

  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowPadding = {14, 10};
  style.FramePadding = {7, 2};
  style.ItemSpacing = {8, 4};
  style.WindowBorderSize = 0;
  style.ScrollbarSize = 9;
  style.FrameRounding = style.GrabRounding = style.PopupRounding = 4;
  style.GrabMinSize = 7;
  style.ScaleAllSizes(scale);

  paint(theme::kText, {ImGuiCol_Text});
  paint(theme::kDimText, {ImGuiCol_TextDisabled});
  paint(theme::kPanel, {ImGuiCol_WindowBg, ImGuiCol_ScrollbarBg});
  paint(theme::kField, {ImGuiCol_FrameBg, ImGuiCol_PopupBg, ImGuiCol_Separator});
  paint(rgb(0x394556), {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_Button});
  paint(rgb(0x24756d), {ImGuiCol_Header, ImGuiCol_ButtonHovered, ImGuiCol_SliderGrab});
  paint(rgb(0x2a9d8f), {ImGuiCol_HeaderHovered, ImGuiCol_HeaderActive, ImGuiCol_ButtonActive,
                        ImGuiCol_SliderGrabActive});
  paint(theme::kOurs, {ImGuiCol_CheckMark});
}

ImFont* title_font() { return ImGui::GetIO().Fonts->Fonts[1]; }

}  // namespace stiction::viewer
