#pragma once

#include "step/island_builder.hpp"
#include "step/memory.hpp"

namespace stiction::step {

/// Turns the caller's elements into the problem's bodies and constraints, with their targets and
/// their remembered impulses. The give comes later.
template <class T>
class Laws {
 public:
  Laws(const Input<T>& input, const IslandBuilder& places, const StepMemory& memory,
       Problem& problem)
      : input_(input),
        places_(places),
        memory_(memory),
        problem_(problem),
        rate_(1 / problem.seconds) {}

  void pose_body(Body& body) const;

  /// Once all bodies are posed.
  void pose_group(int index) const;

 private:
  /// The two sides of a group as they are given, also where one is kinematic.
  struct Side {
    Triple centre{};
    Motion before{};
    Motion free{};
  };
  using Sides = std::array<Side, 2>;

  /// What the points of a group share. Each motion is that of its first side against its second,
  /// seen from `centre`.
  struct Manifold {
    Triple centre{};
    Motion before{};
    Motion free{};
    bool is_driven = false;
    Motion driven{};  ///< The part of `free` that a kinematic body makes.
    Triple curvature{};
    double slop = 0;
  };

  [[nodiscard]] Side given_side(int body) const;
  [[nodiscard]] Manifold manifold_of(const Group& group, const Sides& sides, double slop) const;
  void pose_contacts(Group& group, const Sides& sides) const;
  Demand pose_contact(ContactConstraint& contact, const Group& group, const Sides& sides,
                      const Manifold& manifold) const;
  void pose_rows(Group& group, const Sides& sides) const;
  void pose_row(RowConstraint& row, const Side& a, const Side& b, Group& group) const;
  void add_curvature(const Group& group) const;

  const Input<T>& input_;
  const IslandBuilder& places_;
  const StepMemory& memory_;
  Problem& problem_;
  double rate_;  ///< Steps in a second.
};

extern template class Laws<float>;
extern template class Laws<double>;

}  // namespace stiction::step
