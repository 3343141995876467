#include <CLI/CLI.hpp>
#include <csignal>
#include <exception>

#include "app/play.hpp"
#include "app/record.hpp"
#include "frontend/exit_status.hpp"
#include "frontend/validators.hpp"
#include "stage/programme.hpp"
#include "ui/input.hpp"

namespace stiction::viewer {
namespace {

constexpr int kLargestSide = 8192;
constexpr int kMostFrames = 100'000;  // Their names have five digits.

/// `Number` is that of the target, which may be optional.
template <class Number, class Target>
CLI::Option* add_within(CLI::App& program, const char* name, Target& target, Number least,
                        Number most, const char* help) {
  constexpr bool kWhole = std::is_integral_v<Number>;
  const auto assign = [&target](double value) { target = static_cast<Number>(value); };
  const auto meets = [least, most](double value) {
    return value >= least && value <= most && static_cast<Number>(value) == value;
  };
  return program.add_option_function<double>(name, assign, help)
      ->type_name(kWhole ? "INT" : "NUMBER")
      ->check(frontend::number(
          fmt::format("a {}number from {} to {}", kWhole ? "whole " : "", least, most), meets));
}

void add_scene_options(CLI::App& program, Options& options) {
  program.add_option("scene", options.scene, "One from --list, or a .bullet file")
      ->type_name("SCENE")
      ->check(frontend::file_name())
      ->capture_default_str();
  add_within(program, "--size", options.size, 1, 1'000'000, "The N of the scene");
  add_within(program, "--mass-ratio", options.mass_ratio, 1e-9, 1e9,
             "The factor on the mass of its load");
  add_within(program, "--friction", options.friction, 0.0, 10.0, "Between any two of its bodies");
  add_within(program, "--tilt", options.tilt, -180.0, 180.0, "Turns its gravity, in degrees");
}

void add_solver_options(CLI::App& program, Options& options) {
  const auto add_choice = [&](const char* name, std::string& target, const char* help,
                              const std::vector<std::string>& choices) {
    program.add_option(name, target, help)->check(CLI::IsMember(choices))->capture_default_str();
  };
  add_choice("--solver", options.solver, "both puts Bullet on the left",
             {"both", "stiction", "bullet"});
  add_choice("--method", options.method, "auto takes Newton steps where pgs fails",
             {"auto", "pgs"});
  add_choice("--device", options.device, "Where stiction solves", {"auto", "cpu", "cuda"});
  const auto choose_variant = [&options](const std::string& name) {
    const std::optional<Variant> variant = variant_named(name);
    if (!variant) throw CLI::ValidationError("--variant", "none is called '" + name + "'");
    options.variant = *variant;
  };
  program.add_option_function<std::string>("--variant", choose_variant,
                                           "The schedule of a sweep, such as reference or simd");
  add_within(program, "--threads", options.threads, 0, 4096,
             "The most CPU threads; 0 is one for each core");
  add_within(program, "--iterations", options.iterations, 1, 100'000,
             "Exactly this many, for either solver")
      ->excludes(add_within(program, "--tol", options.tolerance, 0.0, 1.0,
                            "The error for stiction to reach"));
}

void add_picture_options(CLI::App& program, Launch& launch) {
  std::vector<std::string> names;
  names.reserve(kOverlayChoices.size());
  for (const OverlayChoice& choice : kOverlayChoices) names.emplace_back(choice.name);
  const auto show = [&launch](const std::vector<std::string>& chosen) {
    for (const OverlayChoice& choice : kOverlayChoices) {
      launch.overlays.*choice.shown = std::ranges::count(chosen, choice.name) > 0;
    }
  };
  program
      .add_option_function<std::vector<std::string>>("--overlay", show, "One or more, with commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(names));
  add_within(program, "--width", launch.size.x, 16, kLargestSide, "In pixels")
      ->default_str(std::to_string(launch.size.x));
  add_within(program, "--height", launch.size.y, 16, kLargestSide, "In pixels")
      ->default_str(std::to_string(launch.size.y));
  add_within(program, "--samples", launch.samples, 1, 16, "To a pixel, for smooth edges");
  add_within(program, "--yaw", launch.yaw_degrees, -360.0, 360.0,
             "Moves the camera to the right, in degrees");
  add_within(program, "--pitch", launch.pitch_degrees, -90.0, 90.0, "Moves it up");
  add_within(program, "--zoom", launch.zoom, 0.1, 100.0, "Above 1 moves it closer");
  program.add_flag_function(
      "--panel,!--no-panel", [&launch](std::int64_t votes) { launch.panel = votes > 0; },
      "Whether to show the controls; a recording does not by default");
}

void add_recording_options(CLI::App& program, Launch& launch) {
  CLI::Option* const out =
      program
          .add_option_function<std::string>(
              "--out", [&launch](const std::string& folder) { launch.out = folder; },
              "For frames, or for what the key P saves")
          ->type_name("DIR")
          ->check(frontend::file_name());
  CLI::Option* const frames = add_within(program, "--frames", launch.frames, 1, kMostFrames,
                                         "Record this many as PNG, with no window")
                                  ->needs(out);
  add_within(program, "--every", launch.steps_per_frame, 1, 1'000'000, "Steps of 1/60 s to a frame")
      ->needs(frames);
  add_within(program, "--skip", launch.skipped_steps, 0, 1'000'000,
             "Steps before the recording starts")
      ->needs(frames);
  add_within(program, "--ball", launch.ball_frame, 0, kMostFrames,
             "The frame at which to throw one")
      ->needs(frames);
  program.add_flag("--paused", launch.paused, "Open the window with time standing still")
      ->excludes(frames);
}

frontend::ExitStatus run(int argc, char** argv) {
  CLI::App program("Shows stiction at work, beside Bullet's own solver.", "stiction-viewer");
  program.set_version_flag("--version", "stiction-viewer " + std::string(version()));
  const CLI::Option* const list = program.add_flag("--list")->description("Name the scenes");
  Launch launch;
  add_scene_options(program, launch.options);
  add_solver_options(program, launch.options);
  add_picture_options(program, launch);
  add_recording_options(program, launch);
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? frontend::ExitStatus::success
                                    : frontend::ExitStatus::bad_input;
  }

  if (list->count() > 0) {
    for (const Act& act : programme()) {
      fmt::print("{:<16}{} (N = {})\n", act.name, act.description, act.default_size);
    }
  } else {
    launch.frames ? record(launch) : play(launch);
  }
  return frontend::ExitStatus::success;
}

}  // namespace
}  // namespace stiction::viewer

int main(int argc, char** argv) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // So that a picture too large is cleaned up.
  try {
    return static_cast<int>(stiction::viewer::run(argc, argv));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "stiction-viewer: %s\n", error.what()));
    return static_cast<int>(stiction::frontend::exit_status_of(error));
  }
}
