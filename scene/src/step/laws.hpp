#pragma once

#include "step/contact_laws.hpp"
#include "step/island_builder.hpp"
#include "step/memory.hpp"
#include "stiction/kernels/internal/platform.hpp"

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
        contact_laws_{problem.view(), input.bodies.data(), input.contacts.data()} {}

  void pose_body(Body& body) const { contact_laws_.pose_body(body); }

  /// Once all bodies are posed.
  void pose_group(int index) const;

 private:
  STICTION_FLATTEN void pose_contacts(Group& group) const;
  void pose_rows(Group& group) const;
  void pose_row(RowConstraint& row, const Side& a, const Side& b, Group& group) const;
  void add_curvature(const Group& group) const;

  const Input<T>& input_;
  const IslandBuilder& places_;
  const StepMemory& memory_;
  Problem& problem_;
  ContactLaws<T> contact_laws_;
};

extern template class Laws<float>;
extern template class Laws<double>;

}  // namespace stiction::step
