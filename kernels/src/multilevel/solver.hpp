#pragma once

// Conjugate gradients for a sum of couplings, by any team and with no help from the host. The
// preconditioner is one V-cycle over rigid aggregates, with a block Jacobi step on the way down and
// on the way up, and an exact coarsest level.

#include "multilevel/aggregation.hpp"

namespace stiction::kernels::multilevel {

/// A level of up to this many nodes is inverted. That takes a barrier for each of its rows.
inline constexpr int kMostDenseNodes = 24;

/// Each level has at most half the nodes of the one before.
inline constexpr int kMostLevels = 32;

/// The eigenvalues of D⁻¹A are at most 2, so any factor below 1 smooths.
inline constexpr double kSmoothing = 0.8;

/// Rigid aggregates are stiffer than what they stand for, so their correction is too short.
inline constexpr double kOverCorrection = 1.4;

class Solver {
 public:
  /// The sorter must have room for twice the couplings.
  static Solver allocate(Arena& arena, const Sorter& sorter, int nodes, int couplings) {
    const std::size_t all_nodes = std::size_t{2} * nodes;
    const std::size_t all_couplings = std::size_t{2} * couplings;
    Solver made;
    made.room_ = 2 * couplings;
    made.aggregation_ = Aggregation::allocate(arena, sorter, nodes, couplings);
    Level& first = made.first_;
    arena.provide(first.couplings, all_couplings);
    arena.provide(first.centres, all_nodes);
    arena.provide(first.flexibilities, all_nodes);
    arena.provide(first.parents, all_nodes);
    first.incident = Buckets::allocate(arena, all_nodes + kMostLevels, 2 * all_couplings);
    first.members = Buckets::allocate(arena, all_nodes + kMostLevels, all_nodes);
    for (Motion** array : {&first.right, &first.guess, &first.answer}) {
      arena.provide(*array, all_nodes);
    }
    arena.provide(made.levels_, kMostLevels);
    for (double*& matrix : made.dense_) arena.provide(matrix, kMostDenseRows * kMostDenseRows);
    arena.provide(made.direction_, nodes);
    return made;
  }

  // The caller fills these three.

  [[nodiscard]] STICTION_HD Coupling* couplings() const { return first_.couplings; }
  [[nodiscard]] STICTION_HD Triple* centres() const { return first_.centres; }
  /// A solve leaves its residual here.
  [[nodiscard]] STICTION_HD Motion* right() const { return first_.right; }

  /// Builds the levels, and returns their number. It ends with a barrier.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE int prepare(const Team& team, int nodes, int couplings) const {
    Level level = first_;
    level.nodes = nodes;
    level.coupling_count = couplings;
    int depth = 0;
    for (int room = room_; level.nodes > 0; level = aggregation_.coarsen(team, level, room)) {
      if (team.leads()) levels_[depth] = level;
      ++depth;
      room -= level.coupling_count;
      level.prepare(team, aggregation_.sorter);
      if (level.nodes > kMostDenseNodes) continue;
      invert(team, level);
      break;
    }
    return depth;
  }

  /// Solves A x = right until the error's energy norm has fallen by about the factor `reduction`.
  /// Returns the steps that it took, after a barrier.
  template <class Team>
  STICTION_HD_RARE int solve(const Team& team, int depth, Motion* x, double reduction,
                             int most_steps) const {
    const Level fine = levels_[0];
    Motion* const direction = direction_;
    team.for_each(fine.nodes, [=](int node) {
      x[node] = direction[node] = {};
      presmooth(fine, node, fine.right[node]);
    });
    double goal = 0;
    double before = HUGE_VAL;
    int step = 0;
    for (; step < most_steps; ++step) {
      const double product = cycle(team, depth);
      if (step == 0) goal = reduction * reduction * product;
      if (!(product > goal)) break;
      const double kept = product / before;
      before = product;
      team.for_each(fine.nodes, [=](int node) {
        direction[node] = math::plus(fine.answer[node], math::times(direction[node], kept));
      });
      const double curvature =
          team.combine(fine.apply(team, direction, [=](double& sum, int node, const Motion& own) {
            fine.answer[node] = own;
            sum += math::dot(direction[node], own);
          }));
      if (!(curvature > 0)) break;
      const double length = product / curvature;
      team.for_each(fine.nodes, [=](int node) {
        x[node] = math::plus(x[node], math::times(direction[node], length));
        presmooth(fine, node,
                  math::plus(fine.right[node], math::times(fine.answer[node], -length)));
      });
    }
    return step;
  }

 private:
  static constexpr std::size_t kMostDenseRows = 6 * kMostDenseNodes;

  static STICTION_HD Motion smoothed(const Level& level, int node, const Motion& residual) {
    return math::times(level.flexibilities[node].times(residual), +kSmoothing);
  }

  static STICTION_HD void presmooth(const Level& level, int node, const Motion& right) {
    level.right[node] = right;
    level.guess[node] = smoothed(level, node, right);
  }

  /// Leaves -A⁻¹ in the first dense matrix, since the rows are even in number.
  template <class Team>
  STICTION_HD_RARE void invert(const Team& team, const Level& level) const {
    const int rows = 6 * level.nodes;
    team.for_each(level.nodes * rows, [&](int index) {
      const int node = index / rows;
      const int column = index % rows;
      const auto unit = [column](int other) {
        Six own{};
        for (int k = 0; k < 6; ++k) own[k] = 6 * other + k == column ? 1 : 0;
        return std::bit_cast<Motion>(own);
      };
      Motion sum{};
      for (int at = level.incident.starts[node]; at < level.incident.starts[node + 1]; ++at) {
        sum = math::plus(sum, level.wrench_of(level.incident.items[at], unit));
      }
      const auto entries = std::bit_cast<Six>(sum);
      for (int k = 0; k < 6; ++k) dense_[0][(6 * node + k) * rows + column] = entries[k];
    });
    for (int k = 0; k < rows; ++k) {
      const double* const from = dense_[k % 2];
      double* const to = dense_[1 - k % 2];
      const auto at = [=](int i, int j) { return from[i * rows + j]; };
      team.for_each(rows * rows, [=](int index) {
        to[index] = Stiffness::sweep(at, k, index / rows, index % rows);
      });
    }
  }

  /// Each of these two returns as Team::accumulate does, with the sum of right·answer.
  template <class Team>
  [[nodiscard]] STICTION_HD double solve_densely(const Team& team, const Level& level) const {
    const int rows = 6 * level.nodes;
    const double* const inverse = dense_[0];
    const auto part = [=](int node, int rank, int size) {
      Six sum{};
      for (int other = rank; other < level.nodes; other += size) {
        const auto right = std::bit_cast<Six>(level.right[other]);
        for (int i = 0; i < 6; ++i) {
          for (int j = 0; j < 6; ++j) {
            sum[i] -= inverse[(6 * node + i) * rows + 6 * other + j] * right[j];
          }
        }
      }
      return sum;
    };
    return team.template accumulate_sums<double>(
        {level.nodes, level.nodes}, [=](int /*node*/) { return level.nodes; }, part,
        [=](double& sum, int node, const Six& own) {
          level.answer[node] = std::bit_cast<Motion>(own);
          sum += math::dot(level.right[node], level.answer[node]);
        });
  }

  template <class Team>
  static STICTION_HD double postsmooth(const Team& team, const Level& level) {
    return level.apply(team, level.guess, [=](double& sum, int node, const Motion& product) {
      const Motion right = level.right[node];
      const Motion answer = math::plus(
          level.guess[node], smoothed(level, node, math::plus(right, math::times(product, -1.0))));
      level.answer[node] = answer;
      sum += math::dot(right, answer);
    });
  }

  template <class Team>
  static STICTION_HD void restrict_residual(const Team& team, const Level& fine,
                                            const Level& coarse) {
    fine.apply(team, fine.guess, [=](double& /*sum*/, int node, const Motion& product) {
      fine.answer[node] = math::plus(fine.right[node], math::times(product, -1.0));
    });
    team.sync();
    const auto term = [=](int node) {
      const Triple arm = math::minus(fine.centres[node], coarse.centres[fine.parents[node]]);
      return wrench_from(fine.answer[node], arm);
    };
    coarse.members.sum<Nothing>(
        team, coarse.nodes, [](int /*node*/) { return true; }, term,
        [=](Nothing& /*unused*/, int node, const Motion& sum) { presmooth(coarse, node, sum); });
    team.sync();
  }

  template <class Team>
  static STICTION_HD void prolong(const Team& team, const Level& fine, const Level& coarse) {
    team.for_each(fine.nodes, [=](int node) {
      const int parent = fine.parents[node];
      if (parent < 0) return;
      const Motion change =
          twist_at(coarse.answer[parent], math::minus(fine.centres[node], coarse.centres[parent]));
      fine.guess[node] = math::plus(fine.guess[node], math::times(change, +kOverCorrection));
    });
  }

  /// From the finest level's right side and guess to its answer. Returns right·answer.
  template <class Team>
  [[nodiscard]] STICTION_HD double cycle(const Team& team, int depth) const {
    for (int k = 0; k + 1 < depth; ++k) restrict_residual(team, levels_[k], levels_[k + 1]);
    double product = 0;
    for (int k = depth - 1; k >= 0; --k) {
      const Level level = levels_[k];
      if (k + 1 < depth) {
        team.sync();
        prolong(team, level, levels_[k + 1]);
      }
      product =
          level.nodes <= kMostDenseNodes ? solve_densely(team, level) : postsmooth(team, level);
    }
    return team.combine(product);
  }

  Aggregation aggregation_{};
  /// Its arrays are long enough for all levels.
  Level first_{};
  int room_ = 0;
  Level* levels_ = nullptr;
  std::array<double*, 2> dense_{};
  Motion* direction_ = nullptr;
};

}  // namespace stiction::kernels::multilevel
