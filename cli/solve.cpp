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
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::cli {
namespace {

void check_files(const SolveOptions& options) {
  if (options.files.size() > 1 && !(options.out.empty() && options.start.empty())) {
    throw InputError(fmt::format("{} serves one problem, but {} files are given",
                                 options.out.empty() ? "--start" : "--out", options.files.size()));
  }
  if (options.out.empty()) return;
  io::check_writable(options.out);
  for (const std::string& input : {options.files.front(), options.rhs}) {
    if (same_file(options.out, input) && std::filesystem::is_regular_file(input)) {
      throw InputError(fmt::format("--out {} would overwrite the input {}", options.out, input));
    }
  }
  if (options.json && takes_stdout(options.out)) {
    throw InputError("with --json, standard output holds only JSON; give --out another file");
  }
}

/// Lets the library refuse the settings once, and not as a fault of each file.
void check_settings(const Device& device, Form form, Settings settings) {
  settings.max_iterations = 1;
  ContactSolver<double> solver(device, settings);
  if (form == Form::sparse ||
      (form == Form::automatic && settings.variant == Variant::per_colour)) {
    solver.solve(SparseFrictionProblem<double>{}, {});
  } else {
    solver.solve(Lcp<double>{}, {});
  }
}

/// Fills in `outcome` step by step, so that it keeps what was known when a step throws.
void read_solve_write(const SolveOptions& options, const Device& device, Settings settings,
                      Outcome& outcome) {
  std::vector<double> solution;
  {
    ProgressLine progress(std::filesystem::path(outcome.file).filename());
    progress.show("reading");
    const io::ContactFile file = io::read_contact_problem(outcome.file, {.rhs = options.rhs});
    outcome.rows = file.file_rows();
    outcome.notices = file.notices();
    std::vector<double> impulses =
        options.start.empty()
            ? std::vector<double>(file.rows())
            : file.from_file_order(io::read_vector(options.start, file.file_rows()));

    progress.show("setting up");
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
    solution = file.to_file_order(impulses);
    if (outcome.result.status == Status::stalled && outcome.result.error < settings.tolerance) {
      outcome.notices.emplace_back("rounding in the elimination of M may exceed this tolerance");
    }
  }
  if (!options.out.empty() && outcome.result.status != Status::invalid_input) {
    io::write_vector(options.out, solution);
  }
}

Outcome solve_file(const std::string& file, const SolveOptions& options, const Device& device,
                   const Settings& settings) {
  Outcome outcome{.file = file};
  try {
    read_solve_write(options, device, settings, outcome);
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

  Report report(options, takes_stdout(options.out) ? stderr : stdout);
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
