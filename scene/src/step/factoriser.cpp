#include "step/factoriser.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "methods/exact/stall_detector.hpp"
#include "policy/hard_islands.hpp"
#include "step/constants.hpp"
#include "step/measure.hpp"

namespace stiction::step {
namespace {

struct IterationLimit final : kernels::cpu::IslandLimits {
  IterationLimit(std::int64_t given, double error) : most(given), good_enough(error) {}

  bool ends(std::int64_t iterations, double error, Status& status) override {
    const bool crawls = error <= good_enough && !stall.lasts(error);
    if (iterations < most && !crawls) return false;
    status = Status::iteration_limit;
    return true;
  }

  std::int64_t most;
  double good_enough;
  math::StallDetector stall{kCrawlingIterations, HUGE_VAL};
};

}  // namespace

Status Factoriser::solve(Problem& problem, Island& island, Method method, double allowance,
                         int threads) {
  if (problem.is_solved(island)) return Status::solved;
  const std::array islands{&island};
  arrays_.gather(problem, islands);
  if (!host_) host_ = make_host_problem<kernels::BodyForm<double>>();
  const auto count = [](const auto& array) { return static_cast<int>(array.size()); };
  const kernels::cpu::NoInterruption never;
  host_->load({.bodies = arrays_.bodies.data(),
               .contacts = arrays_.contacts.data(),
               .rows = arrays_.rows.data(),
               .articulations = arrays_.articulations.data(),
               .columns = arrays_.columns.data(),
               .velocities = arrays_.velocities.data(),
               .joint_changes = arrays_.joint_changes.data(),
               .body_count = count(arrays_.bodies),
               .contact_count = count(arrays_.contacts),
               .row_count = count(arrays_.rows),
               .articulation_count = count(arrays_.articulations),
               .freedom_count = count(arrays_.joint_changes),
               .column_count = count(arrays_.columns),
               .first_row_impulse = 3 * count(arrays_.contacts)},
              arrays_.impulses.size(), never);
  const std::span<std::byte> impulses = host_->impulse_bytes();
  std::memcpy(impulses.data(), arrays_.impulses.data(), impulses.size());
  members_.resize(island.constraints());
  std::iota(members_.begin(), members_.end(), 0);

  policy::HardIsland hard{.members = {members_.data(), island.constraints()}};
  const kernels::cpu::IslandForecast forecast = host_->plan(
      0, hard.members,
      {.tolerance = problem.settings.tolerance, .least_q = island.divisor, .method = method},
      problem.device, never);
  hard.forecast = forecast;
  const double cost = forecast.is_usable() ? hard.iteration_cost() : HUGE_VAL;
  const double set_up = kSetUpCost * island.weight();
  if (forecast.is_usable()) island.history.iteration_cost = cost / island.weight();
  island.work += set_up;
  const bool is_warm = method == Method::newton;
  const double affordable = (allowance - set_up) / cost;
  if (affordable < (is_warm ? 1 : kFewestColdIterations)) return Status::iteration_limit;

  threads = std::min(threads, forecast.useful_threads);
  host_->reserve(0, threads);
  IterationLimit limit(
      std::llround(std::min<double>(affordable, is_warm ? kDualIterations : kMostColdIterations)),
      island.is_cold && island.constraints() > kMostPrimalConstraints ? kGlaringError : 0);
  math::IslandResult result;
  kernels::cpu::ThreadTeam team;
  team.assemble(threads, [&] { result = host_->solve(0, team, limit); });
  island.iterations += result.iterations;
  island.factorisations += static_cast<int>(result.iterations);
  island.work += cost * static_cast<double>(result.iterations);
  const bool has_ended =
      result.status != Status::iteration_limit && result.status != Status::stalled;
  if (result.method != Method::automatic && (has_ended || !island.has_primal_velocities)) {
    island.has_primal_velocities = false;
    std::memcpy(arrays_.impulses.data(), impulses.data(), impulses.size());
    arrays_.scatter(problem, islands);
    island.method = result.method;
    measure(problem, island);
  }
  return result.status;
}

}  // namespace stiction::step
