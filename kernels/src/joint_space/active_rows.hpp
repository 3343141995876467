#pragma once

// The linear equations of an island whose constraints keep their states. In its own axes, each
// active row has a rate A dv that its impulse holds, but for a compliance C. That impulse pushes
// along B, which is A plus the friction that it scales.
//
// Here the rows are weighed by 1/√C, and a row without compliance as one with next to none. Scales
// of the freedoms and of M keep every entry below about 1.

#include "joint_space/freedom_scales.hpp"

namespace stiction::kernels::joint {

class ActiveRows {
 public:
  /// It fills `rows`, and `scales` with the factor on each freedom's column. It overwrites the
  /// island's `at.lines`, and its algebra's `y` with the weighed A.
  template <class Team>
  STICTION_HD ActiveRows(const Team& team, const World<double>& world, ActiveRow* rows,
                         double* scales)
      : world_(world), system_(world.system), rows_(rows), scales_(scales) {
    find_rows(team);
    find_scales(team, world, rows, count_, scales);
    weigh(team);
  }

  [[nodiscard]] STICTION_HD int count() const { return count_; }

  [[nodiscard]] STICTION_HD const ActiveRow& operator[](int at) const { return rows_[at]; }

  /// The factor on M, on forces and on impulses.
  [[nodiscard]] STICTION_HD double unit() const { return unit_; }

  /// Sets a row of the algebra's `y` to a multiple of A's, less a multiple of what it held.
  STICTION_HD_RARE void write(int at, double multiple, double less = 0) const {
    double* const row = system_.algebra.y[at];
    for_each_entry(at, [&](int j, double entry) {
      row[j] = entry * (multiple * scales_[j]) - (less == 0 ? 0 : less * row[j]);
    });
  }

  /// Writes the weighed A again, for rigid rows that are to be cleaned of their drift.
  template <class Team>
  STICTION_HD void restart_without_drift(const Team& team) const {
    team.for_each(count_, [this](int at) {
      write(at, rows_[at].weight);
      if (rows_[at].is_rigid) set_noise(rows_[at], kRankOfClean);
    });
  }

  /// Writes the weighed B as sums of rows of J, and returns the number of terms.
  template <class Team>
  [[nodiscard]] STICTION_HD int list_pushes(const Team& team, GainRow<double>* terms) const {
    const Linearisation* const lines = world_.at.lines;
    team.distribute(count_, [&](int at) {
      const ActiveRow& row = rows_[at];
      Triple push{};
      push[row.axis] = row.weight;
      if (row.axis == 0) push[1] = lines[row.index].k * row.weight;
      terms[at] = term(at, row.index, lines[row.index].from_own_axes(push));
    });
    const int contacts = system_.layout.contacts;
    const auto is_scaled = [&](int at) { return lines[contacts + at].k != 0; };
    return count_ + compact(team, system_.count - contacts, is_scaled, [&](int at, int place) {
             const int index = contacts + at;
             int normal = 0;
             while (rows_[normal].index != system_.laws[index].bounds.scaled_by) ++normal;
             terms[count_ + place] = term(normal, index, {lines[index].k * rows_[normal].weight});
           });
  }

 private:
  [[nodiscard]] STICTION_HD GainRow<double> term(int at, int index, const Triple& values) const {
    const int first = world_.given_row(system_.layout.first_row_of(index));
    const int step = index < system_.layout.contacts ? 1 : 0;
    return {at, {first, first + step, first + 2 * step}, values};
  }

  /// Calls `use(j, entry)` for a row of A in the caller's units.
  template <class Use>
  STICTION_HD void for_each_entry(int at, const Use& use) const {
    const ActiveRow& row = rows_[at];
    const int size = world_.input.freedoms;
    Triple axis{};
    axis[row.axis] = 1;
    const auto rate = term(at, row.index, world_.at.lines[row.index].from_own_axes(axis));
    world_.input.given.jacobian.visit([&](const auto* all) {
      STICTION_UNROLL(2)
      for (int j = 0; j < size; ++j) {
        double sum = 0;
        for (int k = 0; k < 3; ++k) sum += rate.values[k] * all[rate.columns[k] * size + j];
        use(j, sum);
      }
    });
  }

  static STICTION_HD void set_noise(ActiveRow& row, double share) {
    row.noise = math::larger(row.stiffness * share, +kTiniest);
  }

  template <class Team>
  STICTION_HD void find_rows(const Team& team) {
    const WarmArrays& at = world_.at;
    const math::RowLayout layout = system_.layout;
    team.for_each(system_.count, [&](int index) {
      at.lines[index] = linearise(system_.laws, at.best, at.u, index, /*sigma=*/0).line;
    });
    const auto row_at = [&](int row) {
      const int index = layout.constraint_of(row);
      return ActiveRow{index, row - layout.first_row_of(index)};
    };
    count_ = compact(
        team, system_.rows(),
        [&](int row) { return at.lines[row_at(row).index].b[row_at(row).axis] != 0; },
        [&](int row, int place) { rows_[place] = row_at(row); });
    const SmallMatrix<double> a = system_.algebra.y;
    team.for_each(count_, [&](int place) {
      ActiveRow& row = rows_[place];
      const Triple& compliance = system_.compliance[row.index];
      const Triple& diagonal = system_.laws[row.index].diagonal;
      // Rigid rows then share a load as they do under the σ of Newton's steps.
      const double own = row.axis == 0 ? diagonal[0] : math::larger(diagonal[1], diagonal[2]);
      row.compliance = math::larger(at.lines[row.index].a[row.axis] + compliance[row.axis],
                                    kLeastCompliance * own);
      // A huge compliance leaves only rounding of the rest of its diagonal entry.
      row.mobility = math::larger(math::largest_magnitude(math::minus(diagonal, compliance)),
                                  kRounding * math::largest_magnitude(diagonal));
      for_each_entry(place, [&](int j, double entry) { a[place][j] = entry; });
    });
  }

  template <class Team>
  STICTION_HD void weigh(const Team& team) {
    const SmallMatrix<double> a = system_.algebra.y;
    const auto add = [this](Largest& found, int j) {
      found.add(world_.input.own_mass(j) * scales_[j] * scales_[j]);
    };
    unit_ = kLeastCompliance / team.template reduce<Largest>(a.columns, add).value;
    team.for_each(count_, [&](int at) {
      ActiveRow& row = rows_[at];
      row.is_rigid = row.compliance <= kRigid * row.mobility;
      row.weight = std::sqrt(unit_ / row.compliance);
      row.stiffness = row.weight * row.size;
      set_noise(row, row.is_rigid ? kRankOfRigid : kRankOfSoft);
      const double weight = row.weight;
      STICTION_UNROLL(4)
      for (int j = 0; j < a.columns; ++j) a[at][j] *= weight * scales_[j];
    });
  }

  const World<double>& world_;
  const System<SmallAlgebra<double>>& system_;
  ActiveRow* rows_;
  double* scales_;
  int count_ = 0;
  double unit_ = 1;
};

}  // namespace stiction::kernels::joint
