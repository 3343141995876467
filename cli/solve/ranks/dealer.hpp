#pragma once

// The two sides of a shared run. Rank 0 deals a file to each rank that is idle, itself included.

#include <string>
#include <vector>

#include "cli/solve/ranks/background.hpp"
#include "cli/solve/ranks/channel.hpp"
#include "cli/solve/report.hpp"

namespace stiction::cli {

/// On rank 0. Reports every file, in order. A stop on any rank stops all.
void deal_files(const std::vector<std::string>& files, Channel& channel, Background& solver,
                Report& report);

/// On the others.
void solve_dealt_files(const std::vector<std::string>& files, Channel& channel, Background& solver);

}  // namespace stiction::cli
