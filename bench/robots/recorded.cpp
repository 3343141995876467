#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <optional>

#include "bench/data_files.hpp"
#include "bench/robots/npz.hpp"
#include "bench/robots/worlds.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::bench::robots {
namespace {

/// A file's targets already hold what its gaps ask for, so the step gets no gaps.
PosedStep read_step(const std::filesystem::path& path) {
  const auto arrays = read_npz(path);
  const auto take = [&](const std::string& name, std::optional<std::size_t> size = {}) {
    const auto found = arrays.find(name);
    if (found == arrays.end()) throw InputError("it has no array " + name);
    if (size && *size != found->second.size()) {
      throw InputError(
          fmt::format("{} has {} entries, but needs {}", name, found->second.size(), *size));
    }
    return found->second;
  };
  RobotStep step{.seconds = take("h", 1)[0],
                 .velocity = take("v_free"),
                 .mu = take("mu"),
                 .lower = take("lower")};
  if (!(step.seconds > 0 && std::isfinite(step.seconds))) throw InputError("h must be positive");
  const std::size_t freedoms = step.velocity.size();
  const std::size_t rows = 3 * step.mu.size() + step.lower.size();
  if (freedoms == 0) throw InputError("v_free is empty");
  step.mass = take("M", freedoms * freedoms);
  step.jacobian = take("J", rows * freedoms);
  step.target = take("target", rows);
  step.compliance = take("compliance", rows);
  step.upper = take("upper", step.lower.size());
  for (const double contact : take("scaled_by", step.lower.size())) {
    if (!(contact >= -1 && contact < static_cast<double>(step.mu.size()))) {
      throw InputError("scaled_by must name a contact, or be -1");
    }
    step.scaled_by.push_back(static_cast<int>(contact));
  }
  step.gaps.resize(step.mu.size() + step.lower.size());
  step.ids.resize(step.gaps.size());
  std::iota(step.ids.begin(), step.ids.end(), 0);
  step.last = {step.mu.size(), step.ids, take("x_warm", rows)};

  // A batch would give a bad value only a status, but a single solve names it.
  std::vector<double> impulses = step.last.values;
  ContactSolver<double>(Device::cpu(1), {.max_iterations = 1}).solve(step.problem(), impulses, {});
  return pose(std::move(step));
}

}  // namespace

std::map<std::string, std::vector<PosedStep>> read_steps(const std::filesystem::path& folder) {
  std::map<std::string, std::vector<PosedStep>> models;
  for (const std::filesystem::path& path : data_files(folder, "robot-steps", ".npz")) {
    const std::string stem = path.stem();
    std::vector<PosedStep>& steps = models[stem.substr(0, stem.rfind('-'))];
    try {
      steps.push_back(read_step(path));
      if (steps.back().given.velocity.size() != steps[0].given.velocity.size() ||
          steps.back().given.seconds != steps[0].given.seconds) {
        throw InputError("its freedoms or its h differ from those of the model's first file");
      }
    } catch (const InputError& error) {
      throw InputError(path.string() + ": " + error.what());
    }
  }
  return models;
}

}  // namespace stiction::bench::robots
