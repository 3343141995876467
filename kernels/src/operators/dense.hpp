#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "exec/team.hpp"
#include "operators/law.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels::math {

/// A dense W as an operator of operators/law.hpp. Its constraints are its nodes.
template <class T>
struct DenseOperator {
  using Scalar = T;
  using Form = DenseProblem<T>;

  Form form{};
  /// For each world of a batch: how far those before it reach.
  int* earlier = nullptr;
  /// W x, where the host forms it with vectors.
  double* products = nullptr;

  static DenseOperator allocate(Arena& arena, const Form& given) {
    return {given, arena.take<int>(given.batch.count), arena.take<double>(given.rows)};
  }

  [[nodiscard]] STICTION_HD int worlds() const {
    return form.batch.worlds != nullptr ? form.batch.count : 1;
  }

  [[nodiscard]] STICTION_HD WorldOf<DenseOperator> world(int index) const {
    if (form.batch.worlds == nullptr) return {*this};
    if (!form.batch.fits(index, earlier[index])) return {.op = {}, .fits = false};
    const int row = form.batch.worlds[index].rows.first;
    return {{form.world(index), nullptr, products + row}, {row / width(), row / width(), row}};
  }

  [[nodiscard]] STICTION_HD int width() const { return form.law == Law::coulomb ? 3 : 1; }
  [[nodiscard]] STICTION_HD int constraints() const {
    return form.law == Law::coulomb ? form.rows / 3 : form.rows;
  }
  [[nodiscard]] STICTION_HD int contacts() const {
    return form.law == Law::coulomb ? constraints() : 0;
  }
  [[nodiscard]] STICTION_HD int nodes() const { return constraints(); }
  [[nodiscard]] STICTION_HD int node_of(int constraint, const Islands& /*islands*/) const {
    return constraint;
  }
  [[nodiscard]] STICTION_HD T& impulse(int row) const { return form.impulses[row]; }
  /// The numbers that a product reads.
  [[nodiscard]] double size() const {
    return form.batch.worlds != nullptr ? static_cast<double>(form.batch.entries)
                                        : static_cast<double>(form.rows) * form.rows;
  }

  /// W is left to the first product, in which every entry meets an impulse, zero or not.
  template <class Team>
  [[nodiscard]] STICTION_HD Validation validate(const Team& team) const {
    return team.template reduce<Validation>(
        constraints(), [this](Validation& found, int constraint) {
          for (int k = 0; k < width(); ++k) {
            found.fault.merge(fault_beside(constraint * width() + k));
          }
          found.add(law(constraint, {}));
        });
  }

  /// For a constraint whose first product is not finite.
  [[nodiscard]] STICTION_HD Fault fault_in(int constraint) const {
    for (int row = constraint * width(); row < (constraint + 1) * width(); ++row) {
      for (int column = 0; column < form.rows; ++column) {
        if (!std::isfinite(form.at(row, column))) return {Fault::Kind::matrix, row, column};
      }
    }
    return {};
  }

  // As in Afforest (Sutton et al. 2018), a sample of the links comes first. Two entries of each
  // constraint join a full matrix, whose other entries are then never read.
  template <class Team>
  STICTION_HD void link(const Team& team, const Islands& islands) const {
    const UnionFind sets{islands.roots};
    team.for_each(constraints(), [&](int own) {
      const int row = own * width();
      if (own > 0 && form.at(row, 0) != 0) {
        sets.unite(own, 0);
      } else if (own > 0 && form.at(row, row - width()) != 0) {
        sets.unite(own, own - 1);
      }
      if (form.scaled_by != nullptr && form.law == Law::bounded && form.scaled_by[own] >= 0) {
        sets.unite(own, form.scaled_by[own]);
      }
    });
    const int apart = team.template reduce<int>(constraints(), [&](int& count, int own) {
      islands.labels[own] = sets.flatten(own);
      count += islands.labels[own] != 0 ? 1 : 0;
    });
    if (apart == 0) return;
    const int parts =
        Team::kOnHost ? 1 : std::min(constraints() / kStretch<false> + 1, +kMostParts);
    team.for_each(constraints() * parts, [&](int task) {
      const int own = task % constraints();
      if (width() == 3) return link_to<3, Team::kOnHost>(islands, own, task / constraints(), parts);
      link_to<1, Team::kOnHost>(islands, own, task / constraints(), parts);
    });
  }

  template <class Team>
  STICTION_HD void prepare(const Team& /*team*/) const {}

  [[nodiscard]] STICTION_HD ConstraintLaw law(int constraint, const SolveState& state) const {
    ConstraintLaw own{.bounds = {0, std::numeric_limits<double>::infinity()},
                      .is_contact = form.law == Law::coulomb};
    for (int k = 0, row = constraint * width(); k < 3; ++k, ++row) {
      if (k > 0 && !own.is_contact) break;
      own.q[k] = form.q[row];
      own.diagonal[k] = form.at(row, row);
    }
    if (own.is_contact) own.mu = form.mu[constraint];
    if (form.law == Law::bounded) {
      own.bounds = {form.lower[constraint], form.upper[constraint],
                    form.scaled_by != nullptr ? form.scaled_by[constraint] : -1};
    }
    own.allow_for_rounding<T>(state);
    return own;
  }

  template <class Value, class Team, class Map, class Take>
  STICTION_HD Value apply(const Team& team, const Islands& islands, const double* x, Map map,
                          Take take) const {
    if constexpr (Team::kOnHost && std::is_same_v<Map, Identity>) {
      multiply(team, form, x, /*may_skip_zeros=*/false, products);
      return team.template accumulate<Value>(constraints(), [&](Value& value, int own) {
        if (islands.is_open(own)) take(value, own, RowLayout{contacts()}.read(products, own));
      });
    } else {
      // Down a column, neighbouring segments must share the cache's lines.
      const int most_lanes = form.layout == Layout::row_major || width() == 3 ? 32 : 8;
      const auto part = [&](int own, int rank, int size) {
        Vector3<double> sum{};
        for (int column = rank; column < form.rows; column += size) {
          for (int k = 0; k < 3; ++k) {
            if (k < width()) sum[k] += map(form.at(own * width() + k, column)) * x[column];
          }
        }
        return sum;
      };
      const auto length = [&](int own) { return islands.is_open(own) ? form.rows : -1; };
      return team.template accumulate_sums<Value>({constraints(), form.rows, most_lanes}, length,
                                                  part, take);
    }
  }

  template <class Team>
  STICTION_HD void deliver(const Team& /*team*/, const Islands& /*islands*/) const {}

  /// Whether the lines of for_each_block are rows of W, or else columns.
  [[nodiscard]] STICTION_HD bool has_row_lines() const { return form.layout == Layout::row_major; }

  /// Calls `visit(other, block)`, with the line's own rows first in the block.
  template <class Visit>
  STICTION_HD void for_each_block(int own, const Visit& visit) const {
    const T* lines = form.matrix + own * width() * form.stride;
    for (int other = 0; other < constraints(); ++other) {
      Block block{};
      bool zero = true;
      for (int i = 0; i < width(); ++i) {
        for (int j = 0; j < width(); ++j) {
          block[i][j] = lines[i * form.stride + other * width() + j];
          zero = zero && block[i][j] == 0;
        }
      }
      if (!zero) visit(other, block);
    }
  }

  [[nodiscard]] double most_entries(int own) const {
    const T* line = form.matrix + own * width() * form.stride;
    std::int64_t count = 0;
    for (int k = 0; k < width(); ++k, line += form.stride) {
      count += form.rows - std::count(line, line + form.rows, T(0));
    }
    return static_cast<double>(count);
  }

 private:
  template <bool kOnHost>
  static constexpr int kStretch = kOnHost ? 64 : 16;
  static constexpr int kMostParts = 256;

  /// The first bad value of a row, apart from W.
  [[nodiscard]] STICTION_HD Fault fault_beside(int row) const {
    using Kind = Fault::Kind;
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    if (!std::isfinite(form.q[row])) return {Kind::q, row};
    if (form.law == Law::coulomb && !(form.mu[row / 3] >= 0 && std::isfinite(form.mu[row / 3]))) {
      return {Kind::mu, row / 3};
    }
    if (form.law == Law::bounded) {
      const T lower = form.lower[row];
      const T upper = form.upper[row];
      if (!(lower <= upper && lower < kInfinity && upper > -kInfinity)) return {Kind::bounds, row};
      const int anchor = form.scaled_by != nullptr ? form.scaled_by[row] : -1;
      if (anchor < -1 || anchor >= form.rows || anchor == row) return {Kind::scaled_by, row};
    }
    return std::isfinite(form.impulses[row]) ? Fault{} : Fault{Kind::impulse, row};
  }

  /// Whether W has a nonzero between a constraint and those from `first` up to `end`. A CPU reads
  /// along its lines, and the lanes of a GPU across them.
  template <int kWidth, bool kAlong>
  [[nodiscard]] STICTION_HD bool couples(int own, int first, int end) const {
    const std::int64_t step = kAlong ? 1 : form.stride;
    int nonzeros = 0;
    for (int k = 0; k < kWidth; ++k) {
      const T* entries = form.matrix + (kWidth * own + k) * (kAlong ? form.stride : 1);
      for (int at = kWidth * first; at < kWidth * end; ++at) {
        nonzeros |= entries[at * step] != 0 ? 1 : 0;
      }
    }
    return nonzeros != 0;
  }

  /// Joins a constraint to those of every `parts`th stretch. Most stretches join nothing new, which
  /// loops without branches can tell.
  template <int kWidth, bool kAlong>
  STICTION_HD void link_to(const Islands& islands, int own, int part, int parts) const {
    const int* labels = islands.labels;
    int joined = labels[own];
    for (int first = part * kStretch<kAlong>; first < constraints();
         first += parts * kStretch<kAlong>) {
      const int end = std::min(first + kStretch<kAlong>, constraints());
      int strangers = 0;
      for (int other = first; other < end; ++other) strangers |= labels[other] ^ labels[own];
      if (strangers == 0 || !couples<kWidth, kAlong>(own, first, end)) continue;
      for (int other = first; other < end; ++other) {
        if (labels[other] == labels[own] || labels[other] == joined) continue;
        if (!couples<kWidth, kAlong>(own, other, other + 1)) continue;
        joined = labels[other];
        UnionFind{islands.roots}.unite(labels[own], joined);
      }
    }
  }
};

}  // namespace stiction::kernels::math
