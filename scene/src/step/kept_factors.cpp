#include "step/kept_factors.hpp"

#include <algorithm>
#include <numeric>

#include "policy/constants.hpp"
#include "step/constants.hpp"

namespace stiction::step {
namespace {

using Kind = kernels::cpu::SparseFactors::Kind;
using Outcome = kernels::cpu::SparseFactors::Outcome;

constexpr int kWidth = 6;
constexpr int kBlockSize = kWidth * kWidth;

}  // namespace

void BodyMatrix::find_pattern(Problem& problem, const Island& island, bool with_contacts) {
  const int nodes = island.span.bodies.count;
  pairs_.clear();
  for (int node = 0; node < nodes; ++node) pairs_.push_back({node, node});
  problem.for_each_group(island, [&](const Group& group) {
    const auto [a, b] = nodes_of(group, island);
    if (b < 0 || !(with_contacts || group.key.of_rows)) return;
    pairs_.push_back({a, b});
    pairs_.push_back({b, a});
  });
  std::ranges::sort(pairs_);
  pairs_.erase(std::unique(pairs_.begin(), pairs_.end()), pairs_.end());
  widths_.assign(nodes, kWidth);
  starts_.assign(nodes + 1, 0);
  neighbours_.clear();
  for (const auto& [node, other] : pairs_) {
    ++starts_[node + 1];
    neighbours_.push_back(other);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

void BodyMatrix::set_to_identity() {
  values_.assign(kBlockSize * neighbours_.size(), 0);
  for (int node = 0; node < std::ssize(widths_); ++node) {
    for (int k = 0; k < kWidth; ++k) block(node, node)[(kWidth + 1) * k] = 1;
  }
}

double* BodyMatrix::block(int node, int other) {
  const auto found = std::lower_bound(neighbours_.begin() + starts_[node],
                                      neighbours_.begin() + starts_[node + 1], other);
  return &values_[kBlockSize * (found - neighbours_.begin())];
}

void BodyMatrix::add(const std::array<int, 2>& nodes, const Terms& terms) {
  if (terms.is_empty) return;
  const auto add_block = [this](int node, int other, const auto& entry) {
    double* const entries = block(node, other);
    for (int i = 0; i < kWidth; ++i) {
      for (int j = 0; j < kWidth; ++j) entries[kWidth * i + j] += entry(i, j);
    }
  };
  const auto [first, second] = nodes;
  add_block(first, first, [&](int i, int j) { return terms.blocks[0][i][j]; });
  if (second < 0) return;
  add_block(second, second, [&](int i, int j) { return terms.blocks[1][i][j]; });
  add_block(first, second, [&](int i, int j) { return terms.blocks[2][i][j]; });
  add_block(second, first, [&](int i, int j) { return terms.blocks[2][j][i]; });
}

double KeptFactors::analyse(const BodyMatrix& matrix) {
  nodes_ = 0;
  if (factors_.analyse(matrix.graph(), kernels::cpu::NoInterruption()) != Outcome::done) {
    return HUGE_VAL;
  }
  const auto forecast = factors_.forecast(Kind::symmetric);
  entries_ = forecast.entries;
  return policy::kCostOfEntry * kBlockSize * matrix.graph().blocks() +
         policy::kCostOfFactorEntry * entries_ +
         policy::kCostOfMultiplication * forecast.multiplications;
}

bool KeptFactors::factor(const BodyMatrix& matrix, int threads) {
  threads = std::min(threads, factors_.useful_threads());
  factors_.reserve(Kind::symmetric, threads);
  Outcome outcome{};
  kernels::cpu::ThreadTeam team;
  team.assemble(threads, [&] {
    outcome =
        factors_.factor(matrix.values(), Kind::symmetric, team, kernels::cpu::NoInterruption());
  });
  nodes_ = outcome == Outcome::done ? matrix.graph().nodes() : 0;
  return outcome == Outcome::done;
}

// Distinct bodies come from distinct ones, unless the caller's ids have changed hands.
bool KeptFactors::fits(std::span<const Body> bodies) const {
  return std::ssize(bodies) == nodes_ && std::ranges::all_of(bodies, [this](const Body& body) {
           return body.node >= 0 && body.node < nodes_;
         });
}

double KeptFactors::iteration_cost(double weight) const {
  return kPrimalIterationCost * weight + kSubstitutionCost * entries_;
}

void KeptFactors::solve(std::span<Scaled> x, int threads) {
  const std::scoped_lock lock(solving_);
  kernels::cpu::ThreadTeam team;
  team.assemble(std::min(threads, factors_.useful_threads()), [&] {
    factors_.solve({x.front().data(), kWidth * x.size()}, team);
  });
}

}  // namespace stiction::step
