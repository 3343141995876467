#pragma once

// Orders of elimination that keep the factors sparse. Each lists the nodes from first to last, and
// means nothing if the poller has stopped.

#include <vector>

#include "cpu/factor/block_graph.hpp"
#include "cpu/factor/interruption.hpp"

namespace stiction::kernels::cpu::factor {

std::vector<int> minimum_degree_order(const BlockGraph& graph, Poller& poller);

}  // namespace stiction::kernels::cpu::factor
