#pragma once

#include "support/program.hpp"

namespace stiction::testing {

/// Minimise -x for x ≤ 4.
inline constexpr std::string_view kSmallProgram =
    "NAME\nROWS\n N c\n L r\nCOLUMNS\n x c -1 r 1\nRHS\n b r 4\nENDATA\n";

/// Gauss-Seidel gains only 2% a sweep on this one.
inline constexpr std::string_view kSlowLcp = "2 0 2 2 2 2  1 -0.99 -0.99 1  -1 -1";

class ManyTest : public ProgramTest {
 protected:
  /// Writes a file, and returns its name as it was given.
  std::string put(const std::string& name, std::string_view contents) {
    static_cast<void>(write(name, contents));
    return name;
  }

  /// Steps so short that only a problem which zero solves ends soon, but long enough not to stall.
  static Arguments crawl(Arguments arguments) {
    arguments.insert(arguments.begin(), {"solve", "--json", "--solver=pgs", "--relaxation=1e-6"});
    return arguments;
  }

  /// A solve of `quick.dat`, which is dealt first, and then of three files that take minutes.
  Arguments quick_then_endless() {
    constexpr int kRows = 400;
    std::string identity = "400 0 400 400 400 400\n";
    for (int i = 0; i < kRows * kRows; ++i) identity += i % (kRows + 1) == 0 ? "1 " : "0 ";
    for (int i = 0; i < kRows; ++i) identity += "-1 ";
    put("endless.dat", identity);
    put("quick.dat", "1 0 1 1 1 1  1  1" + std::string(identity.size(), '\n'));
    return crawl(
        {"--max-iterations=1e15", "quick.dat", "endless.dat", "endless.dat", "endless.dat"});
  }

  void await_reports(std::ptrdiff_t count) const {
    EXPECT_TRUE(eventually([&] {
      return std::filesystem::exists(path(".stdout")) &&
             std::ranges::count(contents_of(path(".stdout")), '\n') >= count;
    }));
  }
};

/// One field of every record, with "" where it is absent.
inline std::vector<std::string> column(const Finished& finished, const std::string& name) {
  std::vector<std::string> values;
  for (Record& record : finished.records()) values.push_back(record[name]);
  return values;
}

inline std::vector<Record> without(std::vector<Record> records, const std::string& name) {
  for (Record& record : records) record.erase(name);
  return records;
}

}  // namespace stiction::testing
