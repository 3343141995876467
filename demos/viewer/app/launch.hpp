#pragma once

#include <filesystem>
#include <glm/vec2.hpp>
#include <optional>

#include "ui/session.hpp"

namespace stiction::viewer {

/// What the command line asks for.
struct Launch {
  Options options{.scene = "card-house", .solver = std::string(kBothSolvers)};
  Overlays overlays{};
  glm::ivec2 size{1360, 850};
  std::optional<int> samples{};
  std::optional<bool> panel{};
  bool paused = false;
  // From the view that frames the scene.
  double yaw_degrees = 0;
  double pitch_degrees = 0;
  double zoom = 1;
  std::filesystem::path out{};

  // For a recording.
  std::optional<int> frames{};
  int skipped_steps = 0;
  int steps_per_frame = 1;
  std::optional<int> ball_frame{};
};

class Stage;

/// A session that has the stage's first snapshot.
Session begin_session(const Launch& launch, Stage& stage);

/// Makes the folder if need be. Throws InputError if no file can be written there.
void prepare_folder(const std::filesystem::path& folder);

}  // namespace stiction::viewer
