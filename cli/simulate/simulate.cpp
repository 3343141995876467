#include "cli/simulate/simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "cli/common/check_output.hpp"
#include "cli/common/json_line.hpp"
#include "cli/common/messages.hpp"
#include "cli/common/out_of_memory.hpp"
#include "cli/common/paths.hpp"
#include "cli/common/progress_line.hpp"
#include "cli/common/signals.hpp"
#include "frontend/choose_device.hpp"
#include "frontend/simulation.hpp"
#include "stiction/lcp/io.hpp"
#include "stiction/scene/built_in.hpp"

namespace stiction::cli {
namespace {

namespace fs = std::filesystem;

void check_outputs(const frontend::SimulateOptions& options) {
  for (const std::string& output : {options.out, options.dump}) check_scene_output(output, options);
  if (outputs_collide(options.out, options.dump)) {
    throw InputError("--out and --dump name the same file");
  }
}

/// Runs to the end, an interruption or a divergence, and writes the CSV on the way.
void run_steps(frontend::Simulation& simulation, const frontend::SimulateOptions& options,
               const std::stop_token& stop, ProgressLine& progress) {
  const auto advance = [&](int steps) {
    const std::int64_t start = simulation.totals().steps;
    const std::int64_t end = std::min<std::int64_t>(start + steps, options.steps);
    while (simulation.totals().steps < end && !stop.stop_requested() && !simulation.diverged()) {
      progress.show(fmt::format("step {} of {}", simulation.totals().steps + 1, options.steps));
      simulation.step();
    }
    return simulation.totals().steps > start;
  };
  if (options.out.empty()) {
    advance(options.steps);
    return;
  }
  bool started = false;
  io::write_text(options.out, [&]() -> std::string {
    if (!std::exchange(started, true)) {
      return std::string(frontend::Simulation::kCsvHeading) + simulation.csv_rows();
    }
    return advance(options.every) ? simulation.csv_rows() : "";
  });
}

void dump_step(frontend::Simulation& simulation, const frontend::SimulateOptions& options) {
  const StepProblem step = simulation.problem();
  if (step.view().contacts.empty()) {
    throw InputError(options.dump + " is not written: the step has no contacts of awake bodies");
  }
  if (const std::size_t rows = step.view().rows.size(); rows > 0) {
    simulation.note(fmt::format(
        "FCLIB holds only contacts, so {} rows of joints, motors and rolling friction are in {} "
        "as fixed forces",
        rows, options.dump));
  }
  const SparseFrictionArrays<double> contacts = step.contacts();
  io::write_fclib(options.dump, contacts.view());
}

/// What a run came to.
struct Summary {
  std::string_view status = "invalid_input";
  ExitStatus exit_status = ExitStatus::bad_input;
  std::optional<frontend::SceneState> state{};  ///< If the scene ran.
  frontend::StepTotals totals{};
  std::string message{};  ///< Why it did not, or why a file was not written.
  std::vector<std::string> notices{};
};

std::pair<std::string_view, ExitStatus> verdict(const frontend::Simulation& simulation,
                                                const frontend::SimulateOptions& options) {
  const frontend::StepTotals& totals = simulation.totals();
  if (totals.device_failed && options.device == "cuda") {
    return {"device_error", ExitStatus::device_failure};
  }
  if (simulation.diverged()) return {"diverged", ExitStatus::no_answer};
  if (totals.steps < options.steps) return {"interrupted", ExitStatus::no_answer};
  if (totals.faulty) return {"incomplete", ExitStatus::no_answer};
  return {"finished", ExitStatus::success};
}

/// Fills in `summary` step by step, so that it keeps what was known when a step throws.
void load_run_write(const frontend::SimulateOptions& options, const Device& device,
                    const std::stop_token& stop, Summary& summary) {
  ProgressLine progress(fs::path(options.scene).filename());
  progress.show("loading");
  frontend::Simulation simulation(frontend::load_scene(options), device, options);
  if (options.solver == "bullet" && (options.device == "cuda" || options.tolerance > 0.0)) {
    simulation.note("Bullet's solver runs on one CPU thread, and has no tolerance");
  }
  summary.notices = simulation.notices();

  run_steps(simulation, options, stop, progress);
  std::tie(summary.status, summary.exit_status) = verdict(simulation, options);
  summary.state = simulation.state();
  summary.totals = simulation.totals();
  summary.notices = simulation.notices();

  if (options.dump.empty()) return;
  progress.show("assembling");
  dump_step(simulation, options);
  summary.notices = simulation.notices();
}

std::vector<JsonField> fields_of(const Summary& summary, const frontend::SimulateOptions& options) {
  if (!summary.state) return {{"scene", options.scene}, {"status", summary.status}};
  const frontend::SceneState& state = *summary.state;
  const frontend::StepTotals& totals = summary.totals;
  std::vector<JsonField> fields{{"scene", options.scene},
                                {"status", summary.status},
                                {"solver", options.solver},
                                {"device", to_string(totals.backend)},
                                {"bodies", state.bodies},
                                {"joints", state.joints},
                                {"contacts", state.contacts},
                                {"steps", totals.steps},
                                {"seconds", totals.seconds},
                                {"solver_seconds", totals.solver_seconds},
                                {"max_penetration", state.max_penetration},
                                {"max_speed", state.max_speed},
                                {"max_travel", state.max_travel}};
  if (options.solver == "stiction" && !options.iterations && options.tolerance != 0.0) {
    fields.push_back({"solved_steps", totals.solved_steps});
    fields.push_back({"max_error", totals.max_error});
  }
  return fields;
}

/// A field of the table, with the unit that its name implies.
std::string for_people(const JsonField& field) {
  if (const auto* text = std::get_if<std::string_view>(&field.value)) return std::string(*text);
  if (const auto* count = std::get_if<std::int64_t>(&field.value)) return std::to_string(*count);
  const bool is_length = field.name == "max_penetration" || field.name == "max_travel";
  const std::string_view speed_unit = field.name == "max_speed" ? " m/s" : "";
  return fmt::format("{:.3g}{}", std::get<double>(field.value), is_length ? " m" : speed_unit);
}

std::string json_of(const Summary& summary, const frontend::SimulateOptions& options) {
  std::vector<JsonField> fields = fields_of(summary, options);
  if (!summary.message.empty()) fields.push_back({"message", summary.message});
  if (!summary.notices.empty()) fields.push_back({"notices", summary.notices});
  return json_line(fields);
}

void print(const Summary& summary, const frontend::SimulateOptions& options) {
  print_remarks(options.scene, summary.notices, summary.message);

  if (options.json) {
    fmt::print("{}\n", json_of(summary, options));
  } else if (summary.state) {
    std::FILE* const stream =
        takes_stdout(options.out) || takes_stdout(options.dump) ? stderr : stdout;
    for (const JsonField& field : fields_of(summary, options)) {
      fmt::print(stream, "{:<17}{}\n", field.name, for_people(field));
    }
  }
}

}  // namespace

ExitStatus simulate(const frontend::SimulateOptions& options) {
  const StopOnSignal stop;
  check_outputs(options);
  const Device device =
      frontend::choose_device(options.solver == "bullet" ? "cpu" : options.device, options.threads);

  const Summary starved{.message = lack_of_memory(options.scene)};
  const OutOfMemoryReport report(starved.message, options.json ? json_of(starved, options) : "");
  Summary summary;
  try {
    load_run_write(options, device, stop.token(), summary);
  } catch (const InputError& error) {
    summary.message = error.what();
  } catch (const std::bad_alloc&) {
    summary.message = starved.message;
  }
  print(summary, options);
  return summary.message.empty() ? summary.exit_status : ExitStatus::bad_input;
}

void list_scenes(bool json) {
  for (const BuiltInScene& scene : built_in_scenes()) {
    if (json) {
      fmt::print("{}\n", json_line({{"scene", scene.name},
                                    {"description", scene.description},
                                    {"default_size", std::int64_t{scene.default_size}},
                                    {"min_size", std::int64_t{scene.min_size}},
                                    {"max_size", std::int64_t{scene.max_size}}}));
    } else {
      fmt::print("{:<16}{} (N = {})\n", scene.name, scene.description, scene.default_size);
    }
  }
}

}  // namespace stiction::cli
