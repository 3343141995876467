#pragma once

// Joint-space constraints as a BodyProblem, which every method and back end solves. Each block of M
// is an articulation in its whitened velocities. A constraint gets a link of its own on each of the
// two that it joins: the linear rows of the link's Jacobian are the constraint's rows of Y, and the
// angular ones are the rows that it scales. Blocks are merged until no constraint joins three.

#include <array>
#include <span>
#include <vector>

#include "deadline.hpp"
#include "joint_space/whitening.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::joint_space {

class AsBodies {
 public:
  explicit AsBodies(const Device& device) : solver_(device) {}

  /// Solves whole islands, whose constraints ascend, from and into the whole problem's `x`.
  Result solve(const Problem& problem, Whitening& whitening,
               std::span<const kernels::math::ConstraintLaw> laws, std::span<const int> constraints,
               const Settings& settings, const Stopwatch& stopwatch, double* x);

 private:
  /// What belongs to a contact with the rows that it scales, or to another row.
  struct Links {
    /// The articulations' first blocks, and then the links on them.
    std::array<int, 2> roots{-1, -1};
    std::array<int, 2> bodies{kGround, kGround};
    int scaled_rows = 0;
    int contact = -1;
  };

  void rejoin_parts(const Problem& problem, const Whitening& whitening,
                    std::span<const int> constraints);
  void merge_blocks(const Problem& problem, const Whitening& whitening,
                    std::span<const int> constraints);
  void make_links(const Problem& problem, const Whitening& whitening,
                  std::span<const int> constraints);
  void fill_columns(const Problem& problem, Whitening& whitening, int constraint, int first_axis);
  void add_constraint(const Problem& problem, Whitening& whitening,
                      const kernels::math::ConstraintLaw& law, int constraint);

  ContactSolver<double> solver_;
  std::vector<int> parents_;
  /// By the caller's block: the last constraint to touch it, and which of its parts.
  std::vector<std::array<int, 2>> last_touched_;
  /// Of each block: its articulation, and its first freedom there.
  std::vector<int> articulation_of_;
  std::vector<int> first_freedoms_;
  std::vector<Links> links_;

  std::vector<RigidBody<double>> bodies_;
  std::vector<Contact<double>> contacts_;
  std::vector<BoundedRow<double>> rows_;
  std::vector<Articulation> articulations_;
  std::vector<LinkColumn<double>> columns_;
  std::vector<double> impulses_;
  std::vector<Twist<double>> velocities_;
  std::vector<double> joint_changes_;
};

}  // namespace stiction::joint_space
