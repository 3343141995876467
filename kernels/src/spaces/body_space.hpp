#pragma once

// An island of bodies as a space of spaces/linearisation.hpp. In the velocities of
// spaces/mass_roots.hpp, W = J Rᵀ + C, where R is J for rigid bodies. Each constraint's equations
// give its dx from its own change of velocity, so the impulses can be eliminated:
//
//   dx = x̂ - G J y,   (I + Rᵀ G J) y = Rᵀ x̂,   with [x̂, G] = (A + B C)⁻¹ [f, B]
//
// That is M + JᵀG J, with a block for each pair of bodies however many contacts they share. An
// articulation is one node, as wide as it has freedoms.

#include <algorithm>

#include "cpu/rigid_block.hpp"
#include "operators/bodies.hpp"
#include "spaces/mass_roots.hpp"
#include "spaces/scaled_island.hpp"

namespace stiction::kernels::math {

class BodySpace {
 public:
  ScaledIsland island{};
  BlockPattern pattern{};
  /// The multiplications that articulations add to an assembly, with a tenth of those of their
  /// factors.
  double wide_work = 0;

  /// `places` has room for each of the operator's bodies.
  template <class Memory, class T, class Interruption>
  [[nodiscard]] STICTION_HD bool plan(Memory& memory, const BodyOperator<T>& op,
                                      const Members& members, const SolveState& state, int* places,
                                      const Interruption& interruption) {
    island.plan(memory, op, members, state);
    memory.provide(ends_, members.count);
    memory.provide(incident_, std::size_t{2} * members.count);
    if (!memory.fits()) return false;
    number_nodes(op, places, state.criteria.keeps_analysis);
    memory.provide(pattern.widths, pattern.nodes);
    memory.provide(nodes_, pattern.nodes + 1);
    if (!memory.fits()) return false;
    const std::int64_t entries = list_ends(op);
    const auto for_each_edge = [this](auto visit) {
      for (int index = 0; index < island.constraints(); ++index) {
        const auto [a, b] = ends_[index].nodes;
        const bool repeats =
            index > 0 && a == ends_[index - 1].nodes[0] && b == ends_[index - 1].nodes[1];
        if (a >= 0 && b >= 0 && !repeats) visit(a, b);
      }
    };
    if (!pattern.build(memory, for_each_edge, interruption)) return false;
    memory.provide(roots_, nodes_[pattern.nodes].root);
    memory.provide(jacobians_, entries);
    memory.provide(responses_, articulated_ ? entries : 0);
    if (!articulated_) responses_ = jacobians_;
    memory.provide(gains_, members.count);
    memory.provide(eliminated_, members.count);
    memory.provide(velocities_, pattern.rows());
    return memory.fits();
  }

  template <class Team, class T, class Interruption>
  STICTION_HD void fill(const Team& team, const BodyOperator<T>& op, const SolveState& state,
                        const Interruption& interruption) const {
    island.fill(team, op, state, 1);
    team.for_each(pattern.nodes, [&](int node) {
      const int body = nodes_[node].body;
      double* left = roots_ + nodes_[node].root;
      nodes_[node].diagonal = pattern.offset_of(node, node);
      if (!op.is_link(body)) return split(op.inverse_mass(body), left);
      const Articulation whole = op.form.articulations[op.articulations[body]];
      const std::int64_t size = root_size(whole);
      split(op.form, whole, pattern.widths[node], left, left + size, left + 2 * size, interruption);
    });
    if (interruption.has_passed()) return;
    team.for_each(island.constraints(), [&](int index) { fill_constraint(op, index); });
  }

  template <class Team, class Take>
  STICTION_HD void multiply(const Team& team, const Triple* x, const Take& take) const {
    gather(team, x, velocities_);
    team.for_each(island.constraints(), [&](int index) {
      take(index, plus(rows_of(index, velocities_), each_times(compliance(index), x[index])));
    });
  }

  template <class Team>
  static STICTION_HD bool is_symmetric(const Team& /*team*/) {
    return true;
  }

  template <class Team, class Interruption>
  STICTION_HD bool assemble(const Team& team, const Linearisation* lines, double* values,
                            const Interruption& interruption) const {
    const int couplings =
        team.template reduce<int>(island.constraints(), [&](int& count, int index) {
          eliminate(index, lines);
          count += lines[index].k != 0 ? 1 : 0;
        });
    for_each_part(team, [&](int node, int first, int last, auto width) {
      for (int at = pattern.starts[node]; at < pattern.starts[node + 1]; ++at) {
        const int columns = pattern.widths[pattern.neighbours[at]];
        double* block = values + pattern.offsets[at];
        for (int entry = first * columns; entry < last * columns; ++entry) block[entry] = 0;
      }
      for (int row = first; row < last; ++row) {
        values[nodes_[node].diagonal + row * width + row] = 1;
      }
      int at = nodes_[node].first;
      if constexpr (std::is_same_v<decltype(width), Rigid>) at = add_rigid_contacts(node, values);
      for (; at < nodes_[node + 1].first; ++at) {
        if (breaks_off(std::int64_t{width} * width, interruption)) return;
        add_terms(incident_[at] / 2, incident_[at] % 2, first, last, width, values);
      }
    });
    return couplings == 0 && !articulated_;
  }

  template <class Team>
  STICTION_HD void reduce(const Team& team, const Linearisation* lines, const Triple* f, Triple* dx,
                          double* y) const {
    team.for_each(island.constraints(), [&](int index) {
      const Linearisation& line = lines[index];
      const Triple& inverse = eliminated_[index].inverse;
      if (index < island.contacts) {
        dx[index] = line.change_at_rest(inverse, f[index]);
        return;
      }
      const int anchor = anchor_of(index);
      const double led = anchor < 0 ? 0 : line.k * f[anchor][0] * eliminated_[anchor].inverse[0];
      dx[index] = {(f[index][0] + led) * inverse[0], 0, 0};
    });
    gather(team, dx, y);
  }

  template <class Team>
  STICTION_HD void expand(const Team& team, const double* y, Triple* dx, Triple* du) const {
    team.for_each(island.constraints(), [&](int index) {
      const Eliminated& own = eliminated_[index];
      const Triple change = rows_of(index, y);
      dx[index] = minus(dx[index], times(gains_[index], change));
      if (own.tie != 0) dx[index][0] -= own.tie * rows_of(anchor_of(index), y)[0];
      if (du != nullptr) du[index] = plus(change, each_times(compliance(index), dx[index]));
    });
  }

 private:
  using Rigid = std::integral_constant<int, 6>;

  /// Columns that are held in registers together. As copies they alias nothing, and make vectors.
  static constexpr int kRun = 6;
  using Run = std::array<double, kRun>;

  static STICTION_HD Run load(const double* from, int count) {
    Run run{};
    for (int c = 0; c < kRun; ++c) run[c] = c < count ? from[c] : 0;
    return run;
  }

  static STICTION_HD std::array<Run, 3> load_rows(const double* from, int stride, int count) {
    return {load(from, count), load(from + stride, count), load(from + 2 * stride, count)};
  }

  static STICTION_HD void store(const Run& run, double* to, int count) {
    for (int c = 0; c < kRun; ++c) {
      if (c < count) to[c] = run[c];
    }
  }

  static STICTION_HD Run combine(const Triple& factors, const std::array<Run, 3>& rows,
                                 Run sums = {}) {
    for (int c = 0; c < kRun; ++c) sums[c] += dot(factors, {rows[0][c], rows[1][c], rows[2][c]});
    return sums;
  }

  /// Of a constraint. A side that it cannot move has no node, and nor has the second of two sides
  /// in one articulation.
  struct Ends {
    std::array<int, 2> nodes{-1, -1};
    /// Of its three rows of J at each, and of the blocks that each has with the other.
    std::array<std::int64_t, 2> jacobians{};
    std::array<std::int64_t, 2> blocks{};
    std::array<double, 2> compliance{};
  };

  struct Node {
    int body = 0;
    /// In `incident_`, which holds twice a constraint plus the node's side.
    int first = 0;
    std::int64_t root = 0;
    std::int64_t diagonal = 0;
  };

  struct Eliminated {
    /// Of the diagonal of A + B C, in the constraint's own axes.
    Triple inverse{};
    /// A scaled row's entry of G in the column of its contact's normal.
    double tie = 0;
  };

  static STICTION_HD int rank_of(const Articulation& whole) {
    return static_cast<int>(smaller<double>(whole.freedoms.count, 6.0 * whole.links.count));
  }
  static STICTION_HD std::int64_t root_size(const Articulation& whole) {
    return std::int64_t{6} * whole.links.count * rank_of(whole);
  }

  [[nodiscard]] STICTION_HD int anchor_of(int index) const {
    return island.laws[index].bounds.scaled_by;
  }

  [[nodiscard]] STICTION_HD Triple compliance(int index) const {
    const auto [normal, tangent] = ends_[index].compliance;
    return {normal, tangent, tangent};
  }

  /// The nodes come as the constraints meet them. `by_body` sorts them, so that they keep their
  /// numbers when a contact is lost.
  template <class T>
  // NOLINTNEXTLINE(*-non-const-parameter): the visitors write to it.
  STICTION_HD void number_nodes(const BodyOperator<T>& op, int* places,
                                [[maybe_unused]] bool by_body) {
    const auto for_each_end = [&](auto visit) {
      for (int index = 0; index < island.constraints(); ++index) {
        for (int side = 0; side < 2; ++side) {
          const int body = op.ends[island.members.constraints[index]][side];
          if (side == 0) ends_[index] = {};
          if (body != kGround) visit(ends_[index].nodes, side, places[block_of(op, body)]);
        }
      }
    };
    for_each_end([](std::array<int, 2>& /*nodes*/, int /*side*/, int& place) { place = -1; });
    pattern.nodes = 0;
    const auto number = [&](std::array<int, 2>& nodes, int side, int& place) {
      if (place < 0) {
        place = pattern.nodes++;
        incident_[place] = static_cast<int>(&place - places);
      }
      if (place != nodes[0]) nodes[side] = place;
    };
    for_each_end(number);
#ifndef __CUDA_ARCH__  // A GPU's dense factors have no analysis.
    if (!by_body) return;
    std::sort(incident_, incident_ + pattern.nodes);
    for (int node = 0; node < pattern.nodes; ++node) places[incident_[node]] = node;
    for_each_end(number);
#endif
  }

  /// Returns the entries of J.
  template <class T>
  STICTION_HD std::int64_t list_ends(const BodyOperator<T>& op) {
    const auto for_each_end = [this](auto visit) {
      for (int entry = 2 * island.constraints() - 1; entry >= 0; --entry) {
        const int node = ends_[entry / 2].nodes[entry % 2];
        if (node >= 0) visit(nodes_[node], entry);
      }
    };
    for (int node = 0; node <= pattern.nodes; ++node) nodes_[node] = {};
    for_each_end([&](Node& node, int entry) {
      node.body = block_of(op, op.ends[island.members.constraints[entry / 2]][entry % 2]);
      ++node.first;
    });
    articulated_ = false;
    wide_work = 0;
    for (int node = 0; node < pattern.nodes; ++node) {
      std::int64_t size = 36;
      const int listed = node > 0 ? nodes_[node - 1].first : 0;
      pattern.widths[node] = 6;
      if (op.is_link(nodes_[node].body)) {
        const Articulation whole = op.form.articulations[op.articulations[nodes_[node].body]];
        size = 2 * root_size(whole) + std::int64_t{12} * whole.links.count;
        pattern.widths[node] = rank_of(whole);
        articulated_ = true;
        wide_work += (3.0 * (nodes_[node].first - listed) + 2.4 * whole.links.count) *
                     pattern.widths[node] * pattern.widths[node];
      }
      nodes_[node + 1].first += nodes_[node].first;
      nodes_[node + 1].root = nodes_[node].root + size;
    }
    for_each_end([this](Node& node, int entry) { incident_[--node.first] = entry; });

    std::int64_t entries = 0;
    for (int entry = 0; entry < 2 * island.constraints(); ++entry) {
      Ends& own = ends_[entry / 2];
      own.jacobians[entry % 2] = entries;
      if (own.nodes[entry % 2] >= 0) entries += 3 * pattern.widths[own.nodes[entry % 2]];
    }
    return entries;
  }

  /// out = row · root. Two links of one articulation share a node, so the second `adds` to it.
  STICTION_HD static void multiply_row(const std::array<double, 6>& row, const double* root,
                                       int width, bool adds, double* out) {
    for (int j = 0; j < width; ++j) {
      double sum = adds ? out[j] : 0;
      for (int i = 0; i < 6; ++i) sum += row[i] * root[i * width + j];
      out[j] = sum;
    }
  }

  template <class T>
  STICTION_HD void fill_constraint(const BodyOperator<T>& op, int index) const {
    const int constraint = island.members.constraints[index];
    const double factor = island.laws[index].factor;
    Ends& own = ends_[index];
    const Triple give = times(times(op.compliance(constraint), factor), factor);
    // An idle constraint gets equations that are regular, and whose answer is 0.
    own.compliance = {factor > 0 ? give[0] : 1, factor > 0 ? give[1] : 1};
    for (int side = 0; side < 2; ++side) {
      const int body = op.ends[constraint][side];
      if (body == kGround) continue;
      const int end = own.nodes[side] >= 0 ? side : 0;
      const int node = own.nodes[end];
      const int width = pattern.widths[node];
      if (own.nodes[1 - end] >= 0) own.blocks[end] = pattern.offset_of(node, own.nodes[1 - end]);
      const double* left =
          roots_ + nodes_[node].root + std::int64_t{6} * width * (body - nodes_[node].body);
      const double* right =
          left + (op.is_link(body) ? root_size(op.form.articulations[op.articulations[body]]) : 0);
      for (int k = 0; k < 3; ++k) {
        const auto row = std::bit_cast<std::array<double, 6>>(
            times(op.jacobian(constraint, k)[side], k < island.width_of(index) ? factor : 0));
        const std::int64_t at = own.jacobians[end] + k * width;
        multiply_row(row, left, width, end != side, jacobians_ + at);
        if (articulated_) multiply_row(row, right, width, end != side, responses_ + at);
      }
    }
  }

  /// Calls `work(node, first, last, width)` for runs of rows. A CPU's thread takes a whole node,
  /// and a GPU's one row.
  template <class Team, class Work>
  STICTION_HD void for_each_part(const Team& team, const Work& work) const {
    if constexpr (Team::kOnHost) {
      if (!articulated_) {
        return team.for_each(pattern.nodes, [&](int node) { work(node, 0, 6, Rigid()); });
      }
      team.for_each(pattern.nodes,
                    [&](int node) { work(node, 0, pattern.widths[node], pattern.widths[node]); });
    } else {
      team.for_each(pattern.rows(), [&](int row) {
        const int node = index_in(pattern.first_rows, pattern.nodes + 1, row + 1) - 1;
        row -= pattern.first_rows[node];
        work(node, row, row + 1, pattern.widths[node]);
      });
    }
  }

  /// y = Rᵀ x
  template <class Team>
  STICTION_HD void gather(const Team& team, const Triple* x, double* y) const {
    for_each_part(team, [&](int node, int first, int last, auto width) {
      for (; first < last; first += kRun) {
        const int count = last - first < kRun ? last - first : kRun;
        Run sums{};
        for (int at = nodes_[node].first; at < nodes_[node + 1].first; ++at) {
          const int index = incident_[at] / 2;
          const double* r = responses_ + ends_[index].jacobians[incident_[at] % 2] + first;
          sums = combine(x[index], load_rows(r, width, count), sums);
        }
        store(sums, y + pattern.first_rows[node] + first, count);
      }
    });
  }

  /// A constraint's rows of J y.
  [[nodiscard]] STICTION_HD Triple rows_of(int index, const double* y) const {
    Triple sums{};
    for (int side = 0; side < 2; ++side) {
      const int node = ends_[index].nodes[side];
      if (node < 0) continue;
      const double* row = jacobians_ + ends_[index].jacobians[side];
      const double* own = y + pattern.first_rows[node];
      const auto add = [&](auto width) {
        for (int k = 0; k < 3; ++k, row += width) {
          // Two sums fill a vector, and wait less for each other.
          std::array<double, 2> pair{};
          for (int j = 0; j + 1 < width; j += 2) {
            pair = {pair[0] + row[j] * own[j], pair[1] + row[j + 1] * own[j + 1]};
          }
          sums[k] += pair[0] + pair[1];
          if (width % 2 == 1) sums[k] += row[width - 1] * own[width - 1];
        }
      };
      articulated_ ? add(pattern.widths[node]) : add(Rigid());
    }
    return sums;
  }

  STICTION_HD void eliminate(int index, const Linearisation* lines) const {
    const Linearisation& line = lines[index];
    const Triple inverse = line.inverse_pivots(compliance(index));
    gains_[index] = index < island.contacts ? line.gain(inverse)
                                            : line.matrix({line.b[0] * inverse[0], 0, 0}, 0);
    Eliminated own{inverse};
    if (const int anchor = anchor_of(index); anchor >= 0) {
      const Linearisation& scaling = lines[anchor];
      own.tie = line.k * inverse[0] * scaling.b[0] * scaling.inverse_pivots(compliance(anchor))[0];
    }
    eliminated_[index] = own;
  }

  /// Adds weightsᵀ · J to `rows` rows of a block.
  template <class Width>
  STICTION_HD static void add_product(const std::array<Run, 3>& weights, int rows,
                                      const double* jacobian, Width columns, double* block) {
    for (int run = 0; run < columns; run += kRun) {
      const int count = columns - run < kRun ? columns - run : kRun;
      const std::array<Run, 3> j = load_rows(jacobian + run, columns, count);
      for (int row = 0; row < kRun; ++row) {
        if (row >= rows) break;
        double* out = block + row * columns + run;
        store(combine({weights[0][row], weights[1][row], weights[2][row]}, j, load(out, count)),
              out, count);
      }
    }
  }

  /// Adds the parts of a node's contacts, a manifold at a time, on a CPU and among rigid bodies.
  /// Returns where the node's bounded rows begin in `incident_`.
  STICTION_HD int add_rigid_contacts(int node, [[maybe_unused]] double* values) const {
    int at = nodes_[node].first;
#ifndef __CUDA_ARCH__
    const auto is_contact = [&](int place) {
      return place < nodes_[node + 1].first && incident_[place] / 2 < island.contacts;
    };
    while (is_contact(at)) {
      const int index = incident_[at] / 2;
      const int side = incident_[at] % 2;
      const Ends& own = ends_[index];
      std::size_t count = 1;
      for (++at; is_contact(at) && ends_[index + count].nodes == own.nodes; ++at) ++count;
      const bool has_peer = own.nodes[1 - side] >= 0;
      const auto add = [&](int end, std::int64_t block) {
        cpu::add_rigid_block({gains_ + index, count}, jacobians_ + own.jacobians[side],
                             jacobians_ + own.jacobians[end], has_peer ? 36 : 18, values + block);
      };
      add(side, nodes_[node].diagonal);
      if (has_peer) add(1 - side, own.blocks[side]);
    }
#endif
    return at;
  }

  /// Adds a constraint's part of Rᵀ G J to some rows of the node at one of its sides.
  template <class Width>
  STICTION_HD void add_terms(int index, int side, int first, int last, Width width,
                             double* values) const {
    const Ends& own = ends_[index];
    const Block& g = gains_[index];
    const double tie = eliminated_[index].tie;
    if (g[0][0] == 0 && g[1][1] == 0 && g[2][2] == 0 && tie == 0) return;
    for (; first < last; first += kRun) {
      const int rows = last - first < kRun ? last - first : kRun;
      const std::array<Run, 3> r = load_rows(responses_ + own.jacobians[side] + first, width, rows);
      // The columns of Rᵀ G, times the rows of J at one end of `source`.
      const auto add = [&](const std::array<Run, 3>& weights, const Ends& source, int end,
                           auto columns) {
        const bool diagonal = source.nodes[end] == own.nodes[side];
        double* block = values + (diagonal ? nodes_[own.nodes[side]].diagonal : own.blocks[side]);
        add_product(weights, rows, jacobians_ + source.jacobians[end], columns,
                    block + first * columns);
      };
      const auto add_both = [&](const std::array<Run, 3>& weights, const Ends& source) {
        for (int end = 0; end < 2; ++end) {
          if (source.nodes[end] < 0) continue;
          if constexpr (std::is_same_v<Width, Rigid>) {
            add(weights, source, end, width);
          } else {
            add(weights, source, end, pattern.widths[source.nodes[end]]);
          }
        }
      };
      add_both({combine({g[0][0], g[1][0], g[2][0]}, r), combine({0, g[1][1], g[2][1]}, r),
                combine({0, g[1][2], g[2][2]}, r)},
               own);
      if (tie != 0) add_both({combine({tie, 0, 0}, r)}, ends_[anchor_of(index)]);
    }
  }

  Ends* ends_ = nullptr;
  Node* nodes_ = nullptr;
  int* incident_ = nullptr;
  double* roots_ = nullptr;
  double* jacobians_ = nullptr;
  double* responses_ = nullptr;
  Block* gains_ = nullptr;
  Eliminated* eliminated_ = nullptr;
  double* velocities_ = nullptr;
  bool articulated_ = false;
};

}  // namespace stiction::kernels::math
