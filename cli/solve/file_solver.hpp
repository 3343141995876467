#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "cli/common/outcome.hpp"
#include "cli/solve/out_dir.hpp"
#include "cli/solve/solve.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::cli {

/// Takes one file after another from its name to its written answer.
class FileSolver {
 public:
  /// Throws if the device is missing, refuses the settings, or `--out-dir` cannot be written.
  FileSolver(const SolveOptions& options, std::stop_token stop);

  /// A failure is part of the outcome. After a stop request, the file is left unread.
  [[nodiscard]] Outcome solve(const std::string& file) const;

 private:
  /// What an earlier run has left, if that is still true of the file.
  [[nodiscard]] std::optional<Outcome> find_valid(const OutDirEntry& entry) const;

  // These fill in `outcome` step by step, so that it keeps what was known when a step throws.
  Answer read_and_solve(Outcome& outcome) const;
  void solve_and_write(Outcome& outcome) const;
  void resume_or_solve(Outcome& outcome) const;

  const SolveOptions* options_;
  Device device_;
  Settings settings_;
};

}  // namespace stiction::cli
