#include "cli/solve/solve.hpp"

#include "cli/common/signals.hpp"
#include "cli/solve/file_solver.hpp"
#include "cli/solve/ranks/solve_on_ranks.hpp"
#include "cli/solve/report.hpp"
#include "cli/solve/solve_paths.hpp"

namespace stiction::cli {

ExitStatus solve_files(const SolveOptions& options) {
  if (const std::optional<Launch> launch = find_launch(); launch && !options.no_mpi) {
    if (const std::optional<ExitStatus> status = solve_on_ranks(options, *launch)) return *status;
  }
  const StopOnSignal stop;
  check_paths(options);
  const FileSolver solver(options, stop.token());
  Report report(options);
  for (const std::string& file : options.files) report.add(solver.solve(file));
  return report.finish();
}

}  // namespace stiction::cli
