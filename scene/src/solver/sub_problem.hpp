#pragma once

#include <vector>

#include "solver/arrays.hpp"

namespace stiction::solver {

/// A second, smaller problem on some of a step's joints.
class SubProblem {
 public:
  Arrays arrays;
  std::vector<int> members;  ///< Of each body.

  void clear();

  /// Copies an edge's rows from a solved step, as a problem for the change of their impulses.
  void add_rows(const BodyTable& table, const IslandLayout& layout, Arrays& step, const Edge& edge);

  /// Makes room for the answer, with no impulses to start from.
  void finish() { arrays.resize(arrays.whole()); }

  /// Adds the answer to that of the step from which the rows came.
  void return_rows(const IslandLayout& layout, Arrays& step) const;

 private:
  /// The member's index here. A new one starts with this velocity.
  int add_body(const BodyTable& table, int member, const Twist<Real>& velocity);

  struct Origin {
    const BoundedRow<Real>* row = nullptr;
    Real* impulse = nullptr;
  };

  std::vector<int> bodies_;      ///< Of each member.
  std::vector<Origin> origins_;  ///< Of each row.
};

}  // namespace stiction::solver
