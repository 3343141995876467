#include <gmock/gmock.h>

#include <set>

#include "support/program.hpp"

namespace stiction::testing {
namespace {

class Bench : public ProgramTest {};

TEST_F(Bench, DenseReportsEachMethodBesideItsLimit) {
  const Finished finished =
      run({"bench", "dense", "--sizes=100", "--device=cpu", "--threads=1", "--json"});
  EXPECT_EQ(finished.status, 0);
  std::set<std::string> rows;
  for (const Record& row : finished.records()) {
    rows.insert(row.at("case") + " " + row.at("method"));
    EXPECT_EQ(row.at("size") + row.at("device") + row.at("threads"), "100cpu1");
    EXPECT_TRUE(row.contains("seconds"));
    if (row.at("method") == "read-once") continue;
    // The sweeps that are timed must be real work.
    EXPECT_GT(std::stod(row.at("error")), 1e-6);
    EXPECT_NEAR(std::stod(row.at("active_rows")), 50, 20);
  }
  EXPECT_THAT(rows, ::testing::IsSupersetOf({"lcp-f32 reference", "lcp-f32 simd",
                                             "lcp-f32 read-once", "friction-f32 simd"}));
}

TEST_F(Bench, BulletReportsBothSolversWithTheirErrors) {
  const Finished finished =
      run({"bench", "bullet", "--sizes=2", "--device=cpu", "--threads=1", "--json"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, ::testing::HasSubstr("one thread"));
  std::set<std::string> rows;
  for (const Record& row : finished.records()) {
    rows.insert(row.at("case") + " " + row.at("method"));
    EXPECT_GT(std::stod(row.at("step_seconds")), std::stod(row.at("seconds")));
    // Both solvers hold up two cubes, so a large error would be the judge's.
    if (row.at("case") == "pile-100") {
      EXPECT_LT(std::stod(row.at("error")), 1e-3);
    }
  }
  EXPECT_THAT(rows, ::testing::IsSupersetOf({"pile-10 bullet", "pile-10 stiction",
                                             "pile-100 bullet", "pile-100 stiction"}));
}

TEST_F(Bench, FclibJudgesEveryMethodByOneError) {
  const Finished finished = run({"bench", "fclib", "--quick", "--sizes=40", "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::set<std::string> methods;
  for (const Record& row : finished.records()) {
    methods.insert(row.at("method"));
    const bool passes = row.at("error") != "null" && std::stod(row.at("error")) <= 1e-8;
    EXPECT_EQ(std::stod(row.at("solved")), passes ? 1 : 0);
  }
  EXPECT_TRUE(methods.contains("stiction") && methods.contains("stiction-newton"));
  EXPECT_NE(methods.contains("siconos-prox"),
            finished.err.find("Siconos is left out") != std::string::npos);
  EXPECT_EQ(run({"bench", "fclib", "--data=nowhere"}).status, 2);
}

TEST_F(Bench, TightSolvesEveryStructureAndTimesItsFactors) {
  const Finished finished =
      run({"bench", "tight", "--quick", "--device=cpu", "--threads=1", "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::set<std::string> rows;
  for (const Record& row : finished.records()) {
    rows.insert(row.at("case") + " " + row.at("method"));
    if (row.at("method") == "stiction") {
      EXPECT_LE(std::stod(row.at("error")), 1e-6);
    }
  }
  EXPECT_THAT(rows, ::testing::IsSupersetOf({"tower stiction", "card-house gradient",
                                             "wall warm-newton-step", "pile factorisation",
                                             "wall eigen-sparse-lu"}));
}

TEST_F(Bench, LpTimesIterationsAndSolves) {
  const std::filesystem::path file =
      write("tiny.mps", "ROWS\n N c\n G r\nCOLUMNS\n x c 1 r 1\n y c 2 r 1\nRHS\n b r 1\nENDATA\n");
  const Finished finished = run({"bench", "lp", "--quick", "--sizes=100", "--device=cpu", "--data",
                                 file.parent_path(), "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::set<std::string> rows;
  for (const Record& row : finished.records()) {
    rows.insert(row.at("case") + " " + row.at("size") + " " + row.at("method"));
    EXPECT_TRUE(!row.contains("solved") || std::stod(row.at("solved")) == 1);
  }
  EXPECT_THAT(rows, ::testing::IsSupersetOf({"tiny 2 stiction", "tiny 2 solve-1e-8",
                                             "transport 200 stiction", "transport 200 solve-1e-4",
                                             "transport 200 read-mps"}));
  EXPECT_EQ(run({"bench", "lp", "--data=nowhere"}).status, 2);
}

TEST_F(Bench, RefusesWhatItCannotRun) {
  EXPECT_EQ(run({"bench", "sprase"}).status, 2);
  for (const char* sizes : {"--sizes=2", "--sizes=2000000"}) {
    const Finished finished = run({"bench", "dense", sizes});
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, ::testing::HasSubstr("size"));
  }
}

}  // namespace
}  // namespace stiction::testing
