#pragma once

// Orders of elimination that keep the factors sparse. Each lists the nodes from first to last, and
// means nothing if the poller has stopped.

#include <optional>
#include <vector>

#include "cpu/factor/block_graph.hpp"
#include "exec/interruption.hpp"

namespace stiction::kernels::cpu::factor {

std::vector<int> minimum_degree_order(const BlockGraph& graph, Poller& poller);

/// It takes several times as long, and may halve the work on a solid heap. There is none in a build
/// without METIS, or for a graph whose first separator would outlast a time limit.
std::optional<std::vector<int>> nested_dissection_order(const BlockGraph& graph, Poller& poller);

}  // namespace stiction::kernels::cpu::factor
