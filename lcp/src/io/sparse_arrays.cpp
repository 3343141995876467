#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "available_memory.hpp"
#include "io/expansion.hpp"
#include "stiction/kernels/internal/sparse.hpp"

namespace stiction::io {
namespace {

using kernels::kBlockEntries;

/// The arrays behind a SparseProblem.
template <class T>
struct SparseArrays {
  std::vector<int> row_starts{};
  std::vector<int> columns{};
  std::vector<T> values{};
  Vectors<T> vectors{};
};

/// Finds where W has blocks, without forming it.
class Pattern {
 public:
  explicit Pattern(const StoredProblem& problem) : problem_(problem) {
    if (is_global(problem)) parts_ = find_parts(problem);
  }

  /// Calls `visit(row, column)` once for each block, column by column.
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    const auto contacts = static_cast<int>(problem_.mu.size());
    std::vector<int> last_column(contacts, -1);
    const auto visit_once = [&](int row, int column) {
      if (std::exchange(last_column[row], column) != column) visit(row, column);
    };
    if (!parts_) {
      for (const Entry& entry : std::get<LocalForm>(problem_.form).matrix.entries) {
        visit_once(contact_of(problem_, entry.row), contact_of(problem_, entry.column));
      }
      return;
    }
    for (int column = 0; column < contacts; ++column) {
      for (const int part : parts_->at_contact[column]) {
        for (const int row : parts_->contacts[part]) visit_once(row, column);
      }
    }
  }

  /// Past kMaxSparseBlocks, this is only a lower bound.
  [[nodiscard]] double count() const {
    if (const double least = least_blocks(); least > kMaxSparseBlocks) return least;
    std::size_t blocks = 0;
    for_each_block([&blocks](int /*row*/, int /*column*/) { ++blocks; });
    return static_cast<double>(blocks);
  }

 private:
  /// A row has at least the blocks of its largest part. This is quick where a count could take
  /// hours.
  [[nodiscard]] double least_blocks() const {
    if (!parts_) return 0;
    double blocks = 0;
    for (const std::vector<int>& touched : parts_->at_contact) {
      std::size_t most = 0;
      for (const int part : touched) most = std::max(most, parts_->contacts[part].size());
      blocks += static_cast<double>(most);
    }
    return blocks;
  }

  const StoredProblem& problem_;
  std::optional<Parts> parts_;
};

template <class T>
SparseArrays<T> zero_blocks(const StoredProblem& problem) {
  const Pattern pattern(problem);
  const double blocks = pattern.count();
  require_memory(blocks * (sizeof(int) + kBlockEntries * sizeof(T)),
                 fmt::format("a W of {:.0f} blocks", blocks));
  if (blocks > kMaxSparseBlocks) {
    refuse("W has {:.0f} blocks, but a sparse problem has at most {}", blocks, kMaxSparseBlocks);
  }
  SparseArrays<T> sparse{.row_starts = std::vector<int>(problem.mu.size() + 1)};
  pattern.for_each_block([&](int row, int /*column*/) { ++sparse.row_starts[row + 1]; });
  std::partial_sum(sparse.row_starts.begin(), sparse.row_starts.end(), sparse.row_starts.begin());
  sparse.columns.resize(sparse.row_starts.back());
  std::vector<int> next = sparse.row_starts;
  pattern.for_each_block([&](int row, int column) { sparse.columns[next[row]++] = column; });
  sparse.values.resize(kBlockEntries * sparse.columns.size());
  return sparse;
}

/// Finds entries. It remembers a row's last block, since they mostly come in ascending columns.
template <class T>
class EntryFinder {
 public:
  explicit EntryFinder(SparseArrays<T>& sparse) : sparse_(sparse), last_(sparse.row_starts) {}

  T* operator()(std::size_t row, std::size_t column) {
    const auto wanted = static_cast<int>(column / 3);
    const int* columns = sparse_.columns.data();
    const int end = sparse_.row_starts[row / 3 + 1];
    int& at = last_[row / 3];
    const auto found = [&] { return at < end && columns[at] == wanted; };
    if (!found()) {
      const int* first = columns + sparse_.row_starts[row / 3];
      at = static_cast<int>(std::lower_bound(first, columns + end, wanted) - columns);
    }
    if (!found()) return nullptr;
    return &sparse_.values[std::size_t{kBlockEntries} * at + row % 3 * 3 + column % 3];
  }

 private:
  SparseArrays<T>& sparse_;
  std::vector<int> last_;
};

}  // namespace

double ContactFile::density() const {
  const auto contacts = static_cast<double>(contents_->problem.mu.size());
  if (contacts == 0) return 1;
  return naming_file(contents_->path, [&] { return Pattern(contents_->problem).count(); }) /
         (contacts * contacts);
}

template <class T>
SparseProblem<T> ContactFile::sparse() const {
  const auto arrays = std::make_shared<SparseArrays<T>>();
  naming_file(contents_->path, [&] {
    if (kind() != ProblemKind::friction) refuse("holds an LCP, which has no block-sparse form");
    *arrays = zero_blocks<T>(contents_->problem);
    arrays->vectors = expand<T>(contents_->problem, EntryFinder<T>(*arrays));
  });
  const auto& [q, mu, uncertainty] = arrays->vectors;
  return {arrays, {{arrays->row_starts, arrays->columns, arrays->values}, q, mu}, uncertainty};
}

template SparseProblem<float> ContactFile::sparse() const;
template SparseProblem<double> ContactFile::sparse() const;

}  // namespace stiction::io
