#pragma once

#include <array>
#include <cmath>

#include "exec/team.hpp"
#include "math/bisection.hpp"
#include "math/dense_laws.hpp"
#include "operators/law.hpp"
#include "stiction/kernels/internal/sparse.hpp"

namespace stiction::kernels::math {

/// The blocks `first`, `first + stride`, … below `last`: a row, or one thread's share of it.
struct Blocks {
  int first = 0;
  int last = 0;
  int stride = 1;

  [[nodiscard]] STICTION_HD Blocks share(int rank, int size) const {
    return {first + rank, last, size};
  }
};

template <class T>
STICTION_HD Blocks row_of(const SparseProblem<T>& problem, int contact) {
  return {problem.row_starts[contact], problem.row_starts[contact + 1]};
}

/// Σ W_ij x_j over some blocks, in the precision Sum. Each entry of a block has a sum of its own,
/// so that none waits for another.
template <class Sum, class T, class X, class Map = Identity>
STICTION_HD std::array<Sum, 3> multiply(const SparseProblem<T>& problem, const Blocks& blocks,
                                        const X* x, Map map = {}) {
  std::array<Sum, kBlockEntries> sums{};
  for (int index = blocks.first; index < blocks.last; index += blocks.stride) {
    const T* block = problem.block(index);
    const X* impulse = x + 3 * problem.columns[index];
    for (int entry = 0; entry < kBlockEntries; ++entry) {
      sums[entry] += map(static_cast<Sum>(block[entry])) * impulse[entry % 3];
    }
  }
  return {sums[0] + sums[1] + sums[2], sums[3] + sums[4] + sums[5], sums[6] + sums[7] + sums[8]};
}

/// A block-sparse W as an operator of operators/law.hpp. Its contacts are its nodes.
template <class T>
struct SparseOperator {
  using Scalar = T;
  using Form = SparseProblem<T>;

  Form form{};

  static SparseOperator allocate(Arena& /*arena*/, const Form& given) { return {given}; }

  [[nodiscard]] STICTION_HD int worlds() const { return 1; }
  [[nodiscard]] STICTION_HD WorldOf<SparseOperator> world(int /*index*/) const { return {*this}; }
  [[nodiscard]] STICTION_HD int contacts() const { return form.contacts; }
  [[nodiscard]] STICTION_HD int constraints() const { return form.contacts; }
  [[nodiscard]] STICTION_HD int nodes() const { return form.contacts; }
  [[nodiscard]] STICTION_HD int node_of(int contact, const Islands& /*islands*/) const {
    return contact;
  }
  [[nodiscard]] STICTION_HD T& impulse(int row) const { return form.impulses[row]; }
  [[nodiscard]] double size() const { return double{kBlockEntries} * form.capacity; }

  template <class Team>
  [[nodiscard]] STICTION_HD Validation validate(const Team& team) const {
    auto found =
        team.template reduce<Validation>(form.contacts + 1, [this](Validation& own, int index) {
          if (!form.start_is_sound(index)) own.fault.merge({Fault::Kind::row_starts, index});
        });
    if (found.fault.kind != Fault::Kind::none) return found;
    return team.template reduce<Validation>(
        form.contacts * kLanes<Team>, [this](Validation& own, int task) {
          const int contact = task / kLanes<Team>;
          const Blocks row = row_of(form, contact);
          for (int at = row.first + task % kLanes<Team>; at < row.last; at += kLanes<Team>) {
            own.fault.merge(fault_of_block(row, at));
          }
          if (task % kLanes<Team> != 0) return;
          own.fault.merge(fault_beside(contact));
          own.add(law(contact, {}));
        });
  }

  /// A block that is stored but zero joins nothing.
  template <class Team>
  STICTION_HD void link(const Team& team, const Islands& islands) const {
    const UnionFind sets{islands.roots};
    if (team.size() > kMostUncontended) {
      team.for_each(form.contacts, [&](int contact) {
        const Blocks row = row_of(form, contact);
        if (row.first < row.last && !is_zero(row.first)) {
          sets.hook(contact, form.columns[row.first]);
        }
      });
      team.for_each(form.contacts, [&](int contact) { sets.flatten(contact); });
    }
    team.for_each(form.contacts * kLanes<Team>, [&](int task) {
      const Blocks row = row_of(form, task / kLanes<Team>);
      int root = sets.find(task / kLanes<Team>);
      for (int at = row.first + task % kLanes<Team>; at < row.last; at += kLanes<Team>) {
        const int other = form.columns[at];
        if (load_relaxed(islands.roots[other]) == root || sets.find(other) == root || is_zero(at)) {
          continue;
        }
        sets.unite(root, other);
        root = sets.find(root);
      }
    });
  }

  template <class Team>
  STICTION_HD void prepare(const Team& /*team*/) const {}

  [[nodiscard]] STICTION_HD ConstraintLaw law(int contact, const SolveState& state) const {
    const std::array<T, kBlockEntries> block = diagonal_block(contact);
    ConstraintLaw own{.q = RowLayout{form.contacts}.read(form.q, contact),
                      .mu = form.mu[contact],
                      .diagonal = {block[0], block[4], block[8]},
                      .is_contact = true};
    own.allow_for_rounding<T>(state);
    return own;
  }

  /// A contact's constants for Gauss-Seidel, which are those of a dense problem of that one.
  [[nodiscard]] STICTION_HD Coulomb<T> sweep_law(int contact, const SolveState& state) const {
    const std::array<T, kBlockEntries> block = diagonal_block(contact);
    return Coulomb<T>::load({.law = Law::coulomb,
                             .layout = Layout::row_major,
                             .rows = 3,
                             .stride = 3,
                             .matrix = block.data(),
                             .q = form.q + 3 * contact,
                             .mu = form.mu + contact,
                             .relaxation = form.relaxation},
                            0, zero_diagonal<T>(state));
  }

  template <class Value, class Team, class X, class Map, class Take>
  STICTION_HD Value apply(const Team& team, const Islands& islands, const X* x, Map map,
                          Take take) const {
    const auto length = [&](int own) {
      return islands.is_open(own) ? form.row_starts[own + 1] - form.row_starts[own] : -1;
    };
    const auto part = [&](int own, int rank, int size) {
      return multiply<double>(form, row_of(form, own).share(rank, size), x, map);
    };
    const int mean = form.row_starts[form.contacts] / (form.contacts > 0 ? form.contacts : 1);
    return team.template accumulate_sums<Value>({form.contacts, mean}, length, part, take);
  }

  template <class Team>
  STICTION_HD void deliver(const Team& /*team*/, const Islands& /*islands*/) const {}

  [[nodiscard]] STICTION_HD bool has_row_lines() const { return true; }

  template <class Visit>
  STICTION_HD void for_each_block(int own, const Visit& visit) const {
    for (int at = form.row_starts[own]; at < form.row_starts[own + 1]; ++at) {
      Block block{};
      for (int entry = 0; entry < kBlockEntries; ++entry) {
        block[entry / 3][entry % 3] = form.block(at)[entry];
      }
      if (!is_zero(at)) visit(form.columns[at], block);
    }
  }

  [[nodiscard]] double most_entries(int own) const {
    return double{kBlockEntries} * (form.row_starts[own + 1] - form.row_starts[own]);
  }

 private:
  /// The threads that share a row where it is only looked at.
  template <class Team>
  static constexpr int kLanes = Team::kOnHost ? 1 : 8;

  [[nodiscard]] STICTION_HD std::array<T, kBlockEntries> diagonal_block(int contact) const {
    const Blocks row = row_of(form, contact);
    const int low =
        partition_point(row.first, row.last, [&](int at) { return form.columns[at] < contact; });
    std::array<T, kBlockEntries> block{};
    if (low == row.last || form.columns[low] != contact) return block;
    for (int entry = 0; entry < kBlockEntries; ++entry) block[entry] = form.block(low)[entry];
    return block;
  }

  [[nodiscard]] STICTION_HD bool is_zero(int index) const {
    for (int entry = 0; entry < kBlockEntries; ++entry) {
      if (form.block(index)[entry] != 0) return false;
    }
    return true;
  }

  [[nodiscard]] STICTION_HD Fault fault_of_block(const Blocks& row, int index) const {
    const int column = form.columns[index];
    const int previous = index > row.first ? form.columns[index - 1] : -1;
    if (column <= previous || column >= form.contacts) return {Fault::Kind::columns, index};
    for (int entry = 0; entry < kBlockEntries; ++entry) {
      if (!std::isfinite(form.block(index)[entry])) return {Fault::Kind::matrix, index, entry};
    }
    return {};
  }

  [[nodiscard]] STICTION_HD Fault fault_beside(int contact) const {
    Fault fault;
    for (int row = 3 * contact; row < 3 * contact + 3; ++row) {
      if (!std::isfinite(form.q[row])) fault.merge({Fault::Kind::q, row});
      if (!std::isfinite(form.impulses[row])) fault.merge({Fault::Kind::impulse, row});
    }
    if (!(form.mu[contact] >= 0 && std::isfinite(form.mu[contact]))) {
      fault.merge({Fault::Kind::mu, contact});
    }
    return fault;
  }
};

}  // namespace stiction::kernels::math
