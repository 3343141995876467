#pragma once

#include <optional>
#include <string>

#include "cli/common/outcome.hpp"
#include "cli/solve/solve.hpp"

namespace stiction::cli {

/// Creates `--out-dir`. Throws InputError if that fails, or if nothing can be written there.
void prepare_out_dir(const SolveOptions& options);

/// The place of one problem in `--out-dir`; docs/many.md gives the format.
///
/// Its files are named after all that decides their contents, so no other problem or option ever
/// replaces them, and processes that share the folder need no lock. The record is written last, and
/// marks the problem as finished.
class OutDirEntry {
 public:
  /// Reads the inputs to identify them. Throws InputError if it cannot.
  OutDirEntry(const SolveOptions& options, std::string file);

  /// What an earlier run has left, if it is whole.
  [[nodiscard]] std::optional<Outcome> find() const;

  /// The same for version 1, whose answers were judged by looser measures and must be judged again.
  [[nodiscard]] std::optional<Outcome> find_version_1() const;

  /// Returns the path of the solution. Throws InputError if a write fails, or if an input has
  /// changed since construction.
  [[nodiscard]] std::string store(const Outcome& outcome, const Answer& answer) const;

 private:
  [[nodiscard]] std::optional<Outcome> find_under(const std::string& key) const;
  [[nodiscard]] std::string with_limits(const std::string& key) const;
  [[nodiscard]] std::string stem_of(const std::string& key) const;
  [[nodiscard]] std::optional<Outcome> load(const std::string& key) const;

  const SolveOptions* options_;
  std::string file_;
  std::string inputs_;  ///< The part of the key that all versions share.
  std::string key_;     ///< Of a verdict, which holds under any limit that would have reached it.
};

/// The vectors of an outcome that was found in `--out-dir`.
Answer stored_answer(const Outcome& outcome);

}  // namespace stiction::cli
