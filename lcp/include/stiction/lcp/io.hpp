#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/view.hpp"
#include "stiction/lcp/problem.hpp"
#include "stiction/lcp/settings.hpp"

/// Problems and solutions in files; docs/formats.md describes each format. Link `stiction::io`.
///
/// Every failure is an InputError that names the file and the cause. Views must be in host memory.
/// A file that is written appears whole or not at all.
namespace stiction::io {

enum class ProblemKind : std::uint8_t { lcp, friction };

struct ReadOptions {
  /// The file with q, for a Matrix Market file, which holds only M.
  std::filesystem::path rhs{};
  /// The most text that a gzip file may expand to.
  std::size_t max_unpacked_bytes = std::size_t{1} << 30;
  /// Whether a program's integer columns are taken as real. Otherwise such a file is refused,
  /// since its relaxation is another problem.
  bool relax_integers = false;
};

/// A problem that owns its column-major matrix and its vectors. Copies share them.
template <class T>
class DenseProblem {
 public:
  using View = std::variant<Lcp<T>, FrictionProblem<T>>;

  /// Valid while this object or a copy of it lives.
  [[nodiscard]] const View& view() const& { return view_; }
  void view() const&& = delete;

  /// An estimate of the relative error that eliminating a global problem's M has left in the matrix
  /// and q. A smaller solution error says nothing about the file. 0 for every other problem.
  [[nodiscard]] double uncertainty() const { return uncertainty_; }

 private:
  friend class ContactFile;
  DenseProblem(std::shared_ptr<const void> arrays, View view, double uncertainty)
      : arrays_(std::move(arrays)), view_(view), uncertainty_(uncertainty) {}

  std::shared_ptr<const void> arrays_;
  View view_;
  double uncertainty_;
};

/// The same for a friction problem in blocks.
template <class T>
class SparseProblem {
 public:
  [[nodiscard]] const SparseFrictionProblem<T>& view() const& { return view_; }
  void view() const&& = delete;

  [[nodiscard]] double uncertainty() const { return uncertainty_; }

 private:
  friend class ContactFile;
  SparseProblem(std::shared_ptr<const void> arrays, const SparseFrictionProblem<T>& view,
                double uncertainty)
      : arrays_(std::move(arrays)), view_(view), uncertainty_(uncertainty) {}

  std::shared_ptr<const void> arrays_;
  SparseFrictionProblem<T> view_;
  double uncertainty_;
};

class ProgramFile;

/// The checked contents of a problem file, as sparse as they were stored. Copies share them.
class ContactFile {
 public:
  [[nodiscard]] ProblemKind kind() const;

  /// The rows that a solver sees: three for each contact, also in a 2D problem.
  [[nodiscard]] std::size_t rows() const;

  /// The rows in the file, and so in its solution: two for each contact of a 2D problem.
  [[nodiscard]] std::size_t file_rows() const;

  /// What is odd about the file but does not prevent a solve, in words for its user.
  [[nodiscard]] const std::vector<std::string>& notices() const;

  /// Builds the dense problem in float or double; a global one becomes W = HᵀM⁻¹H. Throws if it
  /// exceeds the available memory or the range of T, or if M is singular.
  template <class T>
  [[nodiscard]] DenseProblem<T> dense() const;

  /// The same in blocks, with no dense matrix on the way. Throws for an LCP too.
  template <class T>
  [[nodiscard]] SparseProblem<T> sparse() const;

  /// The share of W's 3 × 3 blocks that sparse() would store, found without forming W. It is 1 for
  /// an LCP, and a lower bound for a W past kMaxSparseBlocks.
  [[nodiscard]] double density() const;

  /// Whether it holds M and H, rather than W.
  [[nodiscard]] bool is_global() const;

  /// Solves a global problem from its own M and H, however full W is, on one CPU thread. Gradient
  /// steps take the place of sweeps, so no variant applies. The scaled error is an upper bound.
  /// Otherwise as ContactSolver::solve.
  [[nodiscard]] Result solve_matrix_free(const Settings& settings,
                                         VectorView<double> impulses) const;

  /// From `rows()` impulses to `file_rows()`, and back.
  [[nodiscard]] std::vector<double> to_file_order(VectorView<const double> impulses) const;
  [[nodiscard]] std::vector<double> from_file_order(VectorView<const double> impulses) const;

 private:
  struct Contents;
  friend std::variant<ContactFile, ProgramFile> read_problem(const std::filesystem::path& path,
                                                             const ReadOptions& options);
  explicit ContactFile(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

/// Reads an FCLIB, Siconos LCP or Matrix Market file, told apart by content.
ContactFile read_contact_problem(const std::filesystem::path& path,
                                 const ReadOptions& options = {});

/// Reads exactly `size` numbers: plain text, or a Matrix Market row or column.
std::vector<double> read_vector(const std::filesystem::path& path, std::size_t size);

/// Writes one number a line, with the digits that read back exactly.
void write_vector(const std::filesystem::path& path, VectorView<const double> values);

/// Writes a local 3D FCLIB problem. Only the sizes are checked, so that a problem with bad values
/// can be captured too.
template <class T>
void write_fclib(const std::filesystem::path& path, const FrictionProblem<T>& problem);

/// The same from the sparse form, of which the row starts are checked too.
template <class T>
void write_fclib(const std::filesystem::path& path, const SparseFrictionProblem<T>& problem);

/// Writes text that need not fit in memory: what `next_piece` returns, until that is empty.
void write_text(const std::filesystem::path& path, const std::function<std::string()>& next_piece);

/// Removes what this process has written of unfinished files. It is for a program that must end at
/// once, and allocates nothing.
void remove_unfinished_files() noexcept;

/// Throws if writing to `path` is bound to fail, and writes nothing. Call it before long work.
void check_writable(const std::filesystem::path& path);

}  // namespace stiction::io
