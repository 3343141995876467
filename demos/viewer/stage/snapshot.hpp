#pragma once

// All that passes between the window and the simulation: orders one way, and snapshots the other.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/simulation_options.hpp"
#include "render/camera.hpp"
#include "render/draw_list.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::viewer {

/// Those of `stiction simulate`. The solver may also be kBothSolvers.
using Options = frontend::SimulateOptions;
inline constexpr std::string_view kBothSolvers = "both";

struct Overlays {
  bool forces = false;
  bool slip = false;
  bool cones = false;
  bool colours = false;
  bool stability = false;

  [[nodiscard]] bool marks_contacts() const { return forces || slip || cones || colours; }
};

/// A ray of the pointer in one of the views.
struct PointerRay {
  int side = 0;
  Ray ray{};
};

/// What happens once, in this order.
struct Events {
  bool reset = false;
  std::optional<PointerRay> grab{};
  std::optional<Ray> pull{};
  std::optional<PointerRay> ball{};
  int steps = 0;
  bool release = false;
  bool frame = false;
  bool list_poses = false;
};

struct Orders {
  Options options{};
  Overlays overlays{};
  Events events{};
};

/// What a step cost, and how well it did.
struct Sample {
  std::optional<float> seconds{};
  std::optional<float> error{};
  std::optional<float> penetration{};
  std::optional<float> energy{};
};

/// The last few seconds' samples.
class History {
 public:
  static constexpr int kLength = 240;

  void add(const Sample& sample) { samples_[count_++ % kLength] = sample; }
  [[nodiscard]] int size() const { return count_ < kLength ? static_cast<int>(count_) : kLength; }
  /// Age 0 is the newest.
  [[nodiscard]] const Sample& aged(int age) const { return samples_[(count_ - 1 - age) % kLength]; }

 private:
  std::array<Sample, kLength> samples_{};
  std::int64_t count_ = 0;
};

struct Opinion {
  std::optional<bool> stands{};  ///< Empty if that could not be decided.
  std::optional<double> margin_degrees{};
};

/// One view.
struct Side {
  DrawList list{};
  History history{};
  std::string_view title{};
  /// Empty under Bullet's solver, which tells nothing.
  std::optional<Result> result{};
  std::int64_t bodies = 0;
  std::int64_t contacts = 0;
  int colours = 0;
  /// Empty until the first verdict comes in.
  std::optional<Opinion> opinion{};
};

/// The values in force, for the sliders. A scene lacks those that it cannot vary.
struct Facts {
  double friction = 0;
  std::optional<double> mass_ratio{};
  std::optional<double> tilt{};
  double tolerance = 0;
  int iterations = 0;
  vec3 up{0, 1, 0};
  bool is_elastic = false;
  /// It runs without Bullet and keeps its contacts to itself, so it has no rival and no overlays.
  bool has_own_engine = false;
};

struct Snapshot {
  std::array<Side, 2> sides{};
  int side_count = 0;
  Options options{};
  Facts facts{};
  std::int64_t steps = 0;
  /// The index of the body on the pointer.
  std::optional<int> held{};
  /// In newtons, of an arrow of full length.
  float full_force = 0;
  std::vector<std::string> notices{};

  // These answer the last orders only.
  std::optional<Framing> framing{};
  bool missed = false;                 ///< The grab found nothing.
  std::string refusal{};               ///< Why the options were not taken up.
  std::optional<std::string> poses{};  ///< Of the last side, as CSV.

  [[nodiscard]] std::span<const Side> shown() const { return std::span(sides).first(side_count); }
};

}  // namespace stiction::viewer
