#pragma once

// From a problem of bodies to one with a matrix, for the solvers and files that need W. Problems
// must be in host memory. Bad input, or a matrix that would not fit in memory, throws InputError.

#include <vector>

#include "stiction/lcp/problem.hpp"

namespace stiction {

/// Owns the arrays of a SparseFrictionProblem.
template <class T>
struct SparseFrictionArrays {
  std::vector<int> row_starts{0};
  std::vector<int> columns{};
  std::vector<T> values{};
  std::vector<T> q{};
  std::vector<T> mu{};

  [[nodiscard]] SparseFrictionProblem<T> view() const& {
    return {{row_starts, columns, values}, q, mu};
  }
  void view() const&& = delete;
};

/// Owns the arrays of a FrictionProblem.
template <class T>
struct FrictionArrays {
  std::vector<T> matrix{};  ///< Column-major.
  std::vector<T> q{};
  std::vector<T> mu{};

  [[nodiscard]] FrictionProblem<T> view() const& {
    return {{matrix.data(), q.size(), q.size(), Layout::column_major}, q, mu};
  }
  void view() const&& = delete;
};

/// Owns the arrays of a BoxedLcp.
template <class T>
struct BoxedLcpArrays {
  std::vector<T> matrix{};  ///< Column-major.
  std::vector<T> q{};
  std::vector<T> lower{};
  std::vector<T> upper{};
  std::vector<int> scaled_by{};

  [[nodiscard]] BoxedLcp<T> view() const& {
    return {{matrix.data(), q.size(), q.size(), Layout::column_major}, q, lower, upper, scaled_by};
  }
  void view() const&& = delete;
};

/// W = J M⁻¹ Jᵀ + compliance and q = J v - target for one world of contacts, without bounded rows.
/// The two problems have the same impulses and the same error.
template <class T>
SparseFrictionArrays<T> assemble(const BodyProblem<T>& problem);

/// The same for one world without Coulomb friction: a row for each contact's normal, and then one
/// for each bounded row.
template <class T>
BoxedLcpArrays<T> assemble_frictionless(const BodyProblem<T>& problem);

/// The same problem with every zero of W written out.
template <class T>
FrictionArrays<T> to_dense(const SparseFrictionProblem<T>& problem);

}  // namespace stiction
