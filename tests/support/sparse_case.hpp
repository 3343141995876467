#pragma once

#include <cmath>
#include <set>
#include <vector>

#include "stiction/lcp/assembly.hpp"
#include "support/random_case.hpp"

namespace stiction::testing {

struct Pattern {
  int contacts = 40;
  /// Random blocks in each row, whose mirror images are mostly missing.
  int scattered = 4;
  /// The first contacts all touch each other, and so need a colour each.
  int clique = 0;
  /// Whether the last contact reads every other.
  bool long_row = false;
  unsigned seed = 1;
};

/// Its diagonal dominates, so that any order of updates must find the same answer.
template <class T>
SparseFrictionArrays<T> random_sparse(const Pattern& pattern) {
  Noise noise(pattern.seed);
  SparseFrictionArrays<T> made{.q = noise.vector<T>(3 * pattern.contacts)};
  for (int row = 0; row < pattern.contacts; ++row) {
    std::set<int> columns{row};
    for (int k = 0; k < pattern.scattered; ++k) columns.insert(noise.below(pattern.contacts));
    const bool full = pattern.long_row && row + 1 == pattern.contacts;
    const int leading = row < pattern.clique ? pattern.clique : 0;
    for (int column = full ? row : leading - 1; column >= 0; --column) columns.insert(column);
    const double spread = std::exp2(-std::ceil(std::log2(columns.size()) / 2) - 2);
    for (const int column : columns) {
      made.columns.push_back(column);
      for (int entry = 0; entry < 9; ++entry) {
        const bool diagonal = column == row && entry % 4 == 0;
        made.values.push_back(static_cast<T>(diagonal ? 1.5 + noise() / 2 : spread * noise()));
      }
    }
    made.row_starts.push_back(static_cast<int>(made.columns.size()));
    made.mu.push_back(static_cast<T>(noise.below(5)) / 4);
  }
  return made;
}

template <class T>
struct Answer {
  Result result{};
  std::vector<T> impulses{};
};

/// From a cold start, for any of the owning problems.
template <class T, class Arrays>
Answer<T> answer_of(ContactSolver<T>&& solver, const Arrays& problem) {
  Answer<T> answer{.impulses = std::vector<T>(problem.q.size())};
  answer.result = solver.solve(problem.view(), answer.impulses);
  return answer;
}

/// The impulses that the plain float64 loop finds.
template <class Arrays>
std::vector<double> reference_impulses(const Arrays& problem) {
  const Settings tight{.tolerance = 1e-12, .variant = Variant::reference};
  return answer_of(ContactSolver<double>(Device::cpu(), tight), problem).impulses;
}

}  // namespace stiction::testing
