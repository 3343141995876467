#include "cli/solve/ranks/solve_on_ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "cli/common/messages.hpp"
#include "cli/solve/digest.hpp"
#include "cli/solve/file_solver.hpp"
#include "cli/solve/ranks/dealer.hpp"
#include "cli/solve/ranks/share.hpp"
#include "cli/solve/solve_paths.hpp"

namespace stiction::cli {
namespace {

/// A script under mpirun may give each rank files, options or a folder of its own.
bool all_have_one_job(Channel& channel, const SolveOptions& options) {
  std::ifstream command_line("/proc/self/cmdline");
  std::string program;
  std::getline(command_line, program, '\0');
  std::ostringstream job;
  job << command_line.rdbuf();
  for (const std::string& file : options.files) job << std::filesystem::absolute(file);

  const std::vector<std::string> jobs = channel.gather(digest_of_text(job.view()));
  return std::ranges::count(jobs, jobs.front()) == std::ssize(jobs);
}

int agree_on_threads(Channel& channel, const SolveOptions& options) {
  std::vector<CpuAffinity> affinities;
  for (const std::string& text : channel.gather(CpuAffinity::own().text())) {
    affinities.push_back(CpuAffinity::from_text(text));
  }
  if (options.threads > 0) return options.threads;
  const int by_default = Device::cpu().threads();
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return by_default;
  return std::min(by_default, threads_for(affinities[channel.rank()], affinities));
}

/// For every Device that this thread goes on to make, those of the checks too.
void set_default_threads([[maybe_unused]] int threads) {
#ifdef _OPENMP
  omp_set_num_threads(threads);
#endif
}

/// Runs `set_up` on every rank. If it throws on any, rank 0 says so once, and all get its status.
ExitStatus set_up_together(Channel& channel, const std::function<void()>& set_up) {
  std::string failure;
  try {
    set_up();
  } catch (const std::exception& error) {
    failure = static_cast<char>(exit_status_of(error));
    if (channel.rank() > 0) failure += fmt::format("rank {}: ", channel.rank());
    failure += error.what();
  }
  for (const std::string& text : channel.gather(failure)) {
    if (text.empty()) continue;
    if (channel.rank() == 0) print_message(text.substr(1));
    return static_cast<ExitStatus>(text.front());
  }
  return ExitStatus::success;
}

ExitStatus share_files(const SolveOptions& options, Channel& channel) {
  StopOnSignal stop;
  const bool leads = channel.rank() == 0;
  const int threads = agree_on_threads(channel, options);
  set_default_threads(threads);

  std::optional<FileSolver> solver;
  const ExitStatus set_up = set_up_together(channel, [&] {
    if (leads) check_paths(options);
    solver.emplace(options, stop.token());
  });
  if (set_up != ExitStatus::success) return leads ? set_up : ExitStatus::success;

  Background background(
      [&](const std::string& file) {
        set_default_threads(threads);
        return solver->solve(file);
      },
      stop);
  if (!leads) {
    solve_dealt_files(options.files, channel, background);
    return ExitStatus::success;
  }
  Report report(options);
  deal_files(options.files, channel, background, report);
  return report.finish();
}

}  // namespace

std::optional<ExitStatus> solve_on_ranks(const SolveOptions& options, const Launch& launch) {
  if (options.device != "cpu") claim_gpu(launch.rank_on_node);
  std::string why_not;
  const std::unique_ptr<Channel> channel = open_channel(launch, why_not);
  if (!channel) {
    if (launch.rank > 0) return ExitStatus::success;
    print_message(
        fmt::format("notice: {}, so of {} ranks only the first works", why_not, launch.size));
    return std::nullopt;
  }
  if (!all_have_one_job(*channel, options)) {
    if (launch.rank == 0) print_message("notice: the ranks' arguments differ, so each works alone");
    return std::nullopt;
  }
  return share_files(options, *channel);
}

}  // namespace stiction::cli
