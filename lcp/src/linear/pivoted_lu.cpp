// The multifrontal method of Duff and Reid (1984). Each supernode of the minimum degree order
// gathers its entries, and its children's Schur complements, in a dense front. Pivots come only
// from the rows and columns to which no later front adds. A column that has no large entry among
// those is delayed to the parent, and at a root every row is a candidate.

#include "linear/pivoted_lu.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "available_memory.hpp"
#include "cpu/factor/supernodes.hpp"
#include "linear/front.hpp"

namespace stiction::linear {

class PivotedLu::Elimination {
 public:
  Elimination(const SparseColumns& matrix, const char* what, const Interruption& interruption)
      : matrix_(&matrix),
        what_(what),
        poller_(interruption),
        ranks_(matrix.size()),
        row_places_(matrix.size()),
        column_places_(matrix.size()) {}

  Outcome run(std::vector<Block>& blocks) {
    const std::vector<int> widths(matrix_->size(), 1);
    const auto tree =
        kernels::cpu::factor::find_supernodes({widths, matrix_->starts, matrix_->rows}, poller_);
    for (int rank = 0; rank < std::ssize(tree.order); ++rank) ranks_[tree.order[rank]] = rank;
    for (int index = 0; index < std::ssize(tree.list) && !poller_.has_stopped(); ++index) {
      const int begin = std::exchange(end_, tree.list[index].end);
      const std::span own = std::span(tree.order).subspan(begin, end_ - begin);
      const auto children =
          std::ranges::find_if(waiting_.rbegin(), waiting_.rend(), [&](const Complement& one) {
            return one.parent != index;
          }).base();
      const int candidates = assemble(own, {children, waiting_.end()});
      waiting_.erase(children, waiting_.end());
      const int pivots = front_.eliminate(candidates, poller_);
      if (poller_.has_stopped()) break;
      if (pivots < front_.size()) {
        if (tree.list[index].parent == kernels::cpu::factor::kNone) return Outcome::singular;
        waiting_.push_back(complement(pivots, tree.list[index].parent));
      }
      blocks.push_back(factors(pivots));
    }
    return poller_.has_stopped() ? Outcome::interrupted : Outcome::done;
  }

 private:
  /// What a front leaves to its parent, column by column.
  struct Complement {
    int parent = 0;
    std::vector<int> rows{};
    std::vector<int> columns{};
    std::vector<double> values{};
  };

  // A front, and the copies that are made of it.
  static constexpr double kBytesPerFrontEntry = 2 * sizeof(double);
  // Asking the system takes longer than a small front.
  static constexpr double kBytesPerLook = 1 << 24;

  /// Lists the front's rows or columns, and returns how many at their start are candidates.
  int list_lines(std::span<const int> own, std::span<const Complement> children,
                 std::vector<int> Complement::*inherited, std::vector<int>& lines,
                 std::vector<int>& places) {
    lines.clear();
    const auto add = [&](int line) {
      if (places[line] < std::ssize(lines) && lines[places[line]] == line) return;
      places[line] = static_cast<int>(lines.size());
      lines.push_back(line);
    };
    std::ranges::for_each(own, add);
    for (const Complement& child : children) std::ranges::for_each(child.*inherited, add);
    for (const int column : own) {
      if (poller_.stops_after(std::ssize(matrix_->rows_of(column)))) break;
      for (const int row : matrix_->rows_of(column)) {
        if (ranks_[row] >= end_) add(row);
      }
    }
    const auto later = std::ranges::partition(lines, [&](int line) { return ranks_[line] < end_; });
    for (int place = 0; place < std::ssize(lines); ++place) places[lines[place]] = place;
    return static_cast<int>(lines.size() - later.size());
  }

  /// Returns the number of candidates.
  int assemble(std::span<const int> own, std::span<const Complement> children) {
    list_lines(own, children, &Complement::rows, front_.rows, row_places_);
    const int candidates =
        list_lines(own, children, &Complement::columns, front_.columns, column_places_);
    const double bytes = kBytesPerFrontEntry * front_.size() * front_.size();
    if (unchecked_bytes_ += bytes; unchecked_bytes_ > kBytesPerLook) {
      require_memory(bytes + kBytesPerLook, what_);
      unchecked_bytes_ = 0;
    }
    front_.clear(poller_);
    for (const int column : own) {
      if (poller_.stops_after(std::ssize(matrix_->rows_of(column)))) return 0;
      copy_entries(column, ranks_[own.front()]);
    }
    for (const Complement& child : children) {
      const double* value = child.values.data();
      for (const int column : child.columns) {
        if (poller_.stops_after(std::ssize(child.rows))) return 0;
        for (const int row : child.rows) entry(row, column) += *value++;
      }
    }
    return candidates;
  }

  [[nodiscard]] double& entry(int row, int column) const {
    return front_(row_places_[row], column_places_[column]);
  }

  /// Those of a column, and of the same row, that no earlier front has had.
  void copy_entries(int line, int first_rank) const {
    for (int k = matrix_->starts[line]; k < matrix_->starts[line + 1]; ++k) {
      const int other = matrix_->rows[k];
      if (ranks_[other] >= first_rank) entry(other, line) = matrix_->values[k];
      if (ranks_[other] < end_) continue;
      const std::span rows = matrix_->rows_of(other);
      const auto mirror = std::ranges::lower_bound(rows, line) - rows.begin();
      entry(line, other) = matrix_->values[matrix_->starts[other] + mirror];
    }
  }

  Complement complement(int pivots, int parent) {
    Complement rest{parent,
                    {front_.rows.begin() + pivots, front_.rows.end()},
                    {front_.columns.begin() + pivots, front_.columns.end()}};
    rest.values.reserve(rest.rows.size() * rest.rows.size());
    for (int j = pivots; j < front_.size() && !poller_.stops_after(front_.size()); ++j) {
      for (int i = pivots; i < front_.size(); ++i) rest.values.push_back(front_(i, j));
    }
    return rest;
  }

  Block factors(int pivots) {
    Block block{.sides = {Trapezium{front_.rows}, Trapezium{front_.columns}}};
    const std::size_t entries = std::size_t{1} * pivots * (2 * front_.size() - pivots - 1) / 2;
    for (Trapezium& side : block.sides) side.values.reserve(entries);
    for (int k = 0; k < pivots && !poller_.stops_after(front_.size()); ++k) {
      const double pivot = block.pivots.emplace_back(front_(k, k));
      for (int l = k + 1; l < front_.size(); ++l) {
        block.sides[kLower].values.push_back(front_(l, k));
        block.sides[kUpper].values.push_back(front_(k, l) / pivot);
      }
    }
    return block;
  }

  const SparseColumns* matrix_;
  const char* what_;
  kernels::cpu::Poller poller_;
  /// Of each line, in the order of elimination. Those of the present front end at `end_`.
  std::vector<int> ranks_;
  int end_ = 0;
  /// In the front, for the lines that it has.
  std::vector<int> row_places_;
  std::vector<int> column_places_;
  Front front_;
  /// The supernodes are in postorder, so a front's children are the last of these.
  std::vector<Complement> waiting_;
  double unchecked_bytes_ = 0;
};

PivotedLu::Outcome PivotedLu::factor(const SparseColumns& matrix, const char* what,
                                     const Interruption& interruption) {
  blocks_.clear();
  return Elimination(matrix, what, interruption).run(blocks_);
}

void PivotedLu::substitute(std::span<double> x, int forward, int backward) const {
  std::vector<double> y(x.begin(), x.end());
  std::vector<double> part;
  for (const Block& block : blocks_) {
    const auto& [lines, values] = block.sides[forward];
    part.clear();
    for (const int line : lines) part.push_back(y[line]);
    const double* value = values.data();
    for (std::size_t k = 0; k < block.pivots.size(); ++k) {
      const double known = part[k];
      for (std::size_t l = k + 1; l < part.size(); ++l) part[l] -= *value++ * known;
      part[k] /= block.pivots[k];
    }
    for (std::size_t l = 0; l < part.size(); ++l) y[lines[l]] = part[l];
  }
  for (auto index = std::ssize(blocks_) - 1; index >= 0; --index) {
    const Block& block = blocks_[index];
    const auto& [lines, values] = block.sides[backward];
    part.clear();
    for (const int line : lines) part.push_back(x[line]);
    const double* value = values.data() + values.size();
    for (auto k = std::ssize(block.pivots) - 1; k >= 0; --k) {
      value -= std::ssize(part) - k - 1;
      part[k] = y[block.sides[forward].lines[k]] -
                std::transform_reduce(part.begin() + k + 1, part.end(), value, 0.0);
      x[lines[k]] = part[k];
    }
  }
}

}  // namespace stiction::linear
