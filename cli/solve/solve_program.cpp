#include "cli/solve/solve_program.hpp"

#include <fmt/format.h>

#include "frontend/stopwatch.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/program_certificate.hpp"
#include "stiction/lcp/qp_solver.hpp"

namespace stiction::cli {
namespace {

void refuse_contact_options(const io::ProgramFile& file, const SolveOptions& options) {
  const auto refuse_if = [](bool given, std::string_view option) {
    if (given) throw InputError(fmt::format("{} is for contact problems, not programs", option));
  };
  const Settings& given = options.settings;
  refuse_if(options.form != io::Form::automatic, "--form");
  refuse_if(given.variant != Variant::automatic, "--variant");
  refuse_if(given.relaxation != 1, "--relaxation");
  refuse_if(given.error_measure == ErrorMeasure::plain, "--error plain");
  refuse_if(given.method != Method::automatic && !is_for_programs(given.method),
            fmt::format("--solver {}", to_string(given.method)));
  if (file.is_quadratic() && given.method == Method::pdhg) {
    throw InputError("--solver pdhg is for linear programs, and this one is quadratic");
  }
}

void turn_to_file_sense(const io::ProgramFile& file, std::vector<double>& multipliers) {
  for (double& multiplier : multipliers) multiplier = file.in_file_sense(multiplier);
}

Answer warm_start(const io::ProgramFile& file, const SolveOptions& options) {
  const auto read = [](const std::string& path, std::size_t size) {
    return path.empty() ? std::vector<double>(size) : io::read_vector(path, size);
  };
  Answer start{read(options.start, file.columns()), read(options.start_duals, file.rows()),
               std::vector<double>(file.columns())};
  turn_to_file_sense(file, start.duals);
  return start;
}

Result run_solver(const io::ProgramFile& file, const SolveOptions& options, const Device& device,
                  const Settings& settings, Answer& answer) {
  const auto program = file.program<double>();
  const ProgramSolution<double> solution{answer.solution, answer.duals, answer.reduced_costs};
  if (settings.method == Method::interior_point) {
    return QpSolver<double>(device, settings).solve(program.quadratic(), solution);
  }
  if (options.precision == "f32") {
    return LpSolver<float>(device, settings).solve(program.linear(), solution);
  }
  return LpSolver<double>(device, settings).solve(program.linear(), solution);
}

bool holds_ray(const Result& result) {
  return result.status == Status::infeasible || result.status == Status::unbounded;
}

/// Replaces the solver's error and objective by our own, and withdraws a claim that fails.
void update_status(const io::ProgramFile& file, const Answer& answer, double tolerance,
                   Result& result) {
  const auto program = file.program<double>();
  if (result.status == Status::infeasible) {
    result.error = infeasibility_error(program.quadratic(), answer.duals);
  } else if (result.status == Status::unbounded) {
    result.error = unboundedness_error(program.quadratic(), answer.solution);
  } else {
    const Optimality found = optimality(program.quadratic(), answer.solution, answer.duals);
    result.error = found.error;
    result.objective = file.in_file_sense(found.objective);
  }
  if (is_verdict(result.status) && !(result.error <= tolerance)) result.status = Status::stalled;
}

bool is_feasible(const io::ProgramFile& file, const Settings& given) {
  const auto program = file.program<double>();
  const std::vector<double> no_cost(file.columns());
  LinearProgram<double> constraints = program.linear();
  constraints.cost = no_cost;
  Settings settings = lp_settings(given.tolerance);
  settings.time_limit = given.time_limit;
  settings.stop = given.stop;
  std::vector<double> x(file.columns());
  return LpSolver<double>(Device::cpu(), settings).solve(constraints, {.x = x}).status ==
         Status::solved;
}

void note_what_was_unused(const SolveOptions& options, const Settings& settings, Outcome& outcome) {
  const auto note_if = [&](bool applies, const char* notice) {
    if (applies) outcome.notices.emplace_back(notice);
  };
  const Result& result = outcome.result;
  note_if(result.method == Method::interior_point &&
              (options.device == "cuda" || options.precision == "f32"),
          "the interior-point method runs on the CPU in f64");
  note_if(settings.method == Method::interior_point &&
              !(options.start.empty() && options.start_duals.empty()),
          "the interior-point method takes no warm start");
  note_if(result.status == Status::infeasible && !options.out.empty(),
          "--out holds no solution; --duals writes the proof that there is none");
  note_if(result.status == Status::unbounded && !options.out.empty(),
          "--out holds a direction along which the objective improves for ever");
}

}  // namespace

bool is_for_programs(Method method) {
  return method == Method::pdhg || method == Method::interior_point;
}

Answer solve_program(const io::ProgramFile& file, const SolveOptions& options, const Device& device,
                     Settings settings, ProgressLine& progress, Outcome& outcome) {
  outcome.program = ProgramFacts{.columns = file.columns(), .nonzeros = file.nonzeros()};
  outcome.rows = file.rows();
  outcome.notices = file.notices();
  Answer answer = warm_start(file, options);

  if (file.is_quadratic()) settings.method = Method::interior_point;
  if (!options.limits_iterations && settings.tolerance > 0) {
    settings.max_iterations = lp_settings().max_iterations;
  }
  settings.on_progress = [&](const Progress& now) {
    progress.show(fmt::format("iteration {}  error {:.2e}", now.iterations, now.error));
  };
  const frontend::Stopwatch stopwatch;
  Result result;
  try {
    refuse_contact_options(file, options);
    result = run_solver(file, options, device, settings, answer);
  } catch (const InputError& error) {
    const bool negated = file.is_quadratic() && file.sense() == io::Sense::maximise &&
                         std::string_view(error.what()).find("convex") != std::string_view::npos;
    throw InputError(fmt::format("{}: {}{}", outcome.file, error.what(),
                                 negated ? " (the file maximises, so that is -Q)" : ""));
  }
  outcome.program->has_objective = !holds_ray(result);
  update_status(file, answer, settings.tolerance, result);
  if (result.status != Status::infeasible) {  // Its proof owes nothing to the objective.
    turn_to_file_sense(file, answer.duals);
    turn_to_file_sense(file, answer.reduced_costs);
  }
  result.seconds = stopwatch.seconds();
  outcome.result = result;
  note_what_was_unused(options, settings, outcome);
  return answer;
}

bool recheck(const io::ProgramFile& file, Answer answer, const Settings& settings,
             Outcome& outcome) {
  if (answer.solution.size() != file.columns() || answer.duals.size() != file.rows()) return false;
  const Status claimed = outcome.result.status;
  if (claimed != Status::infeasible) turn_to_file_sense(file, answer.duals);
  update_status(file, answer, settings.tolerance, outcome.result);
  // The point from which a ray starts is not stored.
  return outcome.result.status == claimed &&
         (claimed != Status::unbounded || is_feasible(file, settings));
}

}  // namespace stiction::cli
