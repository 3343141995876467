#include "cli/solve/solve_contacts.hpp"

#include <fmt/format.h>

#include "cli/solve/checked_solve.hpp"

namespace stiction::cli {
namespace {

void refuse_program_options(const std::string& file, const SolveOptions& options) {
  const auto refuse = [&](std::string_view option) {
    throw InputError(
        fmt::format("{}: {} is for MPS and QPS files, not contact problems", file, option));
  };
  if (options.settings.method == Method::pdhg) refuse("--solver pdhg");
  if (!options.start_duals.empty()) refuse("--start-duals");
  if (!options.duals.empty()) refuse("--duals");
  if (!options.reduced_costs.empty()) refuse("--reduced-costs");
}

}  // namespace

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
  outcome.form =
      options.form == io::Form::automatic ? io::choose_form(file, device, settings) : options.form;
  if (outcome.form == io::Form::matrix_free &&
      (io::asks_for_matrix(device, settings) || options.precision == "f32")) {
    outcome.notices.emplace_back("without a matrix W, it is solved on the CPU in f64");
  }
  outcome.result = solve(file, outcome.form, device, settings, impulses);
  if (outcome.result.status == Status::stalled && outcome.result.error < settings.tolerance) {
    outcome.notices.emplace_back("rounding in the elimination of M may exceed this tolerance");
  }
  return {.solution = file.to_file_order(impulses)};
}

bool recheck(const io::ContactFile& file, const Answer& answer, const Settings& settings,
             Outcome& outcome) {
  if (outcome.rows != file.file_rows()) return false;
  std::vector<double> impulses = file.from_file_order(answer.solution);
  const Result now = checked_solve<double>(file, outcome.form, Device::cpu(),
                                           {.tolerance = settings.tolerance,
                                            .max_iterations = 0,
                                            .error_measure = settings.error_measure,
                                            .method = Method::pgs},
                                           impulses);
  outcome.result.error = now.error;
  return outcome.result.status != Status::solved || now.status == Status::solved;
}

}  // namespace stiction::cli
