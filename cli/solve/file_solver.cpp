#include "cli/solve/file_solver.hpp"

#include <filesystem>
#include <utility>
#include <variant>

#include "cli/solve/solve_contacts.hpp"
#include "cli/solve/solve_program.hpp"
#include "frontend/choose_device.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::cli {
namespace {

/// Lets the library refuse the settings once, and not as a fault of each file.
void check_settings(const Device& device, io::Form form, Settings settings) {
  if (is_for_programs(settings.method)) return;
  settings.max_iterations = 1;
  ContactSolver<double> solver(device, settings);
  if (form == io::Form::sparse ||
      (form == io::Form::automatic && settings.variant == Variant::per_colour)) {
    solver.solve(SparseFrictionProblem<double>{}, {});
  } else {
    solver.solve(Lcp<double>{}, {});
  }
}

/// No check can confirm such a status, which an earlier release may have owed to a fault.
bool has_given_up(Status status) { return status == Status::stalled || status == Status::diverged; }

std::variant<io::ContactFile, io::ProgramFile> read(const std::string& file,
                                                    const SolveOptions& options) {
  return io::read_problem(file, {.rhs = options.rhs, .relax_integers = options.relax_integers});
}

}  // namespace

FileSolver::FileSolver(const SolveOptions& options, std::stop_token stop)
    : options_(&options),
      device_(frontend::choose_device(options.device, options.threads)),
      settings_(options.settings) {
  check_settings(device_, options.form, settings_);
  settings_.stop = std::move(stop);
  if (!options.out_dir.empty()) prepare_out_dir(options);
}

Outcome FileSolver::solve(const std::string& file) const {
  if (settings_.stop.stop_requested()) return left_unread(file);
  Outcome outcome{.file = file};
  attempt(outcome,
          [&] { options_->out_dir.empty() ? solve_and_write(outcome) : resume_or_solve(outcome); });
  return outcome;
}

Answer FileSolver::read_and_solve(Outcome& outcome) const {
  ProgressLine progress(std::filesystem::path(outcome.file).filename());
  progress.show("reading");
  const auto file = read(outcome.file, *options_);
  progress.show("setting up");
  if (const auto* program = std::get_if<io::ProgramFile>(&file)) {
    return solve_program(*program, *options_, device_, settings_, progress, outcome);
  }
  return solve_contacts(std::get<io::ContactFile>(file), *options_, device_, settings_, progress,
                        outcome);
}

void FileSolver::solve_and_write(Outcome& outcome) const {
  const Answer answer = read_and_solve(outcome);
  if (outcome.result.status == Status::invalid_input) return;
  const auto write = [](const std::string& path, const std::vector<double>& values) {
    if (!path.empty()) io::write_vector(path, values);
  };
  write(options_->out, answer.solution);
  write(options_->duals, answer.duals);
  write(options_->reduced_costs, answer.reduced_costs);
}

std::optional<Outcome> FileSolver::find_valid(const OutDirEntry& entry) const {
  std::optional<Outcome> earlier = entry.find();
  if (earlier) return earlier;
  earlier = entry.find_version_1();
  if (!earlier || has_given_up(earlier->result.status)) return std::nullopt;
  const bool holds = std::visit(
      [&](const auto& file) {
        earlier->notices = file.notices();
        return recheck(file, stored_answer(*earlier), settings_, *earlier);
      },
      read(earlier->file, *options_));
  return holds ? earlier : std::nullopt;
}

void FileSolver::resume_or_solve(Outcome& outcome) const {
  const OutDirEntry entry(*options_, outcome.file);
  if (std::optional<Outcome> earlier = find_valid(entry)) {
    outcome = std::move(*earlier);
    return;
  }
  const Answer answer = read_and_solve(outcome);
  Status& status = outcome.result.status;
  if (status == Status::invalid_input) return;
  // A stop may also have cut short the attempt that would have bettered another status.
  if (settings_.stop.stop_requested() && !is_verdict(status)) status = Status::interrupted;
  if (status != Status::interrupted) outcome.out = entry.store(outcome, answer);
}

}  // namespace stiction::cli
