#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace stiction::testing {

using Arguments = std::vector<std::string>;

/// A JSON object whose strings are unquoted and whose other values are left as JSON.
using Record = std::map<std::string, std::string>;

struct Finished {
  int status = 0;  ///< As a shell reports it: 128 plus the number of a fatal signal.
  std::string out{};
  std::string err{};

  /// Throws unless each line of the output is a JSON object.
  [[nodiscard]] std::vector<Record> records() const;

  /// A field of the only record.
  [[nodiscard]] std::string field(const std::string& name) const;
};

/// Runs the real program: $STICTION_PROGRAM, or else the one in the build directory.
class ProgramTest : public FileTest {
 protected:
  [[nodiscard]] virtual std::string program() const;

  /// A shell in the test's directory runs `prelude` first, for limits and redirections.
  [[nodiscard]] pid_t start(const Arguments& arguments, const std::string& prelude = "") const;
  [[nodiscard]] Finished wait_for(pid_t process) const;

  [[nodiscard]] Finished run(const Arguments& arguments, const std::string& prelude = "") const {
    return wait_for(start(arguments, prelude));
  }

  /// Runs `stiction solve --json` with these arguments.
  [[nodiscard]] Finished solve(Arguments arguments, const std::string& prelude = "") const;

  /// The arguments of a solve that only a limit or a signal ends.
  [[nodiscard]] Arguments endless_solve() const;
};

/// Polls for up to a minute, and tells whether `condition` came true.
bool eventually(const std::function<bool()>& condition);

}  // namespace stiction::testing
