#pragma once

// The linear equations of an island whose constraints keep their states. In its own axes, each
// active row has a rate A dv that its impulse holds, but for a compliance C. That impulse pushes
// along B, which is A plus the friction that it scales.
//
// Here the rows are weighed by 1/√C, and a row without compliance as one with next to none. Scales
// of the freedoms and of M keep every entry below about 1.

#include "joint_space/world.hpp"

namespace stiction::kernels::joint {

struct ActiveRow {
  /// Its constraint in the island.
  int index = 0;
  int axis = 0;
  double weight = 0;
  /// The size of its constraint's weighed rows, which is 1 without compliance.
  double stiffness = 0;
  /// An entry of the weighed row that is no larger does not count.
  double noise = 0;
  bool is_rigid = false;
};

class ActiveRows {
 public:
  /// It fills `rows`, and `scales` with the factor on each freedom's column. It overwrites the
  /// island's `at.lines`, and its algebra's `y` with the weighed A.
  template <class Team>
  STICTION_HD ActiveRows(const Team& team, const World<double>& world, ActiveRow* rows,
                         double* scales)
      : world_(world), system_(world.system), rows_(rows), scales_(scales) {
    find_rows(team);
    find_scales(team);
    weigh(team);
  }

  [[nodiscard]] STICTION_HD int count() const { return count_; }

  /// The factor on M, on forces and on impulses.
  [[nodiscard]] STICTION_HD double unit() const { return unit_; }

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

  [[nodiscard]] STICTION_HD double mass_of(int j) const {
    return world_.input.given.mass[j * (world_.input.freedoms + 1)];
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
      const ActiveRow& row = rows_[place];
      Triple axis{};
      axis[row.axis] = 1;
      const auto [own, columns, values] =
          term(place, row.index, at.lines[row.index].from_own_axes(axis));
      world_.input.given.jacobian.visit([&, &columns = columns, &values = values](const auto* all) {
        STICTION_UNROLL(2)
        for (int j = 0; j < a.columns; ++j) {
          double sum = 0;
          for (int k = 0; k < 3; ++k) sum += values[k] * all[columns[k] * a.columns + j];
          a[place][j] = sum;
        }
      });
    });
  }

  // The rank of A must not depend on the masses, which would hide a heavy load's support. Nor can
  // every column be made equally large, since one may hold nothing but rounding.
  template <class Team>
  STICTION_HD void find_scales(const Team& team) const {
    const SmallMatrix<double> a = system_.algebra.y;
    double* const inverse_sizes = system_.algebra.impulses;
    double* const inverse_reaches = system_.algebra.rates;
    // A large entry may be a long lever or the scale of its row, so each takes half.
    team.for_each(a.columns, [&](int j) {
      double largest = 1;
      STICTION_UNROLL(4)
      for (int at = 0; at < count_; ++at) largest = math::larger(std::abs(a[at][j]), largest);
      scales_[j] = 1 / std::sqrt(largest);
    });
    team.for_each(count_, [&](int at) {
      double largest = 0;
      STICTION_UNROLL(4)
      for (int j = 0; j < a.columns; ++j) {
        largest = math::larger(std::abs(a[at][j]) * scales_[j], largest);
      }
      inverse_reaches[at] = largest;
    });
    // A contact's rows share a size, since one tangent may be only rounding.
    team.for_each(count_, [&](int at) {
      double size = 0;
      for (int other = std::max(at - 2, 0); other < std::min(at + 3, count_); ++other) {
        if (rows_[other].index != rows_[at].index) continue;
        size = math::larger(inverse_reaches[other], size);
      }
      inverse_sizes[at] = 1 / size;
    });
    team.for_each(count_, [&](int at) {
      const Triple& diagonal = system_.laws[rows_[at].index].diagonal;
      inverse_reaches[at] = 1 / std::sqrt(math::largest_magnitude(diagonal));
    });
    // The spin of a small body has small entries, but its share of the rows' mobility shows it.
    team.for_each(a.columns, [&](int j) {
      double of_size = 0;
      double of_reach = 0;
      STICTION_UNROLL(4)
      for (int at = 0; at < count_; ++at) {
        of_size = math::larger(std::abs(a[at][j]) * inverse_sizes[at], of_size);
        of_reach = math::larger(std::abs(a[at][j]) * inverse_reaches[at], of_reach);
      }
      if (of_size == 0) return;
      scales_[j] = math::larger(of_reach / of_size / std::sqrt(mass_of(j)), scales_[j]);
    });
  }

  template <class Team>
  STICTION_HD void weigh(const Team& team) {
    const SmallMatrix<double> a = system_.algebra.y;
    const auto add = [this](Largest& found, int j) {
      found.add(mass_of(j) * scales_[j] * scales_[j]);
    };
    unit_ = kLeastCompliance / team.template reduce<Largest>(a.columns, add).value;
    const double rigid = world_.input.in_float() ? kRigid<float> : kRigid<double>;
    team.for_each(count_, [&](int at) {
      ActiveRow& row = rows_[at];
      const double inverse_size = system_.algebra.impulses[at];
      const double compliance =
          world_.at.lines[row.index].a[row.axis] + system_.compliance[row.index][row.axis];
      row.is_rigid =
          compliance <= rigid * math::largest_magnitude(system_.laws[row.index].diagonal);
      row.stiffness = math::smaller(std::sqrt(unit_ / compliance) / inverse_size, 1.0);
      row.weight = row.stiffness * inverse_size;
      row.noise =
          math::larger(row.stiffness * (row.is_rigid ? kRankOfRigid : kRankOfSoft), +kTiniest);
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
