#include <unistd.h>

#include <csignal>

#include "many/many_test.hpp"

namespace stiction::testing {
namespace {

namespace fs = std::filesystem;

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class OutDir : public ManyTest {
 protected:
  Finished keep(Arguments arguments, const std::string& prelude = "") {
    arguments.emplace_back("--out-dir=kept");
    return solve(arguments, prelude);
  }

  bool resumes(const Arguments& arguments) {
    return keep(arguments).records().at(0).contains("resumed");
  }

  /// A neighbour of the solution that the run reported.
  std::string beside(const Finished& finished, const char* suffix) {
    return fs::path(path(finished.field("out"))).replace_extension(suffix);
  }

  std::ptrdiff_t kept_files() { return std::distance(fs::directory_iterator(path("kept")), {}); }
};

TEST_F(OutDir, KeepsEveryAnswerAndReportsItAgain) {
  const Arguments files{put("a.dat", std::string(kSmallLcp) + "17"), put("bad.dat", "2 0"),
                        put("b.mps", kSmallProgram), "absent"};
  const Finished first = keep(files);
  EXPECT_EQ(first.status, 2);
  EXPECT_EQ(without(without(first.records(), "out"), "seconds"),
            without(solve(files).records(), "seconds"));
  EXPECT_THAT(column(first, "out"),
              ElementsAre(StartsWith("kept/a.dat."), "", StartsWith("kept/b.mps."), ""));
  EXPECT_EQ(contents_of(path(column(first, "out")[0])), "2\n1\n");
  EXPECT_EQ(kept_files(), 2 + 4);

  const Finished second = keep(files);
  EXPECT_THAT(column(second, "resumed"), ElementsAre("true", "", "true", ""));
  EXPECT_EQ(without(second.records(), "resumed"), first.records());
  EXPECT_EQ(second.err, first.err);
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(run({"solve", "a.dat", "--out-dir=kept"}).err, HasSubstr("1 of 1 files had been"));
}

TEST_F(OutDir, WritesAProgramsMultipliers) {
  const Finished finished = keep({put("b.mps", kSmallProgram)});
  EXPECT_NEAR(io::read_vector(beside(finished, ".txt"), 1)[0], 4, 1e-4);
  EXPECT_NEAR(io::read_vector(beside(finished, ".duals.txt"), 1)[0], -1, 1e-4);
  EXPECT_NEAR(io::read_vector(beside(finished, ".reduced-costs.txt"), 1)[0], 0, 1e-4);
}

TEST_F(OutDir, KeepsFilesOfOneNameApartWhateverTheName) {
  for (const std::string& name : {std::string("p.dat"), std::string("a \"b\"\n.dat"),
                                  "x" + replaced(std::string(127, 'e'), "e", "é")}) {
    const Arguments files{put("1/" + name, "1 0 1 1 1 1  1  -1"),
                          put("2/" + name, "1 0 1 1 1 1  1  -2")};
    const std::vector<std::string> outs = column(keep(files), "out");
    EXPECT_EQ(contents_of(path(outs.at(0))), "1\n");
    EXPECT_EQ(contents_of(path(outs.at(1))), "2\n");
    EXPECT_THAT(column(keep(files), "resumed"), ElementsAre("true", "true"));
  }
}

TEST_F(OutDir, SolvesAgainWhenAnInputOrOptionDiffersAndLosesNothing) {
  const std::string matrix = put("m.mtx", "%%MatrixMarket matrix array real general\n1 1\n2");
  const Arguments base{matrix, "--rhs", put("q", "-2")};
  EXPECT_FALSE(resumes(base));
  const auto with = [&](const std::string& option) { return Arguments{matrix, "--rhs=q", option}; };
  for (const char* option :
       {"--tol=1e-7", "--precision=f32", "--solver=pgs", "--error=plain", "--device=cpu",
        "--form=dense", "--variant=simd", "--relaxation=0.9"}) {
    EXPECT_FALSE(resumes(with(option))) << option;
  }
  EXPECT_FALSE(resumes(with("--start=" + put("z", "3"))));
  EXPECT_TRUE(resumes(with("--threads=1")));

  put("q", "-4");
  EXPECT_EQ(contents_of(beside(keep(base), ".txt")), "2\n");
  put("m.mtx", "%%MatrixMarket matrix array real general\n1 1\n1");
  EXPECT_EQ(contents_of(beside(keep(base), ".txt")), "4\n");
}

TEST_F(OutDir, GoesOnUnderWiderLimitsWithOnlyWhatTheyHadStopped) {
  const auto under = [&](const char* limit) {
    return keep({put("a.dat", kSmallLcp), put("slow.dat", kSlowLcp), "--solver=pgs", limit});
  };
  EXPECT_THAT(column(under("--max-iterations=20"), "status"),
              ElementsAre("solved", "iteration_limit"));
  const Finished same = under("--max-iterations=20");
  EXPECT_THAT(column(same, "resumed"), Each("true"));
  EXPECT_EQ(same.status, 1);
  const Finished wider = under("--max-iterations=1e5");
  EXPECT_THAT(column(wider, "resumed"), ElementsAre("true", ""));
  EXPECT_EQ(wider.status, 0);
  EXPECT_EQ(column(under("--max-iterations=30"), "status").at(1), "iteration_limit");
  EXPECT_THAT(column(under("--time-limit=1000"), "resumed"), Each("true"));
}

TEST_F(OutDir, ResumesAfterAKillOrAnInterruption) {
  for (const int number : {SIGKILL, SIGINT}) {
    fs::remove_all(path("kept"));
    Arguments arguments = quick_then_endless();
    arguments.emplace_back("--out-dir=kept");
    const pid_t process = start(arguments);
    await_reports(1);
    kill(process, number);
    EXPECT_EQ(wait_for(process).status, number == SIGINT ? 1 : 128 + SIGKILL);
    EXPECT_EQ(kept_files(), 2);

    const Finished next =
        run(crawl({"quick.dat", "endless.dat", "--max-iterations=9", "--out-dir=kept"}));
    EXPECT_THAT(column(next, "resumed"), ElementsAre("true", ""));
  }
}

TEST_F(OutDir, SolvesAgainWhatIsPartlyWrittenOrDamaged) {
  const Finished first = keep({put("b.mps", kSmallProgram)});
  for (const char* suffix : {".json", ".txt", ".duals.txt", ".reduced-costs.txt"}) {
    const std::string file = beside(first, suffix);
    fs::remove(file);
    EXPECT_FALSE(resumes({"b.mps"})) << suffix;
    fs::resize_file(file, fs::file_size(file) / 2);
    EXPECT_FALSE(resumes({"b.mps"})) << suffix;
    EXPECT_TRUE(resumes({"b.mps"})) << suffix;
  }
  const std::string record = contents_of(beside(first, ".json"));
  for (const std::string& text : {std::string("[]"), std::string(R"({"version": 1})"),
                                  replaced(record, "\"solved\"", "\"guessed\"")}) {
    put(beside(first, ".json"), text);
    EXPECT_FALSE(resumes({"b.mps"})) << text;
  }
}

TEST_F(OutDir, LeavesTheRecordOfALaterReleaseAlone) {
  const std::string record = beside(keep({put("a.dat", kSmallLcp)}), ".json");
  put(record, R"({"version": 3})");
  const Finished finished = keep({"a.dat"});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("has version 3, which needs a later release"));
  EXPECT_EQ(contents_of(record), R"({"version": 3})");
}

// The folder is as release 0.1.0 wrote it. It must never be written anew.
TEST_F(OutDir, OpensAFolderOfVersion1) {
  fs::copy(STICTION_FIRST_OUT_DIR, path(""), fs::copy_options::recursive);
  const Finished verdicts = keep({"small.dat", "small.mps"});
  EXPECT_THAT(column(verdicts, "resumed"), ElementsAre("true", "true"));
  EXPECT_THAT(column(verdicts, "rows"), ElementsAre("2", "1"));
  EXPECT_NEAR(std::stod(column(verdicts, "objective").at(1)), -4, 1e-4);
  EXPECT_EQ(verdicts.status, 0);

  const Finished limited = keep({"small.dat", "--solver=pgs", "--max-iterations=1"});
  EXPECT_EQ(limited.field("resumed"), "true");
  EXPECT_EQ(limited.field("status"), "iteration_limit");
}

// Release 0.1.0 called all of these solved.
TEST_F(OutDir, SolvesTheWrongAnswersOfVersion1AnewAndKeepsThem) {
  fs::copy(STICTION_FIRST_OUT_DIR, path(""), fs::copy_options::recursive);
  const Finished wrong = keep({"open.dat", "pulp.mps", "penalty.mps"});
  EXPECT_THAT(column(wrong, "resumed"), Each(""));
  EXPECT_THAT(column(wrong, "status"), Each("solved"));
  EXPECT_EQ(contents_of(path(column(wrong, "out").at(0))), "1\n0\n");
  EXPECT_NEAR(std::stod(column(wrong, "objective").at(1)), 4, 1e-4);
  EXPECT_NEAR(std::stod(column(wrong, "objective").at(2)), -36, 1e-3);
  EXPECT_THAT(column(keep({"open.dat", "pulp.mps", "penalty.mps"}), "resumed"), Each("true"));

  EXPECT_THAT(keep({"integer.mps"}).err, HasSubstr("--relax-integers"));
  EXPECT_TRUE(resumes({"integer.mps", "--relax-integers"}));
  for (const fs::path& old : fs::directory_iterator(fs::path(STICTION_FIRST_OUT_DIR) / "kept")) {
    EXPECT_EQ(contents_of(path("kept") / old.filename()), contents_of(old));
  }
}

TEST_F(OutDir, ResumesTheProofsOfVersion1) {
  fs::copy(STICTION_FIRST_OUT_DIR, path(""), fs::copy_options::recursive);
  const Finished proofs = keep({"infeasible.mps", "unbounded.mps"});
  EXPECT_THAT(column(proofs, "resumed"), Each("true"));
  EXPECT_THAT(column(proofs, "status"), ElementsAre("infeasible", "unbounded"));
}

TEST_F(OutDir, RefusesAnUnusableFolderBeforeSolving) {
  const auto refusal = [&](const Arguments& options) {
    Arguments arguments = endless_solve();
    arguments.insert(arguments.end(), options.begin(), options.end());
    const Finished finished = run(arguments);
    EXPECT_EQ(finished.status, 2);
    return finished.err;
  };
  EXPECT_THAT(refusal({"--out-dir=" + put("file", "")}), HasSubstr("cannot be made"));
  EXPECT_THAT(refusal({"--out-dir=kept", "--out=z"}), HasSubstr("excludes"));
  if (geteuid() != 0) {
    fs::create_directory(path("locked"));
    fs::permissions(path("locked"), fs::perms::owner_write, fs::perm_options::remove);
    EXPECT_THAT(refusal({"--out-dir=locked"}), HasSubstr("cannot be written"));
  }
}

TEST_F(OutDir, DoesNotCountWhatCouldNotBeWritten) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n1000 ";
  const Arguments large{put("m", banner + "1000 0"), "--rhs", put("q", banner + "1 0")};
  const Finished full = keep(large, "ulimit -f 1");
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.field("message"), HasSubstr("cannot be written"));
  EXPECT_THAT(full.out, Not(HasSubstr("\"out\"")));
  EXPECT_EQ(kept_files(), 0);
  EXPECT_FALSE(resumes(large));
}

TEST_F(OutDir, RefusesAnInputThatCannotBeRecognisedAgain) {
  const Finished finished = keep({"/dev/stdin", ".", put("a.dat", kSmallLcp)});
  EXPECT_THAT(column(finished, "message"),
              ElementsAre(HasSubstr("can be read twice"), HasSubstr("cannot be read"), ""));
}

}  // namespace
}  // namespace stiction::testing
