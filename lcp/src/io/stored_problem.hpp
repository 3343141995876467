#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "io/sparse_matrix.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {

/// u = W r + q, or an LCP's w = M z + q.
struct LocalForm {
  SparseMatrix matrix{};
  std::vector<double> q{};
};

/// M v = H r + f and u = Hᵀv + w.
struct GlobalForm {
  SparseMatrix mass{};
  SparseMatrix h{};
  std::vector<double> f{};
  std::vector<double> w{};
};

/// What every reader returns: finite values of matching sizes, in the file's own rows.
struct StoredProblem {
  ProblemKind kind = ProblemKind::lcp;
  std::variant<LocalForm, GlobalForm> form{};
  std::vector<double> mu{};
  bool planar = false;  ///< Whether a contact has two rows instead of three.
  std::vector<std::string> notices{};
};

struct ContactFile::Contents {
  std::filesystem::path path;
  StoredProblem problem;
};

inline std::size_t file_rows(const StoredProblem& problem) {
  const auto* local = std::get_if<LocalForm>(&problem.form);
  return local != nullptr ? local->q.size() : std::get<GlobalForm>(problem.form).w.size();
}

inline bool is_global(const StoredProblem& problem) {
  return std::holds_alternative<GlobalForm>(problem.form);
}

inline int contact_of(const StoredProblem& problem, std::uint32_t file_row) {
  return static_cast<int>(problem.planar ? file_row / 2 : file_row / 3);
}

/// Where a row of the file stands once each planar contact has gained a third row.
inline std::size_t solver_row(const StoredProblem& problem, std::size_t file_row) {
  return problem.planar ? file_row + file_row / 2 : file_row;
}

inline std::size_t solver_rows(const StoredProblem& problem) {
  return solver_row(problem, file_rows(problem));
}

inline std::vector<double> in_solver_rows(const StoredProblem& problem,
                                          std::span<const double> values) {
  std::vector<double> ordered(solver_rows(problem));
  for (std::size_t row = 0; row < values.size(); ++row) {
    ordered[solver_row(problem, row)] = values[row];
  }
  return ordered;
}

}  // namespace stiction::io
