// Linear programs: the time of one iteration beside cuSPARSE's, and whole solves of test sets.

#include <algorithm>
#include <cmath>
#include <exception>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <stop_token>

#include "bench/bench.hpp"
#include "bench/lp/cusparse_pdhg.hpp"
#include "bench/lp/reading.hpp"
#include "bench/lp/transport.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/program_file.hpp"
#include "stiction/lcp/qp_solver.hpp"

namespace stiction::bench {
namespace {

// In seconds, for one solve.
constexpr double kLpLimit = 60;
constexpr double kQuickLpLimit = 0.25;
// The first run of iterations is short and cold. The others take some 20 ms each.
constexpr std::size_t kTimedRuns = 3;
constexpr int kMostTransportVariables = 10'000'000;

struct LpCase {
  std::string name;
  QuadraticProgram<double> program;
  /// The published optimum, if there is one.
  double objective = NAN;

  [[nodiscard]] Row row(std::string method, const Device& device, double seconds) const {
    return {.name = name,
            .size = static_cast<std::int64_t>(program.linear.matrix.values.size()),
            .method = std::move(method),
            .backend = device.backend(),
            .threads = device.backend() == Backend::cpu ? device.threads() : 1,
            .seconds = seconds};
  }
};

/// The cases in a folder, largest first, and the files that hold their arrays.
struct LpSet {
  std::vector<LpCase> cases;
  std::vector<io::Program<double>> arrays;
};

/// What a whole solve is asked for, and what counts as success.
struct LpTrial {
  const char* method;
  double tolerance;
  Method solver = Method::pdhg;
  Status wanted = Status::solved;
};

constexpr LpTrial kLooseTrial{"solve-1e-4", 1e-4};
constexpr LpTrial kTightTrial{"solve-1e-8", 1e-8};
constexpr LpTrial kAutomaticTrial{"auto-1e-8", 1e-8, Method::automatic};
constexpr LpTrial kRayTrial{"certify", 1e-8, Method::pdhg, Status::infeasible};
constexpr LpTrial kQpTrial{"qp-1e-6", 1e-6, Method::interior_point};

/// Within a running solve, so with its checks, restarts and returns to the host.
template <class T>
std::optional<double> iteration_seconds(const LinearProgram<double>& program,
                                        const Device& device) {
  std::vector<Progress> marks;
  std::stop_source source;
  Settings settings = lp_settings(0);
  settings.stop = source.get_token();
  settings.on_progress = [&](const Progress& progress) {
    marks.push_back(progress);
    if (marks.size() > kTimedRuns) source.request_stop();
  };
  std::vector<double> x(program.cost.size());
  LpSolver<T>(device, settings).solve(program, {x});
  if (marks.size() <= kTimedRuns) return std::nullopt;
  std::vector<double> runs(kTimedRuns);
  for (std::size_t run = 0; run < kTimedRuns; ++run) {
    runs[run] = (marks[run + 1].seconds - marks[run].seconds) /
                static_cast<double>(marks[run + 1].iterations - marks[run].iterations);
  }
  return median(runs);
}

void time_iterations(const LpCase& given, const Device& device, const Options& options) {
  const LinearProgram<double>& program = given.program.linear;
  const auto report = [&](const char* method, std::optional<double> seconds) {
    if (seconds) return options.report(given.row(method, device, *seconds));
    options.notice("left out: " + given.name + " by " + method + ", which could not be timed");
  };
  report("stiction", iteration_seconds<double>(program, device));
  if (!options.quick) report("stiction-f32", iteration_seconds<float>(program, device));
#if STICTION_HAS_CUDA
  if (device.backend() == Backend::cpu || program.matrix.values.empty()) return;
  report("cusparse", cusparse_iteration_seconds<double>(program));
  if (!options.quick) report("cusparse-f32", cusparse_iteration_seconds<float>(program));
#endif
}

/// With a new solver, so that set-up and allocation count.
Row solve_once(const LpCase& given, const LpTrial& trial, const Device& device, double limit) {
  Settings settings = lp_settings(trial.tolerance);
  settings.time_limit = limit;
  settings.method = trial.solver;
  std::vector<double> x(given.program.linear.cost.size());
  const Result result = trial.solver == Method::interior_point
                            ? QpSolver<double>(device, settings).solve(given.program, {x})
                            : LpSolver<double>(device, settings).solve(given.program.linear, {x});
  Row row = given.row(trial.method, device, result.seconds);
  row.more = {{"solved", result.status == trial.wanted ? 1.0 : 0.0},
              {"iterations", static_cast<double>(result.iterations)},
              {"error", result.error}};
  if (std::isfinite(given.objective)) {
    row.more.push_back({"objective_error", std::abs(result.objective - given.objective) /
                                               (1 + std::abs(given.objective))});
  }
  return row;
}

double limit_of(const Options& options) { return options.quick ? kQuickLpLimit : kLpLimit; }

std::vector<Device> devices_of(const Options& options) {
  std::vector<Device> devices;
  if (options.wants(Backend::cpu)) devices.push_back(Device::cpu(options.threads));
  if (options.wants(Backend::cuda)) devices.push_back(Device::cuda());
  return devices;
}

/// A solve that takes under a second is the median of three.
void run_large(const LpCase& given, const Options& options) {
  for (const Device& device : devices_of(options)) {
    time_iterations(given, device, options);
    const bool brief = options.quick && device.backend() == Backend::cpu;
    const auto solve = [&] {
      return solve_once(given, kLooseTrial, device, brief ? kQuickLpLimit : kLpLimit);
    };
    Row row = solve();
    if (row.seconds < 1 && !brief) row.seconds = median_of([&] { return solve().seconds; }, 0);
    options.report(row);
  }
}

void run_transport(const Options& options) {
  for (const int size : options.sizes.empty() ? std::vector{10'000, 1'000'000} : options.sizes) {
    if (size > kMostTransportVariables) {
      throw InputError("the size of a transport problem is at most " +
                       std::to_string(kMostTransportVariables) + " variables");
    }
    const Transport transport(static_cast<int>(std::lround(std::sqrt(size))));
    run_large({"transport", {.linear = transport.view()}}, options);
    if (options.wants(Backend::cpu)) options.report(time_reading("transport", transport.view()));
  }
}

/// From the sixth column of reference.tsv, by file name.
std::map<std::string, double> published_optima(const std::filesystem::path& folder) {
  std::map<std::string, double> optima;
  std::ifstream table(folder / "reference.tsv");
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    std::string file;
    std::string skipped;
    double objective = 0;
    if (fields >> file >> skipped >> skipped >> skipped >> skipped >> objective) {
      optima[file] = objective;
    }
  }
  return optima;
}

LpSet read_set(const std::filesystem::path& folder, const std::string& extension,
               const Options& options) {
  const std::map<std::string, double> optima = published_optima(folder);
  LpSet set;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::filesystem::path& path = entry.path();
    const std::filesystem::path plain = path.extension() == ".gz" ? path.stem() : path.filename();
    if (plain.extension() != extension) continue;
    try {
      const io::ProgramFile file = io::read_program(path, {.relax_integers = true});
      const auto optimum = optima.find(path.filename());
      set.arrays.push_back(file.program<double>());
      set.cases.push_back({plain.stem(), set.arrays.back().quadratic(),
                           optimum == optima.end() ? NAN : file.in_file_sense(optimum->second)});
    } catch (const InputError& error) {
      options.notice(std::string("left out: ") + error.what());
    }
  }
  std::ranges::sort(set.cases, std::greater{}, [](const LpCase& one) {
    return std::pair(one.program.linear.matrix.values.size(), one.name);
  });
  return set;
}

struct LpJob {
  const LpCase* given;
  const LpTrial* trial;
};

/// Each solve has one thread, and they run side by side.
void solve_side_by_side(const std::vector<LpJob>& jobs, const Options& options) {
  std::map<std::string, std::pair<int, int>> tallies;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(Device::cpu(options.threads).threads())
  for (const LpJob& job : jobs) {
    try {
      const Row row = solve_once(*job.given, *job.trial, Device::cpu(1), limit_of(options));
      static std::mutex reporting;
      const std::scoped_lock lock(reporting);
      tallies[row.method].first += static_cast<int>(row.more.front().value);
      ++tallies[row.method].second;
      options.report(row);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  for (const auto& [method, tally] : tallies) {
    options.notice(method + ": " + std::to_string(tally.first) + " of " +
                   std::to_string(tally.second));
  }
}

void run_sets(const Options& options) {
  const std::filesystem::path root = options.data;
  std::error_code absent;
  const bool nested = std::filesystem::is_directory(root / "lp", absent);
  const LpSet small = read_set(nested ? root / "lp" : root, ".mps", options);
  const LpSet large = read_set(root / "lp-large", ".mps", options);
  const LpSet infeasible = read_set(root / "lp-infeasible", ".mps", options);
  const LpSet quadratic = read_set(root / "qp", ".qps", options);

  std::vector<LpJob> jobs;
  const auto add_jobs = [&](const LpSet& set, const LpTrial& trial) {
    for (const LpCase& given : set.cases) jobs.push_back({&given, &trial});
  };
  add_jobs(infeasible, kRayTrial);
  for (const LpTrial* trial : {&kTightTrial, &kLooseTrial, &kAutomaticTrial}) {
    add_jobs(small, *trial);
  }
  add_jobs(quadratic, kQpTrial);
  if (jobs.empty() && large.cases.empty()) {
    throw InputError("--data " + options.data + ": there is no .mps file in it");
  }

  for (const LpCase& given : large.cases) run_large(given, options);
  for (const Device& device : devices_of(options)) {
    for (const LpCase& given : small.cases) time_iterations(given, device, options);
  }
  if (options.wants(Backend::cpu)) solve_side_by_side(jobs, options);
}

}  // namespace

void run_lp(const Options& options) {
  if (!options.data.empty()) run_sets(options);
  run_transport(options);
}

}  // namespace stiction::bench
