#include <gmock/gmock.h>

#include <set>

#include "support/program.hpp"

namespace stiction::testing {
namespace {

class BenchCholesky : public ProgramTest {};

TEST_F(BenchCholesky, ReportsEachCaseBesideEigen) {
  const Finished finished =
      run({"bench", "cholesky", "--sizes=70", "--device=cpu", "--threads=1", "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::set<std::string> rows;
  for (const Record& row : finished.records()) {
    const std::string label = row.at("case") + " " + row.at("method");
    rows.insert(label);
    EXPECT_EQ(row.at("size"), "70");
    if (label == "factor-solve-f64 stiction") {
      EXPECT_LT(std::stod(row.at("error")), 1e-14);
    }
  }
  EXPECT_THAT(rows, ::testing::IsSupersetOf({"factor-solve-f64 stiction", "factor-solve-f64 eigen",
                                             "gram-f64 stiction", "delassus-f64 eigen"}));
  EXPECT_EQ(run({"bench", "cholesky", "--sizes=2000000"}).status, 2);
}

}  // namespace
}  // namespace stiction::testing
