#pragma once

#include "cpu/island_solver.hpp"

namespace stiction::methods {

/// Goes on from the best iterate, until the error has not halved for `patience` iterations.
void run_admm(kernels::cpu::HostSearch& search, int patience);

}  // namespace stiction::methods
