#include "cli/stability/stability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <new>
#include <utility>

#include "cli/common/check_output.hpp"
#include "cli/common/json_line.hpp"
#include "cli/common/messages.hpp"
#include "cli/common/out_of_memory.hpp"
#include "cli/common/paths.hpp"
#include "cli/common/progress_line.hpp"
#include "cli/common/signals.hpp"
#include "frontend/choose_device.hpp"
#include "frontend/simulation.hpp"
#include "frontend/stopwatch.hpp"
#include "stiction/lcp/io.hpp"
#include "stiction/scene/stability.hpp"

namespace stiction::cli {
namespace {

/// The most bodies that the table names; the CSV and the JSON have them all.
constexpr std::size_t kMostBodiesShown = 8;

struct Judgement {
  std::optional<Stability> stability{};
  frontend::SceneState state{};
  double seconds = 0;
  std::string message{};  ///< Why there is no verdict, or why a file was not written.
  std::vector<std::string> notices{};
};

std::string csv_cells(const btVector3& v) { return fmt::format("{},{},{}", v.x(), v.y(), v.z()); }

std::string forces_csv(const Stability& stability) {
  std::string csv =
      "joint,body_a,body_b,x,y,z,force_x,force_y,force_z,torque_x,torque_y,torque_z\n";
  for (const ContactForce& contact : stability.contact_forces) {
    csv +=
        fmt::format(",{},{},{},{},{}\n", contact.body_a, contact.body_b, csv_cells(contact.point),
                    csv_cells(contact.force), csv_cells(contact.torque));
  }
  for (const JointForce& joint : stability.joint_forces) {
    csv += fmt::format("{},{},{},{},{},{}\n", joint.joint, joint.body_a, joint.body_b,
                       csv_cells(joint.point), csv_cells(joint.force), csv_cells(joint.torque));
  }
  return csv;
}

/// What moves now, or else at the margin.
const std::vector<BodyMotion>& motions_of(const Stability& stability) {
  return stability.margin ? stability.margin->motions : stability.motions;
}

std::string motions_csv(const Stability& stability) {
  std::string csv = "body,kind,linear_x,linear_y,linear_z,angular_x,angular_y,angular_z\n";
  for (const BodyMotion& motion : motions_of(stability)) {
    csv += fmt::format("{},{},{},{}\n", motion.body, to_string(motion.kind),
                       csv_cells(motion.linear), csv_cells(motion.angular));
  }
  return csv;
}

void write_csv(const std::string& path, std::string csv) {
  if (!path.empty()) io::write_text(path, [&] { return std::exchange(csv, {}); });
}

StabilitySettings settings_of(const StabilityOptions& options) {
  StabilitySettings settings{.gap = options.gap,
                             .find_margin = !options.no_margin,
                             .find_forces = !options.forces.empty(),
                             .method = options.method,
                             .time_limit = options.time_limit};
  settings.sides = options.sides.value_or(settings.sides);
  settings.slack = options.slack.value_or(settings.slack);
  if (!options.towards.empty()) {
    const auto part = [&](int k) { return static_cast<btScalar>(options.towards.at(k)); };
    settings.towards = btVector3(part(0), part(1), part(2));
  }
  return settings;
}

/// Bullet puts a body to sleep that is still toppling slowly, and then it never settles.
ImportedScene kept_awake(ImportedScene loaded) {
  const btCollisionObjectArray& objects = loaded.scene.world().getCollisionObjectArray();
  for (int i = 0; i < objects.size(); ++i) {
    if (!objects[i]->isStaticOrKinematicObject()) {
      objects[i]->setActivationState(DISABLE_DEACTIVATION);
    }
  }
  return loaded;
}

bool lacks_margin(const Stability& stability, const StabilityOptions& options) {
  return stability.verdict == Verdict::stands && !options.no_margin && !stability.margin;
}

bool lacks_forces(const Stability& stability, const StabilityOptions& options) {
  return stability.verdict == Verdict::stands && !options.forces.empty() && !stability.has_forces;
}

/// Fills in `judgement` step by step, so that it keeps what was known when a step throws.
void settle_judge_write(const StabilityOptions& options, const Device& device,
                        const std::stop_token& stop, Judgement& judgement) {
  ProgressLine progress(std::filesystem::path(options.run.scene).filename());
  progress.show("loading");
  frontend::Simulation simulation(kept_awake(frontend::load_scene(options.run)), device,
                                  options.run);
  for (int step = 0; step < options.run.steps && !stop.stop_requested(); ++step) {
    progress.show(fmt::format("step {} of {}", step + 1, options.run.steps));
    simulation.step();
    if (simulation.diverged()) throw InputError("the scene diverged while it was settling");
  }
  judgement.notices = simulation.notices();
  judgement.state = simulation.state();

  StabilitySettings settings = settings_of(options);
  settings.stop = stop;
  settings.on_progress = [&](std::int64_t done) {
    progress.show(fmt::format("program {}", done + 1));
  };
  settings.on_progress(0);
  const frontend::Stopwatch stopwatch;
  const Stability& stability =
      judgement.stability.emplace(check_stability(simulation.world(), settings, device));
  judgement.seconds = stopwatch.seconds();
  judgement.notices.insert(judgement.notices.end(), stability.notices.begin(),
                           stability.notices.end());

  if (stability.verdict == Verdict::undecided) return;
  if (!lacks_forces(stability, options)) write_csv(options.forces, forces_csv(stability));
  if (!lacks_margin(stability, options)) write_csv(options.motions, motions_csv(stability));
}

std::string json_of(const Judgement& judgement, const StabilityOptions& options) {
  std::vector<JsonField> fields{{"scene", options.run.scene}};
  const std::optional<Stability>& stability = judgement.stability;
  fields.push_back({"status", stability ? to_string(stability->verdict) : "invalid_input"});
  JsonField stable{"stable", nullptr};
  JsonField tilt{"tilt_degrees", nullptr};
  if (stability && stability->verdict != Verdict::undecided) {
    stable.value = stability->verdict == Verdict::stands;
    if (stability->verdict == Verdict::falls) tilt.value = 0.0;
    if (stability->margin) tilt.value = stability->margin->degrees;
  }
  fields.insert(fields.end(), {stable, tilt});
  if (stability && stability->margin) {
    const btVector3& towards = stability->margin->towards;
    fields.push_back({"tilt_towards", std::vector<double>{towards.x(), towards.y(), towards.z()}});
  }
  if (stability) {
    std::vector<std::int64_t> bodies;
    for (const BodyMotion& motion : motions_of(*stability)) bodies.push_back(motion.body);
    fields.insert(fields.end(), {{stability->margin ? "weakest_bodies" : "moving_bodies", bodies},
                                 {"bodies", judgement.state.bodies},
                                 {"joints", judgement.state.joints},
                                 {"contacts", stability->contacts},
                                 {"programs", stability->programs},
                                 {"seconds", judgement.seconds}});
  }
  if (!judgement.message.empty()) fields.push_back({"message", judgement.message});
  if (!judgement.notices.empty()) fields.push_back({"notices", judgement.notices});
  return json_line(fields);
}

std::string in_words(const std::vector<BodyMotion>& motions) {
  std::string words;
  for (std::size_t i = 0; i < std::min(motions.size(), kMostBodiesShown); ++i) {
    words += fmt::format("{}{} {}", i == 0 ? "body " : ", ", motions[i].body,
                         to_string(motions[i].kind));
  }
  if (motions.size() <= kMostBodiesShown) return words;
  return fmt::format("{}, and {} more", words, motions.size() - kMostBodiesShown);
}

void print_table(const Stability& stability, const Judgement& judgement,
                 const StabilityOptions& options) {
  const bool taken = takes_stdout(options.forces) || takes_stdout(options.motions);
  const auto row = [&](std::string_view name, const auto& value) {
    fmt::print(taken ? stderr : stdout, "{:<13}{}\n", name, value);
  };
  row("scene", options.run.scene);
  row("status", to_string(stability.verdict));
  if (const std::optional<TiltMargin>& margin = stability.margin; margin && margin->degrees < 180) {
    const auto rounded = [&](int k) { return std::round(1e3 * margin->towards[k]) / 1e3 + 0; };
    row("tilt margin", fmt::format("{:.2f} degrees, towards ({}, {}, {})", margin->degrees,
                                   rounded(0), rounded(1), rounded(2)));
  } else if (margin) {
    row("tilt margin", "180 degrees: nothing gives way");
  }
  if (const auto& motions = motions_of(stability); !motions.empty()) {
    row(stability.margin ? "then" : "moving", in_words(motions));
  }
  if (!stability.motions.empty()) {
    const auto pace = [](const BodyMotion& motion) { return motion.linear.length(); };
    row("at up to",
        fmt::format("{:.3g} m/s²", pace(std::ranges::max(stability.motions, {}, pace))));
  }
  row("bodies", judgement.state.bodies);
  row("joints", judgement.state.joints);
  row("contacts", stability.contacts);
  row("seconds", fmt::format("{:.3g}", judgement.seconds));
}

}  // namespace

ExitStatus judge_stability(const StabilityOptions& options) {
  const StopOnSignal stop;
  for (const std::string& output : {options.forces, options.motions}) {
    check_scene_output(output, options.run);
  }
  if (outputs_collide(options.forces, options.motions)) {
    throw InputError("--forces and --motions name the same file");
  }
  const Device device = frontend::choose_device(options.run.device, options.run.threads);

  const Judgement starved{.message = lack_of_memory(options.run.scene)};
  const OutOfMemoryReport report(starved.message,
                                 options.run.json ? json_of(starved, options) : "");
  Judgement judgement;
  try {
    settle_judge_write(options, device, stop.token(), judgement);
  } catch (const InputError& error) {
    judgement.message = error.what();
  } catch (const std::bad_alloc&) {
    judgement.message = starved.message;
  }
  print_remarks(options.run.scene, judgement.notices, judgement.message);
  if (options.run.json) {
    fmt::print("{}\n", json_of(judgement, options));
  } else if (judgement.stability) {
    print_table(*judgement.stability, judgement, options);
  }

  if (!judgement.stability || !judgement.message.empty()) return ExitStatus::bad_input;
  const Stability& stability = *judgement.stability;
  const bool whole = stability.verdict != Verdict::undecided && !lacks_margin(stability, options) &&
                     !lacks_forces(stability, options);
  return whole ? ExitStatus::success : ExitStatus::no_answer;
}

}  // namespace stiction::cli
