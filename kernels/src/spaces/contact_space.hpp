#pragma once

// An island of an assembled W as a space of spaces/linearisation.hpp. Its unknowns are dx itself:
//
//   (A + B W) dx = f

#include "spaces/scaled_island.hpp"

namespace stiction::kernels::math {

struct ContactSpace {
  ScaledIsland island{};
  BlockPattern pattern{};
  /// W', in the pattern's layout.
  double* matrix = nullptr;
  double largest_entry = 0;

  /// `places` has room for each of the operator's nodes. An interruption leaves the plan void.
  template <class Memory, class Operator, class Interruption>
  [[nodiscard]] STICTION_HD bool plan(Memory& memory, const Operator& op, const Members& members,
                                      const SolveState& state, int* places,
                                      const Interruption& interruption) {
    island.plan(memory, op, members, state);
    places_ = places;
    pattern.nodes = members.count;
    memory.provide(pattern.widths, members.count);
    if (!memory.fits()) return false;
    for (int index = 0; index < members.count; ++index) {
      pattern.widths[index] = island.width_of(index);
      places[members.constraints[index]] = index;
    }
    largest_entry = 0;
    const auto for_each_edge = [&](auto visit) {
      for (int index = 0; index < members.count; ++index) {
        if (index % kLinesPerLook == kLinesPerLook - 1 && interruption.has_passed()) return;
        op.for_each_block(members.constraints[index], [&](int other, const Block& block) {
          largest_entry = larger(std::abs(block[0][0]), largest_entry);
          visit(index, places[other]);
        });
        if (index < island.contacts) continue;
        const int anchor = op.law(members.constraints[index], state).bounds.scaled_by;
        if (anchor >= 0) visit(index, places[anchor]);
      }
    };
    if (!pattern.build(memory, for_each_edge, interruption)) return false;
    memory.provide(matrix, pattern.values());
    memory.provide(is_noise_, members.count);
    return memory.fits();
  }

  template <class Team, class Operator, class Interruption>
  STICTION_HD void fill(const Team& team, const Operator& op, const SolveState& state,
                        const Interruption& interruption) const {
    constexpr double kZero = kZeroDiagonal<typename Operator::Scalar>;
    const double noise = std::sqrt(kZero) * state.largest_diagonal;
    island.fill(team, op, state, larger(largest_entry > 0 ? largest_entry : 1, noise));
    team.for_each(pattern.nodes, [&](int node) {
      if (is_left_out(node, interruption)) return;
      const Triple diagonal = op.law(island.members.constraints[node], state).diagonal;
      for (int k = 0; k < 3; ++k) {
        is_noise_[node][k] = diagonal[k] > 0 && diagonal[k] <= kZero * state.largest_diagonal;
      }
      const std::int64_t end = pattern.offsets[pattern.starts[node + 1]];
      for (std::int64_t at = pattern.offsets[pattern.starts[node]]; at < end; ++at) matrix[at] = 0;
    });
    const bool across = op.has_row_lines();
    team.for_each(pattern.nodes, [&](int node) {
      if (is_left_out(node, interruption)) return;
      op.for_each_block(island.members.constraints[node], [&](int given, const Block& block) {
        store_block(node, places_[given], block, across, noise);
      });
    });
  }

  template <class Team, class Take>
  STICTION_HD void multiply(const Team& team, const Triple* x, const Take& take) const {
    with_width([&](auto width) {
      team.for_each(pattern.nodes, [&](int node) {
        std::array<double, width * width> sums{};
        const double* block = matrix + pattern.offsets[pattern.starts[node]];
        for (int at = pattern.starts[node]; at < pattern.starts[node + 1]; ++at) {
          const Triple& impulse = x[pattern.neighbours[at]];
          for (int k = 0; k < width * width; ++k) sums[k] += *block++ * impulse[k % width];
        }
        Triple product{};
        for (int k = 0; k < width * width; ++k) product[k / width] += sums[k];
        take(node, product);
      });
    });
  }

  template <class Team>
  [[nodiscard]] STICTION_HD bool is_symmetric(const Team& team) const {
    // A few roundings of a sum whose terms are of order 1.
    constexpr double kAsymmetryOfRounding = 1e-14;
    const int width = island.width_of(0);
    const int asymmetric = team.template reduce<int>(pattern.nodes, [&](int& count, int node) {
      for (int at = pattern.starts[node]; at < pattern.starts[node + 1]; ++at) {
        const double* mirror = matrix + pattern.offset_of(pattern.neighbours[at], node);
        for (int k = 0; k < width * width; ++k) {
          const double gap =
              matrix[pattern.offsets[at] + k] - mirror[k % width * width + k / width];
          if (std::abs(gap) > kAsymmetryOfRounding) count = 1;
        }
      }
    });
    return asymmetric == 0;
  }

  // Each equation is divided by a + b, so that the diagonal is near 1.
  template <class Team, class Interruption>
  STICTION_HD bool assemble(const Team& team, const Linearisation* lines, double* values,
                            const Interruption& interruption) const {
    with_width([&](auto width) {
      team.for_each(pattern.nodes, [&](int node) {
        if (is_left_out(node, interruption)) return;
        const Linearisation& line = lines[node];
        const Triple weights = weights_of(line);
        const Block b = line.matrix(each_times(line.b, weights), 0);
        const std::int64_t end = pattern.offsets[pattern.starts[node + 1]];
        for (std::int64_t at = pattern.offsets[pattern.starts[node]]; at < end;
             at += width * width) {
          const double* w = matrix + at;
          for (int j = 0; j < width; ++j) {
            values[at + j] = b[0][0] * w[j];
            for (int i = 1; i < width; ++i) {
              values[at + i * width + j] = b[i][1] * w[width + j] + b[i][2] * w[2 * width + j];
            }
          }
        }
        const Block a = line.matrix(each_times(line.a, weights), -line.k * weights[1]);
        double* own = values + pattern.offset_of(node, node);
        for (int k = 0; k < width * width; ++k) own[k] += a[k / width][k % width];
        const int anchor = island.laws[node].bounds.scaled_by;
        if (anchor >= 0) values[pattern.offset_of(node, anchor)] -= line.k * weights[0];
      });
    });
    return false;
  }

  template <class Team>
  STICTION_HD void reduce(const Team& team, const Linearisation* lines, const Triple* f,
                          Triple* /*dx*/, double* y) const {
    team.for_each(pattern.nodes, [&](int node) {
      const Linearisation& line = lines[node];
      layout().write(y, node, line.from_own_axes(each_times(f[node], weights_of(line))));
    });
  }

  template <class Team>
  STICTION_HD void expand(const Team& team, const double* y, Triple* dx, Triple* du) const {
    team.for_each(pattern.nodes, [&](int node) { dx[node] = layout().read(y, node); });
    if (du != nullptr) multiply(team, dx, [du](int node, const Triple& own) { du[node] = own; });
  }

 private:
  /// Stores the scaled block at (node, peer) if `across`, and its transpose at (peer, node) if not.
  STICTION_HD void store_block(int node, int peer, const Block& block, bool across,
                               double noise) const {
    const int width = island.width_of(0);
    double* values =
        matrix + (across ? pattern.offset_of(node, peer) : pattern.offset_of(peer, node));
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j < width; ++j) {
        // A row that is zero but for rounding must not be met with huge impulses.
        if ((is_noise_[node][i] || is_noise_[peer][j]) && std::abs(block[i][j]) <= noise) continue;
        values[across ? i * width + j : j * width + i] =
            island.laws[node].factor * block[i][j] * island.laws[peer].factor;
      }
    }
  }

  static constexpr int kLinesPerLook = 64;

  template <class Interruption>
  [[nodiscard]] STICTION_HD bool is_left_out(int node, const Interruption& interruption) const {
    return breaks_off(pattern.starts[node + 1] - pattern.starts[node], interruption);
  }

  [[nodiscard]] STICTION_HD RowLayout layout() const { return {island.contacts}; }

  static STICTION_HD Triple weights_of(const Linearisation& line) {
    return {1 / (line.a[0] + line.b[0]), 1 / (line.a[1] + line.b[1]), 1 / (line.a[2] + line.b[2])};
  }

  /// A matrix has only contacts, or only rows.
  template <class Work>
  STICTION_HD void with_width(const Work& work) const {
    if (island.contacts > 0) return work(std::integral_constant<int, 3>());
    work(std::integral_constant<int, 1>());
  }

  const int* places_ = nullptr;
  std::array<bool, 3>* is_noise_ = nullptr;
};

}  // namespace stiction::kernels::math
