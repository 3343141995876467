#pragma once

#include <span>
#include <vector>

#include "exec/interruption.hpp"

namespace stiction::linear {

/// A sparse matrix by compressed rows or columns.
struct Lines {
  std::vector<int> starts{};
  std::vector<int> indices{};
  std::vector<double> values{};
};

/// The same matrix by the `length` lines that cross the given ones, with ascending indices. It has
/// no entries if the poller stops, which may be null.
Lines transpose(std::span<const int> starts, std::span<const int> indices,
                std::span<const double> values, int length, kernels::cpu::Poller* poller);

}  // namespace stiction::linear
