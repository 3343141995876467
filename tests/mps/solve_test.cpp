#include "mps/forms.hpp"
#include "stiction/kernels/device.hpp"
#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

class SolveProgram : public ProgramTest {
 protected:
  void expect_file(const char* name, const std::vector<double>& values) const {
    EXPECT_THAT(io::read_vector(path(name), values.size()), Pointwise(DoubleNear(1e-5), values));
  }

  void expect_refusal(const Arguments& arguments, const char* cause) const {
    const Finished finished = solve(arguments);
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }

  /// Solves the forms whose names end so, in one run.
  void expect_forms(const std::string& ending, Arguments arguments) const {
    auto table = table_in(form("expected.tsv"));
    std::erase_if(table, [&](const auto& row) { return !row[0].ends_with(ending); });
    for (const auto& row : table) arguments.push_back(form(row[0]));
    std::vector<Record> records = solve(arguments).records();
    ASSERT_EQ(records.size(), table.size());
    for (std::size_t k = 0; k < table.size(); ++k) expect_row(table[k], records[k]);
  }

 private:
  static void expect_row(const std::vector<std::string>& row, Record& record) {
    SCOPED_TRACE(row[0]);
    EXPECT_EQ(record["status"], row[1] == "refused" ? "invalid_input" : row[1]);
    ASSERT_EQ(record.contains("objective"), row[1] == "solved");
    if (row[1] == "refused") {
      EXPECT_THAT(record["message"], HasSubstr(row[0] + ":"));
      return;
    }
    EXPECT_LE(std::stod(record["error"]), 1e-6);
    if (row[1] != "solved") return;
    const double objective = std::stod(row[2]);
    EXPECT_NEAR(std::stod(record["objective"]), objective, 1e-5 * (1 + std::abs(objective)));
  }
};

TEST_F(SolveProgram, GivesTheAnswerOfEveryForm) {
  expect_forms("", {});
  expect_forms("", {"--solver=interior-point"});
  expect_forms(".mps", {"--solver=pdhg", "--device=cpu"});
  expect_forms(".mps", {"--solver=pdhg", "--device=cpu", "--precision=f32"});
}

TEST_F(SolveProgram, GivesTheAnswerOfEveryFormOnAGpu) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no GPU";
  expect_forms("", {"--device=cuda"});
  expect_forms(".mps", {"--solver=pdhg", "--device=cuda", "--precision=f32"});
}

TEST_F(SolveProgram, ExitsAsItsStatusSays) {
  EXPECT_EQ(solve({form("infeasible.mps"), form("unbounded.mps"), form("plain.mps")}).status, 0);
  EXPECT_EQ(solve({form("plain.mps"), "--solver=pdhg", "--max-iterations=1"}).status, 1);
  const Finished fixed = solve({form("plain.mps"), "--tol=0", "--max-iterations=7"});
  EXPECT_EQ(fixed.status, 0);
  EXPECT_EQ(fixed.field("status"), "unchecked");
  expect_refusal({form("unknown-row.mps")}, "unknown-row.mps:9: the row 'NOSUCH'");
  expect_refusal({form("nonconvex.qps")}, "semidefinite");
}

// max 3x + 2y with x + y ≤ 4 and x ≤ 3. One more unit of the row gains 2, and of the bound 1.
TEST_F(SolveProgram, WritesMultipliersInTheSenseOfTheFile) {
  const std::string file = write("a",
                                 "OBJSENSE MAX\nROWS\n N c\n L r\nCOLUMNS\n x c 3 r 1\n y c 2 r 1\n"
                                 "RHS\n s r 4\nBOUNDS\n UP b x 3\nENDATA\n");
  const Finished table =
      run({"solve", file, "--tol=1e-9", "--out=x", "--duals=y", "--reduced-costs=z"});
  EXPECT_THAT(table.out,
              ::testing::ContainsRegex("objective +file\nsolved.* (11|11.0000|10.9999)"));
  expect_file("x", {3, 1});
  expect_file("y", {2});
  expect_file("z", {1, 0});
  EXPECT_EQ(solve({file, "--solver=pdhg", "--start=x", "--start-duals=y"}).field("iterations"),
            "0");
}

TEST_F(SolveProgram, MaximisesWhatPulpWrites) {
  const std::string file =
      write("a",
            "*SENSE:Maximize\nNAME p\nROWS\n N c\n L a\n L b\nCOLUMNS\n"
            " x c 3 a 3\n x b 1\n y c 5 a 2\n y b 2\nRHS\n s a 18 b 14\nENDATA\n");
  EXPECT_NEAR(std::stod(solve({file}).field("objective")), 36, 1e-4);
}

TEST_F(SolveProgram, SolvesARelaxationOnlyIfAskedAndKeepsItApart) {
  for (const auto& [name, optimum] :
       {std::pair("integer-markers.mps", -10.5), std::pair("bound-bv.mps", -10.0)}) {
    const Finished relaxed = solve({form(name), "--relax-integers", "--out-dir=kept"});
    EXPECT_NEAR(std::stod(relaxed.field("objective")), optimum, 1e-4);
    expect_refusal({form(name), "--out-dir=kept"}, "--relax-integers");
  }
}

TEST_F(SolveProgram, ReadsAPipeAndGivesNotices) {
  const std::string feed = "mkfifo pipe; gzip < '" + form("integer-markers.mps") + "' > pipe &";
  const Finished finished = solve({"pipe", "--relax-integers"}, feed);
  EXPECT_EQ(finished.field("columns"), "2");
  EXPECT_THAT(finished.err, HasSubstr("pipe: notice: integer columns are relaxed"));
}

TEST_F(SolveProgram, RefusesOptionsOfTheOtherKindOfProblem) {
  for (const char* option :
       {"--form=dense", "--variant=simd", "--relaxation=1.5", "--error=plain", "--solver=pgs"}) {
    expect_refusal({form("plain.mps"), "--device=cpu", option}, "is for contact problems");
  }
  for (const char* option :
       {"--solver=pdhg", "--duals=y", "--reduced-costs=z", "--start-duals=y"}) {
    expect_refusal({write("a.dat", kSmallLcp), option}, "is for MPS and QPS files");
  }
  expect_refusal({form("quadobj.qps"), "--solver=pdhg"}, "this one is quadratic");
  expect_refusal({form("plain.mps"), "--out=x", "--duals=./x"}, "name the same file");
  expect_refusal({"a.dat", "--duals=a.dat"}, "would overwrite the input");
  EXPECT_THAT(listing(), ::testing::ElementsAre("a.dat"));
}

}  // namespace
}  // namespace stiction::testing
