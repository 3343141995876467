#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "support/infinity.hpp"

namespace stiction::testing {

enum class Kind : std::uint8_t { lcp, boxed, friction };
inline constexpr std::array kKinds{Kind::lcp, Kind::boxed, Kind::friction};

/// A dense problem that owns its arrays. What is filled in decides its kind.
template <class T>
struct DenseCase {
  std::vector<T> matrix{};
  std::vector<T> q{};
  std::vector<T> mu{};
  std::vector<T> lower{};
  std::vector<T> upper{};
  std::vector<int> scaled_by{};
  Layout layout = Layout::row_major;
  std::size_t stride = 0;
  bool symmetric = false;

  /// Calls `visitor` with the view of the right type.
  template <class Visitor>
  auto visit(Visitor visitor) const {  // NOLINT(modernize-use-nodiscard): it may be void
    MatrixView<T> view(matrix.data(), q.size(), q.size(), layout, stride);
    if (symmetric) view = view.as_symmetric();
    if (!mu.empty()) return visitor(FrictionProblem<T>{view, q, mu});
    if (!lower.empty()) return visitor(BoxedLcp<T>{view, q, lower, upper, scaled_by});
    return visitor(Lcp<T>{view, q});
  }

  /// Starts from zero unless `x` holds a warm start.
  Result solve(ContactSolver<T>& solver, std::vector<T>& x) const {
    x.resize(q.size());
    return visit([&](const auto& problem) { return solver.solve(problem, x); });
  }

  [[nodiscard]] double error(const std::vector<T>& x,
                             ErrorMeasure measure = ErrorMeasure::scaled) const {
    return visit([&](const auto& problem) { return solution_error(problem, x, measure); });
  }

  /// The same values in another precision.
  template <class U>
  [[nodiscard]] DenseCase<U> as() const {
    const auto cast = [](const std::vector<T>& v) { return std::vector<U>(v.begin(), v.end()); };
    return {cast(matrix), cast(q), cast(mu), cast(lower), cast(upper),
            scaled_by,    layout,  stride,   symmetric};
  }
};

}  // namespace stiction::testing
