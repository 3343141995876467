#pragma once

#include "contact/methods/anderson.hpp"
#include "cpu/island_solver.hpp"

namespace stiction::methods {

/// What ADMM needs beside the arrays that all methods share. It is kept for the next solve.
struct AdmmMemory {
  Anderson anderson;
  Values w;
  Values v;
  Values change;
  Values next;
};

/// Goes on from the best iterate, until the error has not halved for `patience` iterations.
void run_admm(kernels::cpu::HostSearch& search, AdmmMemory& memory, int patience);

}  // namespace stiction::methods
