#include "cli/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "cli/checked_solve.hpp"
#include "cli/places.hpp"
#include "cli/progress_line.hpp"
#include "cli/report.hpp"
#include "cli/signals.hpp"
#include "cli/solve_program.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::cli {
namespace {

struct NamedFile {
  std::string_view option;
  std::string path;
};

/// Those of the options that were given.
std::vector<NamedFile> given_files(std::vector<NamedFile> files) {
  std::erase_if(files, [](const NamedFile& file) { return file.path.empty(); });
  return files;
}

std::vector<NamedFile> outputs_of(const SolveOptions& options) {
  return given_files({{"--out", options.out},
                      {"--duals", options.duals},
                      {"--reduced-costs", options.reduced_costs}});
}

void check_output(const NamedFile& output, const SolveOptions& options) {
  const auto& [option, path] = output;
  io::check_writable(path);
  for (const std::string& input : {options.files.front(), options.rhs}) {
    if (same_file(path, input) && std::filesystem::is_regular_file(input)) {
      throw InputError(fmt::format("{} {} would overwrite the input {}", option, path, input));
    }
  }
  if (options.json && takes_stdout(path)) {
    throw InputError(
        fmt::format("with --json, standard output holds only JSON; give {} another file", option));
  }
  for (const NamedFile& other : outputs_of(options)) {
    if (other.option != option && outputs_collide(path, other.path)) {
      throw InputError(fmt::format("{} and {} name the same file", option, other.option));
    }
  }
}

void check_files(const SolveOptions& options) {
  const auto starts =
      given_files({{"--start", options.start}, {"--start-duals", options.start_duals}});
  for (const std::vector<NamedFile>& files : {outputs_of(options), starts}) {
    if (options.files.size() > 1 && !files.empty()) {
      throw InputError(fmt::format("{} serves one problem, but {} files are given",
                                   files.front().option, options.files.size()));
    }
  }
  for (const NamedFile& output : outputs_of(options)) check_output(output, options);
}

/// Lets the library refuse the settings once, and not as a fault of each file.
void check_settings(const Device& device, Form form, Settings settings) {
  if (is_for_programs(settings.method)) return;
  settings.max_iterations = 1;
  ContactSolver<double> solver(device, settings);
  if (form == Form::sparse ||
      (form == Form::automatic && settings.variant == Variant::per_colour)) {
    solver.solve(SparseFrictionProblem<double>{}, {});
  } else {
    solver.solve(Lcp<double>{}, {});
  }
}

void refuse_program_options(const std::string& file, const SolveOptions& options) {
  const auto refuse = [&](std::string_view option) {
    throw InputError(
        fmt::format("{}: {} is for MPS and QPS files, not contact problems", file, option));
  };
  const Method method = options.settings.method;
  if (is_for_programs(method)) refuse(fmt::format("--solver {}", to_string(method)));
  if (!options.start_duals.empty()) refuse("--start-duals");
  if (!options.duals.empty()) refuse("--duals");
  if (!options.reduced_costs.empty()) refuse("--reduced-costs");
}

Answer solve_contacts(const io::ContactFile& file, const SolveOptions& options,
                      const Device& device, Settings settings, ProgressLine& progress,
                      Outcome& outcome) {
  refuse_program_options(outcome.file, options);
  outcome.rows = file.file_rows();
  outcome.notices = file.notices();
  std::vector<double> impulses =
      options.start.empty()
          ? std::vector<double>(file.rows())
          : file.from_file_order(io::read_vector(options.start, file.file_rows()));

  const bool sweeps_only = settings.method == Method::pgs || settings.tolerance == 0;
  const char* unit = sweeps_only ? "sweep" : "iteration";
  settings.on_progress = [&](const Progress& now) {
    progress.show(fmt::format("{} {}  error {:.2e}", unit, now.iterations, now.error));
  };
  const auto solve = options.precision == "f32" ? checked_solve<float> : checked_solve<double>;
  outcome.form = choose_form(file, options.form, device, settings);
  if (outcome.form == Form::matrix_free &&
      (asks_for_matrix(device, settings) || options.precision == "f32")) {
    outcome.notices.emplace_back(
        "without a matrix W, it is solved by gradient steps on the CPU in f64");
  }
  outcome.result = solve(file, outcome.form, device, settings, impulses);
  if (outcome.result.status == Status::stalled && outcome.result.error < settings.tolerance) {
    outcome.notices.emplace_back("rounding in the elimination of M may exceed this tolerance");
  }
  return {.solution = file.to_file_order(impulses)};
}

/// Fills in `outcome` step by step, so that it keeps what was known when a step throws.
Answer read_and_solve(const SolveOptions& options, const Device& device, const Settings& settings,
                      Outcome& outcome) {
  ProgressLine progress(std::filesystem::path(outcome.file).filename());
  progress.show("reading");
  const auto file = io::read_problem(outcome.file, {.rhs = options.rhs});
  progress.show("setting up");
  if (const auto* program = std::get_if<io::ProgramFile>(&file)) {
    return solve_program(*program, options, device, settings, progress, outcome);
  }
  return solve_contacts(std::get<io::ContactFile>(file), options, device, settings, progress,
                        outcome);
}

void write_answer(const Answer& answer, const SolveOptions& options) {
  if (!options.out.empty()) io::write_vector(options.out, answer.solution);
  if (!options.duals.empty()) io::write_vector(options.duals, answer.duals);
  if (!options.reduced_costs.empty()) io::write_vector(options.reduced_costs, answer.reduced_costs);
}

Outcome solve_file(const std::string& file, const SolveOptions& options, const Device& device,
                   const Settings& settings) {
  Outcome outcome{.file = file};
  try {
    const Answer answer = read_and_solve(options, device, settings, outcome);
    if (outcome.result.status != Status::invalid_input) write_answer(answer, options);
  } catch (const InputError& error) {
    outcome.message = error.what();
  } catch (const std::bad_alloc&) {
    outcome.message = fmt::format("{}: needs more memory than is available", file);
  } catch (const DeviceError& error) {
    outcome.message = fmt::format("{}: {}", file, error.what());
    outcome.device_failed = true;
  }
  return outcome;
}

Outcome left_unread(const std::string& file) {
  Outcome outcome{.file = file};
  outcome.result.status = Status::interrupted;
  return outcome;
}

}  // namespace

ExitStatus solve_files(const SolveOptions& options) {
  const StopOnSignal stop;
  check_files(options);
  const Device device = choose_device(options.device, options.threads);
  check_settings(device, options.form, options.settings);
  Settings settings = options.settings;
  settings.stop = stop.token();

  const bool stdout_taken =
      std::ranges::any_of(outputs_of(options), takes_stdout, &NamedFile::path);
  Report report(options, stdout_taken ? stderr : stdout);
  ExitStatus worst = ExitStatus::success;
  bool stopped = false;
  for (const std::string& file : options.files) {
    const Outcome outcome =
        stopped ? left_unread(file) : solve_file(file, options, device, settings);
    report.add(outcome);
    worst = std::max(worst, exit_status_of(outcome));
    stopped = settings.stop.stop_requested();
  }
  return worst;
}

}  // namespace stiction::cli
