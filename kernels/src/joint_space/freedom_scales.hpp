#pragma once

// The units in which the rank of an island's active rows is judged. Units of equal mass would hide
// the support of a heavy load. Columns of equal size would make a true motion of mere rounding. So
// a column keeps the scale that it has, unless J or M shows that its unit is large or small.

#include "joint_space/world.hpp"

namespace stiction::kernels::joint {

struct ActiveRow {
  /// Its constraint in the island.
  int index = 0;
  int axis = 0;
  /// The largest entry of its constraint's active rows, in those units.
  double size = 0;
  /// The largest product of its entries with the roots of their freedoms' masses.
  double heaviest = 0;
  /// Its constraint's largest diagonal entry of J M⁻¹Jᵀ.
  double mobility = 0;
  double compliance = 0;
  double weight = 0;
  /// An entry of the weighed row that is no larger does not count.
  double noise = 0;
  /// Its weight times its size.
  double stiffness = 0;
  bool is_rigid = false;
};

/// The lower median of a row's entries, without those that may be drift, but at least 1. It is
/// large for a scaled row, and not for one with a few long levers.
STICTION_HD double scale_of_row(const double* row, int size) {
  double largest = 1;
  STICTION_UNROLL(4)
  for (int j = 0; j < size; ++j) largest = math::larger(std::abs(row[j]), largest);
  if (largest <= kLongLever) return 1;
  double median = largest;
  STICTION_UNROLL(1)
  for (int j = 0; j < size; ++j) {
    const double entry = std::abs(row[j]);
    if (entry <= kDriftOfRow * largest || entry >= median) continue;
    int balance = 0;
    STICTION_UNROLL(1)
    for (int other = 0; other < size; ++other) {
      const double own = std::abs(row[other]);
      if (own > kDriftOfRow * largest) balance += own <= entry ? 1 : -1;
    }
    if (balance >= 0) median = entry;
  }
  return math::larger(median, 1.0);
}

/// From the active rows in the algebra's `y`, finds the factor on each column, and the rows' sizes.
template <class Team>
STICTION_HD void find_scales(const Team& team, const World<double>& world, ActiveRow* rows,
                             int count, double* scales) {
  const SmallAlgebra<double>& algebra = world.system.algebra;
  const SmallMatrix<double> a = algebra.y;
  double* const roots = algebra.work;
  double* const by_size = algebra.impulses;
  double* const by_mobility = algebra.rates;
  const auto largest_in_column = [&](int j, const double* factors) {
    double largest = 0;
    STICTION_UNROLL(4)
    for (int at = 0; at < count; ++at) {
      largest = math::larger(std::abs(a[at][j]) * factors[at], largest);
    }
    return largest;
  };

  // A long lever must not hide the other entries of its rows.
  team.for_each(count, [&](int at) { by_size[at] = 1 / scale_of_row(a[at], a.columns); });
  team.for_each(a.columns, [&](int j) {
    scales[j] = 1 / math::larger(largest_in_column(j, by_size), 1.0);
    roots[j] = std::sqrt(world.input.own_mass(j)) * scales[j];
  });

  // A contact's rows share a size, since one tangent may be only rounding.
  team.for_each(count, [&](int at) {
    double largest = 0;
    double heaviest = 0;
    STICTION_UNROLL(4)
    for (int j = 0; j < a.columns; ++j) {
      const double entry = std::abs(a[at][j]) * scales[j];
      largest = math::larger(entry, largest);
      heaviest = math::larger(entry * roots[j], heaviest);
    }
    algebra.rates[at] = largest;
    rows[at].heaviest = heaviest;
  });
  team.for_each(count, [&](int at) {
    double size = 0;
    for (int other = std::max(at - 2, 0); other < std::min(at + 3, count); ++other) {
      if (rows[other].index == rows[at].index) size = math::larger(algebra.rates[other], size);
    }
    rows[at].size = size;
    by_size[at] = 1 / size;
  });
  team.for_each(count, [&](int at) { by_mobility[at] = 1 / std::sqrt(rows[at].mobility); });

  // The spin of a small body has small entries. They grow to their share of the rows' mobility, and
  // to the rows' size if they are more than noise. But an entry that is noise in its row may only
  // come to count while its freedom is lighter than one that the row moves.
  team.for_each(a.columns, [&](int j) {
    const double share = largest_in_column(j, by_size) * scales[j];
    if (share == 0) return;
    double growth = largest_in_column(j, by_mobility) * scales[j] / (roots[j] * share);
    if (share > kRankOfRigid) growth = math::larger(1 / share, growth);
    STICTION_UNROLL(1)
    for (int at = 0; at < count && growth > 1; ++at) {
      const double entry = std::abs(a[at][j]) * scales[j] * by_size[at];
      if (entry * growth <= kRankOfRigid / 10) continue;
      const double lighter = rows[at].heaviest * by_size[at] / roots[j];
      growth = math::smaller(math::larger(lighter, kRankOfRigid / 10 / entry), growth);
    }
    scales[j] *= math::larger(growth, 1.0);
  });
}

}  // namespace stiction::kernels::joint
