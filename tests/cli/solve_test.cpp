#include <cmath>

#include "stiction/kernels/device.hpp"
#include "support/fclib_fixture.hpp"
#include "support/program.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Pointwise;

class Solve : public ProgramTest {
 protected:
  std::string small() { return write("small.dat", kSmallLcp); }

  /// Gauss-Seidel gains only 2% a sweep on this one.
  std::string slow() { return write("slow.dat", "2 0 2 2 2 2  1 -0.99 -0.99 1  -1 -1"); }

  void expect_solution(const Finished& finished, const Reals& expected) {
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(finished.field("status"), "solved");
    EXPECT_THAT(io::read_vector(path("z"), expected.size()), Pointwise(DoubleNear(1e-5), expected));
  }
};

TEST_F(Solve, ReportsEveryField) {
  const Finished finished = solve({small(), "--device=cpu", "--variant=reference", "--solver=pgs"});
  const Record expected{{"file", small()}, {"status", "solved"},     {"solver", "pgs"},
                        {"device", "cpu"}, {"variant", "reference"}, {"precision", "f64"},
                        {"rows", "2"},     {"error", "0.0"}};
  EXPECT_THAT(finished.records().at(0), IsSupersetOf(expected));
  EXPECT_GE(std::stoi(finished.field("iterations")), 2);
  EXPECT_GT(std::stod(finished.field("seconds")), 0);
  EXPECT_EQ(finished.err, "");
}

TEST_F(Solve, PrintsATableForPeople) {
  const Finished finished = run({"solve", small(), slow()});
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.out,
              ContainsRegex("^status +error.*\nsolved .*small.dat\nsolved .*slow.dat\n$"));
}

TEST_F(Solve, RunsTheNamedSolverAndSaysWhichAnswered) {
  for (const std::string solver : {"pgs", "admm", "newton", "interior-point", "lemke"}) {
    const Finished finished = solve({slow(), "--solver=" + solver, "--tol=1e-10", "--out=z"});
    expect_solution(finished, {100, 100});
    EXPECT_EQ(finished.field("solver"), solver);
  }
  EXPECT_EQ(solve({small()}).field("solver"), "pgs");
  EXPECT_EQ(solve({slow()}).field("solver"), "lemke");
  EXPECT_EQ(solve({slow(), "--solver=admm", "--tol=0"}).status, 2);
}

TEST_F(Solve, CallsInfeasibleOnlyWhatTheFileHolds) {
  const std::string none = write("none.dat", "2 0 2 2 2 2  1 -1 -1 1  -1 -1");
  const std::string barely = write("barely.dat", "2 0 2 2 2 2  1 -1 -1 1.00000001  -1 -1");
  for (const char* precision : {"--precision=f32", "--precision=f64"}) {
    const Finished finished = solve({none, precision});
    EXPECT_EQ(finished.field("status"), "infeasible");
    EXPECT_EQ(finished.status, 0);
    EXPECT_NE(solve({barely, precision}).field("status"), "infeasible");
  }
}

TEST_F(Solve, SolvesEveryFormatInBothPrecisions) {
  const std::string matrix =
      write("m.mtx.gz", gzipped("%%MatrixMarket matrix array real general\n1 1\n2"));
  const std::string sliding = save(
      path("3d.hdf5"), local_fclib({{{1, 0, 0}, {0, 1, 0}, {0, 0, 4}}, {-1, 3.3, 5.6}, {0.5}}));
  const Rows identity{{1, 0}, {0, 1}};
  const std::string planar =
      save(path("2d.hdf5"),
           global_fclib({identity, identity, {-2, 5}, {0, 0}, {0.5}}, Storage::rows, 2));
  for (const char* precision : {"--precision=f32", "--precision=f64"}) {
    expect_solution(solve({small(), precision, "--out=z"}), {2, 1});
    expect_solution(solve({matrix, "--rhs", write("q", "-3"), precision, "--out=z"}), {1.5});
    expect_solution(solve({sliding, precision, "--out=z"}), {1, -0.3, -0.4});
    expect_solution(solve({planar, precision, "--out=z"}), {2, -1});
    expect_solution(solve({save(path("none.hdf5"), local_fclib({})), precision, "--out=z"}), {});
  }
}

TEST_F(Solve, ReadsFromAPipe) {
  const std::string here_document = "exec <<END\n" + std::string(kSmallLcp) + "END";
  expect_solution(solve({"/dev/stdin", "--out=z"}, here_document), {2, 1});
}

TEST_F(Solve, ShowsNotices) {
  const Finished finished = solve({write("long.dat", std::string(kSmallLcp) + "17")});
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("long.dat: notice: the text after q"));
  EXPECT_THAT(finished.field("notices"), HasSubstr("the text after q"));
}

TEST_F(Solve, StopsAtItsLimits) {
  const Finished swept = solve({slow(), "--max-iterations=3", "--out=z"});
  EXPECT_EQ(swept.status, 1);
  EXPECT_EQ(swept.field("status"), "iteration_limit");
  EXPECT_EQ(swept.field("iterations"), "3");
  EXPECT_EQ(io::read_vector(path("z"), 2).size(), 2);

  Arguments arguments = endless_solve();
  arguments.emplace_back("--time-limit=0.05");
  const Finished timed = run(arguments);
  EXPECT_EQ(timed.status, 1);
  EXPECT_EQ(timed.field("status"), "time_limit");
}

TEST_F(Solve, RunsAFixedNumberOfRelaxedSweepsUnchecked) {
  const Finished finished = solve({write("a.dat", "1 0 1 1 1 1  2  -4"), "--tol=0", "--threads=1",
                                   "--max-iterations=2", "--relaxation=0.5", "--out=z"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.field("status"), "unchecked");
  EXPECT_EQ(contents_of(path("z")), "1.5\n");
}

TEST_F(Solve, MeasuresTheErrorAsAsked) {
  // With z = 1 and w = 101, the residual is min(ρz, w).
  const Arguments judge{write("a.dat", "1 0 1 1 1 1  100  1"), "--start", write("z", "1"),
                        "--max-iterations=0"};
  EXPECT_DOUBLE_EQ(std::stod(solve(judge).field("error")), 100);
  Arguments plain = judge;
  plain.emplace_back("--error=plain");
  EXPECT_DOUBLE_EQ(std::stod(solve(plain).field("error")), 1);
}

TEST_F(Solve, ResumesFromItsOwnOutput) {
  EXPECT_GT(std::stoi(solve({slow(), "--out=z", "--tol=1e-9", "--solver=pgs"}).field("iterations")),
            100);
  const Finished resumed = solve({slow(), "--start=z", "--out=z"});
  expect_solution(resumed, {100, 100});
  EXPECT_EQ(resumed.field("iterations"), "0");
}

TEST_F(Solve, NeverCallsAnUnsolvableProblemSolved) {
  const Finished finished = solve({write("a.dat", "1 0 1 1 1 1  0  -1"), "--out=z"});
  EXPECT_EQ(finished.field("status"), "infeasible");
  EXPECT_EQ(solve({"a.dat", "--solver=pgs"}).status, 1);
  EXPECT_TRUE(std::isfinite(io::read_vector(path("z"), 1)[0]));
}

TEST_F(Solve, JudgesAnF32AnswerByTheFilesOwnData) {
  // In f32, q rounds to -1, and z = 1 is exact.
  const Finished finished =
      solve({write("a.dat", "1 0 1 1 1 1  1  -1.00000001"), "--precision=f32", "--tol=1e-9"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(finished.field("status"), "stalled");
  EXPECT_NEAR(std::stod(finished.field("error")), 1e-8, 1e-12);
}

TEST_F(Solve, ContinuesAnF32AnswerThatMissesNarrowly) {
  // The start is off by 9.54e-7 in f32, and by 1.004e-6 in the file.
  const Finished finished = solve({write("a.dat", "1 0 1 1 1 1  1  -1.00000005"), "--precision=f32",
                                   "--start", write("z", "0.99999904632568359375")});
  EXPECT_EQ(finished.field("status"), "solved");
  EXPECT_GE(std::stoi(finished.field("iterations")), 1);
  EXPECT_LE(std::stod(finished.field("error")), 1e-6);
}

TEST_F(Solve, ClaimsNoMoreThanAnIllConditionedMassAllows) {
  // W is 1e10 or so in the normal, and known to about six digits.
  const GlobalProblem stiff{
      {{0.7, 0.7}, {0.7, 0.7 + 1e-10}}, {{1, 0}, {0, 0}}, {0, 0}, {-1, 0}, {0}};
  const std::string file = save(path("a.hdf5"), global_fclib(stiff, Storage::columns, 2));
  EXPECT_EQ(solve({file, "--tol=1e-3"}).field("status"), "solved");
  const Finished finished = solve({file, "--tol=1e-10"});
  EXPECT_EQ(finished.field("status"), "stalled");
  EXPECT_THAT(finished.err, HasSubstr("rounding in the elimination of M"));
}

TEST_F(Solve, SolvesTheRestAfterABadFileAndExitsWithTheWorst) {
  const Finished finished = solve({slow(), "absent", small(), "--max-iterations=20"});
  EXPECT_EQ(finished.status, 2);
  const std::vector<Record> records = finished.records();
  ASSERT_EQ(records.size(), 3);
  EXPECT_EQ(records[0].at("status"), "iteration_limit");
  EXPECT_EQ(records[1].at("status"), "invalid_input");
  EXPECT_EQ(records[1].at("error"), "null");
  EXPECT_THAT(records[1].at("message"), HasSubstr("absent: cannot be opened"));
  EXPECT_EQ(records[2].at("status"), "solved");
  EXPECT_EQ(finished.err, "stiction: " + records[1].at("message") + "\n");
}

TEST_F(Solve, KeepsJsonValidForAnyFileName) {
  EXPECT_EQ(solve({write("a\"b\\\n\xFFé.dat", kSmallLcp)}).field("file"),
            path("a\"b\\\n\uFFFDé.dat"));
}

TEST_F(Solve, RunsOnTheGpuOrExitsWithThree) {
  for (const char* choice : {"--device=cuda", "--variant=full-kernel"}) {
    const Finished finished = solve({small(), choice, "--out=z"});
    if (Device::cuda_count() > 0) {
      expect_solution(finished, {2, 1});
      EXPECT_EQ(finished.field("device"), "cuda");
    } else {
      EXPECT_EQ(finished.status, 3);
      EXPECT_THAT(finished.err, AllOf(HasSubstr("stiction: "), ContainsRegex("CUDA|GPU")));
      EXPECT_FALSE(std::filesystem::exists(path("z")));
    }
  }
}

TEST_F(Solve, ChoosesTheFormFromTheMatrixAndTheVariant) {
  const auto form_of = [&](const Pattern& pattern, const char* option) {
    const auto problem = random_sparse<double>(pattern);
    io::write_fclib(path("a"), problem.view());
    const Finished finished = solve({"a", "--device=cpu", "--solver=pgs", option});
    EXPECT_EQ(finished.field("status"), "solved");
    return finished.field("form");
  };
  EXPECT_EQ(form_of({}, "--precision=f32"), "sparse");
  EXPECT_EQ(form_of({}, "--form=dense"), "dense");
  EXPECT_EQ(form_of({}, "--variant=simd"), "dense");
  EXPECT_EQ(form_of({.clique = 36}, "--form=auto"), "dense");
  EXPECT_EQ(form_of({.clique = 36}, "--form=sparse"), "sparse");
  EXPECT_EQ(form_of({.contacts = 3000}, "--variant=simd"), "sparse");
}

TEST_F(Solve, LeavesAFullWOfAGlobalProblemUnformed) {
  const std::string file = save(path("a"), global_fclib(one_freedom_on(700)));
  const Finished finished = solve({file, "--precision=f32"});
  EXPECT_THAT(
      finished.records().at(0),
      IsSupersetOf(Record{{"status", "solved"}, {"form", "matrix-free"}, {"precision", "f64"}}));
  EXPECT_THAT(finished.err, HasSubstr("on the CPU in f64"));
  EXPECT_EQ(solve({save(path("a"), global_fclib(one_freedom_on(9)))}).field("form"), "dense");
}

}  // namespace
}  // namespace stiction::testing
