#pragma once

// With M⁻¹ = Z Zᵀ, the whitened Jacobian Y = J Z of an island gives W = Y Yᵀ + C. A Linearisation
// at each constraint gives dx = x̂ - G du, where du is what the change of the velocities adds to the
// rows'. With du = Y dw and dw = Yᵀdx, that leaves
//
//   (I + YᵀG Y) dw = Yᵀx̂
//
// whose size is the number of freedoms, however many contacts there are. An algebra holds Y, and
// arrays `impulses` and `rates` of its type Real with an entry for each row. It has:
//
//   multiply(team)                  rates = Y Yᵀ impulses
//   factor(team, gain, count)       of I + YᵀG Y; false if that is singular
//   respond(team)                   rates = Y (I + YᵀG Y)⁻¹ Yᵀ impulses
//   scale(row, factor)              of Y

#include "exec/compaction.hpp"
#include "joint_space/gain_row.hpp"
#include "spaces/linearisation.hpp"

namespace stiction::kernels::joint {

using math::ConstraintLaw;
using math::Linearisation;
using math::Triple;

/// Vectors have a Triple for each constraint, of which a bounded row uses the first entry.
template <class Algebra>
struct System {
  using Real = typename Algebra::Real;

  Algebra algebra{};
  math::RowLayout layout{};
  int count = 0;
  /// Their `scaled_by` names one of the island's contacts.
  ConstraintLaw* laws = nullptr;
  Triple* compliance = nullptr;
  Triple* inverse_pivots = nullptr;
  GainRow<Real>* gain = nullptr;
  /// How many rows of G are not zero.
  int* gain_rows = nullptr;

  [[nodiscard]] STICTION_HD int rows() const { return count + 2 * layout.contacts; }

  template <class Memory>
  STICTION_HD void plan(Memory& memory, int contacts, int constraints) {
    layout = {contacts};
    count = constraints;
    memory.provide(gain, rows());
    memory.provide(gain_rows, 1);
    memory.provide(laws, count);
    memory.provide(compliance, count);
    memory.provide(inverse_pivots, count);
  }

  /// Multiplies a constraint's rows of J by a factor, and so its compliance by the square.
  STICTION_HD void scale(int index, double factor) const {
    compliance[index] = math::times(compliance[index], factor * factor);
    for (int k = 0; k < layout.width_of(index); ++k) {
      algebra.scale(layout.first_row_of(index) + k, factor);
    }
  }

  /// Calls `take(constraint, its rows of W x)`.
  template <class Team, class Take>
  STICTION_HD void multiply(const Team& team, const Triple* x, const Take& take) const {
    team.for_each(count, [&](int index) { layout.write(algebra.impulses, index, x[index]); });
    algebra.multiply(team);
    team.for_each(count, [&](int index) {
      take(index, math::plus(layout.read(algebra.rates, index),
                             math::each_times(compliance[index], x[index])));
    });
  }

  /// Returns false if the equations are singular.
  template <class Team>
  [[nodiscard]] STICTION_HD bool factor(const Team& team, const Linearisation* lines) const {
    team.for_each(count, [&](int index) {
      inverse_pivots[index] = lines[index].inverse_pivots(compliance[index]);
    });
    const int contacts = layout.contacts;
    const int of_contacts = compact(
        team, contacts, [&](int index) { return has_gain(lines[index]); },
        [&](int index, int place) {
          const math::Block block = lines[index].gain(inverse_pivots[index]);
          const int row = 3 * index;
          for (int k = 0; k < 3; ++k) {
            gain[3 * place + k] = {row + k, {row, row + 1, row + 2}, rounded(block[k])};
          }
        });
    const int of_rows = compact(
        team, count - contacts, [&](int at) { return has_gain(lines[contacts + at]); },
        [&](int at, int place) {
          gain[3 * of_contacts + place] = gain_of_row(lines, contacts + at);
        });
    if (team.leads()) *gain_rows = 3 * of_contacts + of_rows;
    return algebra.factor(team, gain, 3 * of_contacts + of_rows);
  }

  /// `dx` must not be `f`.
  template <class Team>
  STICTION_HD void solve(const Team& team, const Linearisation* lines, const Triple* f,
                         Triple* dx) const {
    team.for_each(count, [&](int index) {
      const Triple own = change_at_rest(lines, f, index);
      layout.write(algebra.impulses, index, own);
      dx[index] = own;
    });
    algebra.respond(team);
    team.for_each(*gain_rows, [&](int at) {
      const auto [row, columns, values] = gain[at];
      double sum = 0;
      for (int k = 0; k < 3; ++k) sum += values[k] * algebra.rates[columns[k]];
      const int index = layout.constraint_of(row);
      dx[index][row - layout.first_row_of(index)] -= sum;
    });
  }

 private:
  static STICTION_HD bool has_gain(const Linearisation& line) {
    return line.b[0] != 0 || line.b[1] != 0 || line.b[2] != 0 || line.k != 0;
  }

  static STICTION_HD std::array<Real, 3> rounded(const Triple& v) {
    return {static_cast<Real>(v[0]), static_cast<Real>(v[1]), static_cast<Real>(v[2])};
  }

  [[nodiscard]] STICTION_HD GainRow<Real> gain_of_row(const Linearisation* lines, int index) const {
    const int row = layout.first_row_of(index);
    const int anchor = laws[index].bounds.scaled_by;
    const double inverse = inverse_pivots[index][0];
    const double carried =
        anchor < 0 ? 0 : lines[index].k * lines[anchor].b[0] * inverse_pivots[anchor][0];
    return {row,
            {row, anchor < 0 ? row : 3 * anchor, row},
            rounded({lines[index].b[0] * inverse, carried * inverse, 0})};
  }

  /// x̂
  [[nodiscard]] STICTION_HD Triple change_at_rest(const Linearisation* lines, const Triple* f,
                                                  int index) const {
    const Linearisation& line = lines[index];
    if (index < layout.contacts) return line.change_at_rest(inverse_pivots[index], f[index]);
    const int anchor = laws[index].bounds.scaled_by;
    const double carried = anchor < 0 ? 0 : line.k * f[anchor][0] * inverse_pivots[anchor][0];
    return {(f[index][0] + carried) * inverse_pivots[index][0], 0, 0};
  }
};

}  // namespace stiction::kernels::joint
