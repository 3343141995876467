#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/solve/ranks/channel.hpp"

namespace stiction::cli {

/// This process's place among those that a launcher such as mpirun has started.
struct Launch {
  int rank = 0;
  int size = 0;
  int rank_on_node = 0;
};

/// From the environment, without MPI. None unless there are several ranks.
std::optional<Launch> find_launch();

/// Loads the MPI module and joins the other ranks, or returns null and sets `why_not`.
std::unique_ptr<Channel> open_channel(const Launch& launch, std::string& why_not);

}  // namespace stiction::cli
