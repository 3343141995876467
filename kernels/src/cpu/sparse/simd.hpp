#pragma once

// The sweep of a strip, with the products of its blocks in vector registers.

#include "cpu/range.hpp"
#include "operators/sparse.hpp"

namespace stiction::kernels::cpu {

/// What the strips of one sweep share.
template <class T>
struct SparseSweep {
  const SparseProblem<T>& problem;
  const math::Islands& islands;
  const math::Coulomb<T>* laws;
  T* x;
  double scale;
};

/// Updates the open ones among some contacts, in their order. Returns their squared step.
template <class T>
using StripKernel = double (*)(const SparseSweep<T>&, Range contacts);

/// For the best instruction set that this processor has.
template <class T>
StripKernel<T> strip_kernel();

}  // namespace stiction::kernels::cpu
