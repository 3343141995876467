#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class AssignCommand : public ProgramTest {
 protected:
  [[nodiscard]] Finished assign(std::string_view text, Arguments more = {"--json"}) const {
    more.insert(more.begin(), {"assign", write("costs.csv", text)});
    return run(more);
  }
};

constexpr std::string_view kWorkers = "worker,job A,job B,job C\nAnn,4,1,3\nBo,2,0,5\nCy,3,2,2\n";

TEST_F(AssignCommand, SolvesEachFormInBothPrecisions) {
  const std::map<std::string_view, double> objectives{
      {"1,2,9\n2,8,7\n6,5,3\n", 7},
      {"7,1,5,9\n8,2,6,4\n", 5},
      {"inf,2,inf\n3,1,inf\n1,inf,8\n", 13},
      {"-5,-4,0\n-4,1,2\n3,-1,-2.5\n", -10.5},
      {"1000000000000000,0.003,0.001\n0.002,1e15,0.004\n0.005,0.001,1e15\n", 0.004},
      {"1.00000001,1\n1,1.00000001\n", 2},
      {"42\n", 42},
      {kWorkers, 5},
      {"1,5;2,25;9\n2,5;8;7,75\n6;5,5;3,25\n", 8},
      {"", 0}};
  for (const auto& [text, objective] : objectives) {
    for (const char* precision : {"f64", "f32"}) {
      const Finished done = assign(text, {"--json", "--device", "cpu", "--precision", precision});
      ASSERT_EQ(done.status, 0) << text << done.err;
      EXPECT_EQ(done.field("status"), "solved");
      EXPECT_DOUBLE_EQ(std::stod(done.field("objective")), objective) << text;
    }
  }
}

TEST_F(AssignCommand, AsksAboutNumberedRowsAndColumnsAndTakesTheAnswer) {
  const std::map<std::string, std::string_view> tables{{"--header", "0,1,2\n4,1,3\n2,0,5\n3,2,2\n"},
                                                       {"--labels", "0,4,1,3\n1,2,0,5\n2,3,2,2\n"}};
  for (const auto& [option, text] : tables) {
    const Finished asked = assign(text);
    EXPECT_EQ(asked.status, 2);
    EXPECT_THAT(asked.field("message"), HasSubstr(option));
    EXPECT_EQ(assign(text, {"--json", option, "yes"}).field("objective"), "5.0");
    EXPECT_EQ(assign(text, {"--json", option, "no"}).field("objective"), "2.0");
  }
}

TEST_F(AssignCommand, GivesThePairsToPeopleScriptsAndFiles) {
  EXPECT_THAT(assign(kWorkers, {}).out, ::testing::ContainsRegex("Ann +job B +1\nBo +job A +2\n"));
  const Finished done = assign(kWorkers, {"--json", "--maximize", "--out", path("pairs")});
  EXPECT_EQ(done.field("objective"), "11.0");
  EXPECT_EQ(done.field("solver"), "hungarian");
  EXPECT_EQ(done.field("assignment"), "[0,2,1]");
  EXPECT_EQ(contents_of(path("pairs")), "0\n2\n1\n");
}

TEST_F(AssignCommand, ItsExitStatusTellsProofsLimitsAndBadInputApart) {
  const Finished infeasible =
      assign("1,inf,inf\n2,inf,inf\n3,4,5\n", {"--json", "--out", path("pairs")});
  EXPECT_EQ(infeasible.status, 0);
  EXPECT_EQ(infeasible.field("status"), "infeasible");
  EXPECT_THAT(infeasible.err, HasSubstr("2 rows (1, 2) may only pair with 1 column (1)"));
  EXPECT_FALSE(std::filesystem::exists(path("pairs")));

  EXPECT_EQ(assign(kWorkers, {"--time-limit", "0"}).status, 1);

  const Finished refused = assign("1,2,3\n4,NaN,6\n7,8,9\n");
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.field("status"), "invalid_input");
  EXPECT_THAT(refused.err, HasSubstr("row 2, column 2"));

  EXPECT_EQ(assign(kWorkers, {"--out", path("costs.csv")}).status, 2);
  EXPECT_EQ(contents_of(path("costs.csv")), kWorkers);
}

TEST_F(AssignCommand, TheBenchmarkHasItsCases) {
  const Finished done = run({"bench", "assignment", "--quick", "--sizes", "40", "--device", "cpu",
                             "--threads", "1", "--json"});
  ASSERT_EQ(done.status, 0) << done.err;
  std::vector<std::string> rows;
  for (const Record& row : done.records()) rows.push_back(row.at("case") + ' ' + row.at("method"));
  EXPECT_THAT(rows,
              ::testing::IsSupersetOf({"uniform stiction", "geometric update", "tied stiction",
                                       "batch-32 stiction", "pile matched"}));
}

}  // namespace
}  // namespace stiction::testing
