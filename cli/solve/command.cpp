#include <memory>
#include <string>

#include "cli/commands.hpp"
#include "cli/common/arguments.hpp"
#include "cli/solve/solve.hpp"
#include "frontend/validators.hpp"

namespace stiction::cli {
namespace {

template <class Enum>
std::vector<std::string> names_up_to(Enum last) {
  std::vector<std::string> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    names.emplace_back(to_string(static_cast<Enum>(value)));
  }
  return names;
}

void add_file_options(CLI::App& command, SolveOptions& options) {
  const auto add = [&](const char* name, auto& path, const char* help) {
    return command.add_option(name, path, help)->type_name("FILE")->check(frontend::file_name());
  };
  add("files", options.files, "FCLIB, Siconos LCP, Matrix Market, MPS or QPS; text also as gzip")
      ->required();
  add("--rhs", options.rhs, "The q of w = Mz + q, for a Matrix Market file");
  command.add_flag("--relax-integers", options.relax_integers,
                   "Take a program's integer columns as real, instead of refusing it");
  add("--start", options.start, "A warm start, as --out writes it");
  add("--start-duals", options.start_duals, "A program's warm start, as --duals writes it");
  CLI::Option* const out_dir =
      add("--out-dir", options.out_dir, "Keep every answer here, and skip files that are finished")
          ->type_name("DIR");
  const auto add_answer = [&](const char* name, std::string& path, const char* help) {
    add_output(command, name, path, help)->excludes(out_dir);
  };
  add_answer("--out", options.out, "Write the solution, one number a line; - is standard output");
  add_answer("--duals", options.duals, "Write a program's dual for each row");
  add_answer("--reduced-costs", options.reduced_costs, "Write its reduced cost for each column");
  command.add_flag("--json", options.json, "Print one JSON object for each file");
}

void add_method_options(CLI::App& command, SolveOptions& options) {
  add_device(command, options.device, "Where to solve");
  command.add_option("--precision", options.precision, "Of the sweeps; checks use f64")
      ->check(CLI::IsMember({"f32", "f64"}))
      ->capture_default_str();

  command
      .add_option_function<std::string>(
          "--form", [&](const std::string& name) { options.form = io::form_named(name).value(); },
          "How W is stored")
      ->check(CLI::IsMember(names_up_to(io::Form::matrix_free)))
      ->default_str("auto");

  Settings& settings = options.settings;
  command
      .add_option_function<std::string>(
          "--solver",
          [&](const std::string& name) { settings.method = method_named(name).value(); },
          "Programs take pdhg and interior-point, and contact problems all but pdhg")
      ->check(CLI::IsMember(names_up_to(Method::pdhg)))
      ->default_str("auto");
  command
      .add_option_function<std::string>(
          "--variant",
          [&](const std::string& name) { settings.variant = variant_named(name).value(); },
          "The schedule of a sweep")
      ->check(CLI::IsMember(names_up_to(Variant::per_colour)))
      ->default_str("auto");
  command.add_option("--relaxation", settings.relaxation, "The factor on each step")
      ->check(frontend::number("above 0 and below 2", [](double x) { return x > 0 && x < 2; }))
      ->capture_default_str();
  add_threads(command, options.threads);
  command.add_flag("--no-mpi", options.no_mpi, "Work alone, even under mpirun");
}

void add_stopping_options(CLI::App& command, Settings& settings) {
  command.add_option("--tol", settings.tolerance, "The error to reach; 0 runs every sweep")
      ->check(frontend::tolerance())
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--error",
          [&](const std::string& name) {
            settings.error_measure = name == "plain" ? ErrorMeasure::plain : ErrorMeasure::scaled;
          },
          "The error measure; plain is FCLIB's")
      ->check(CLI::IsMember({"scaled", "plain"}))
      ->default_str("scaled");
  command
      .add_option_function<double>(
          "--max-iterations",
          [&](double sweeps) { settings.max_iterations = static_cast<std::int64_t>(sweeps); },
          "The most sweeps, steps and pivots for each file; 1e8 for a program")
      ->type_name("INT")
      ->check(frontend::count())
      ->default_str(std::to_string(settings.max_iterations));
  add_time_limit(command, settings.time_limit, "The most time for each file");
}

}  // namespace

void add_solve_command(CLI::App& program, ExitStatus& status) {
  CLI::App* command =
      program.add_subcommand("solve", "Solve contact problems and programs from files");
  const auto options = std::make_shared<SolveOptions>();
  add_file_options(*command, *options);
  add_method_options(*command, *options);
  add_stopping_options(*command, options->settings);
  command->callback([command, options, &status] {
    options->limits_iterations = command->count("--max-iterations") > 0;
    status = solve_files(*options);
  });
}

}  // namespace stiction::cli
