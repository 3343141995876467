#pragma once

#include <cstdint>

#include "lp/pdhg.hpp"

namespace stiction::lp {

/// Chooses the methods for a program, and sees its solve through. It keeps its memory.
class Strategy {
 public:
  /// Both must outlive this.
  Strategy(GivenProgram& program, Answer& answer)
      : program_(&program), answer_(&answer), pdhg_(program, answer) {}

  /// Improves on the answer, which has been begun. With `stays_on_device`, PDHG hands nothing over
  /// to the CPU of its own accord.
  Result solve(const Pdhg::Request& request, bool stays_on_device);

 private:
  Result by_pdhg(const Pdhg::Request& request, std::int64_t spent);
  Result confirm_unbounded(const Pdhg::Request& request, Result claimed);
  Result by_interior_point(const Pdhg::Request& request, std::int64_t spent);
  Result by_both(const Pdhg::Request& request);

  GivenProgram* program_;
  Answer* answer_;
  Pdhg pdhg_;
  Values ray_;
};

}  // namespace stiction::lp
