#include <gmock/gmock.h>
#include <zlib.h>

#include <bit>
#include <map>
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

TEST_F(Bench, LoopReportsTheCostAndTheOutcomeOfEachRun) {
  const Finished finished = run({"bench", "loop", "--cases=heavy-on-light,chain,gripper",
                                 "--sizes=3", "--duration=0.5", "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::map<std::string, Record> rows;
  for (const Record& row : finished.records()) {
    rows[row.at("case") + " " + row.at("method")] = row;
    EXPECT_EQ(row.at("size") + row.at("device") + row.at("threads"), "3cpu1");
    EXPECT_EQ(std::stod(row.at("steps")), 30);
    EXPECT_GT(std::stod(row.at("seconds")), 0);
    EXPECT_GE(std::stod(row.at("worst_seconds")), std::stod(row.at("seconds")));
    EXPECT_GT(std::stod(row.at("first_seconds")), 0);
    EXPECT_EQ(row.contains("solved_share"), row.at("method") == "stiction");
  }
  ASSERT_EQ(rows.size(), 6);
  const auto figure = [&](const char* row, const char* name) {
    return std::stod(rows.at(row).at(name));
  };
  EXPECT_GT(figure("heavy-on-light stiction", "solved_share"), 0.9);
  EXPECT_LT(figure("heavy-on-light stiction", "max_travel"), 2e-3);
  EXPECT_LT(figure("heavy-on-light stiction", "energy_gain"), 1e-3);
  EXPECT_LT(figure("chain stiction", "max_joint_opening"), 5e-3);
  // Bullet's solver drops both loads, and motors do work, so the measures must show these.
  EXPECT_GT(figure("heavy-on-light bullet", "max_travel"), 0.1);
  EXPECT_GT(figure("chain bullet", "max_joint_opening"), 5e-3);
  EXPECT_GT(figure("gripper stiction", "energy_gain"), 0.01);
}

TEST_F(Bench, LoopTimesAWallAtRestAndInItsCollapse) {
  const Finished finished =
      run({"bench", "loop", "--cases=device-boxes", "--sizes=3,60", "--duration=0.5", "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  const std::vector<Record> rows = finished.records();
  ASSERT_EQ(rows.size(), 2);
  for (const Record& row : rows) {
    EXPECT_EQ(row.at("size") + row.at("method"), "60stiction");
    EXPECT_GT(std::stod(row.at("seconds")), 0);
    EXPECT_GT(std::stod(row.at("collision_share")), 0);
    EXPECT_LT(std::stod(row.at("energy_gain")), 1e-4);
  }
  EXPECT_EQ(rows[0].at("case"), "device-boxes");
  EXPECT_GT(std::stod(rows[0].at("solved_share")), 0.9);
  EXPECT_LT(std::stod(rows[0].at("max_travel")), 1e-3);
  EXPECT_EQ(rows[1].at("case"), "device-boxes-collapse");
  EXPECT_GT(std::stod(rows[1].at("max_travel")), 0.1);
}

TEST_F(Bench, LoopRefusesUnknownCasesAndBadDurations) {
  for (const char* option : {"--cases=towre", "--duration=0.1", "--duration=nan"}) {
    EXPECT_EQ(run({"bench", "loop", "--quick", option}).status, 2) << option;
  }
}

TEST_F(Bench, TightRunsTheChosenCasesAlone) {
  const Finished finished = run({"bench", "tight", "--quick", "--cases=tower", "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::set<std::string> cases;
  for (const Record& row : finished.records()) cases.insert(row.at("case"));
  EXPECT_EQ(cases, std::set<std::string>{"tower"});

  EXPECT_EQ(run({"bench", "tight", "--quick", "--cases=towre"}).status, 2);
  EXPECT_EQ(run({"bench", "fclib", "--quick", "--cases=tower"}).status, 2);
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

/// A ZIP archive of arrays without compression, as NumPy's savez writes it.
std::string npz_of(const std::map<std::string, std::vector<double>>& arrays) {
  const auto bytes = [](std::size_t value, int count) {
    return std::string(reinterpret_cast<const char*>(&value), count);
  };
  const std::string header = "{'descr': '<f8', 'fortran_order': False}";
  std::string members;
  std::string directory;
  for (const auto& [name, values] : arrays) {
    std::string npy = "\x93NUMPY" + bytes(1, 2) + bytes(header.size(), 2) + header;
    for (const double value : values) npy += bytes(std::bit_cast<std::size_t>(value), 8);
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(npy.data()), npy.size());
    const std::string fields = std::string(10, 0) + bytes(checksum, 4) + bytes(npy.size(), 4) +
                               bytes(npy.size(), 4) + bytes(name.size() + 4, 4);
    const std::string file = name + ".npy";
    directory.append("PK\1\2" + bytes(0, 2)).append(fields).append(10, 0);
    directory.append(bytes(members.size(), 4)).append(file);
    members.append("PK\3\4").append(fields).append(file).append(npy);
  }
  return members + directory + "PK\5\6" + bytes(0, 6) + bytes(arrays.size(), 2) +
         bytes(directory.size(), 4) + bytes(members.size(), 6);
}

/// A block slides on the floor, with friction against its spin.
std::map<std::string, std::vector<double>> sliding_block() {
  const std::vector<double> identity{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  const std::vector<double> zeros(4);
  return {{"M", identity},   {"J", identity},       {"v_free", {-1, 2, 0, 1}}, {"h", {0.01}},
          {"mu", {0.5}},     {"lower", {-0.1}},     {"upper", {0.1}},          {"scaled_by", {0}},
          {"target", zeros}, {"compliance", zeros}, {"x_warm", zeros}};
}

TEST_F(Bench, RobotsReportsEachMethodOnSimulatedAndRecordedSteps) {
  const std::filesystem::path file = write("block-1.npz", npz_of(sliding_block()));
  const Finished finished = run({"bench", "robots", "--sizes=16", "--device=cpu", "--threads=1",
                                 "--data", file.parent_path(), "--json"});
  EXPECT_EQ(finished.status, 0) << finished.err;
  std::set<std::string> rows;
  for (const Record& row : finished.records()) {
    rows.insert(row.at("case") + " " + row.at("method"));
    const auto figure = [&](const char* name) { return std::stod(row.at(name)); };
    const bool is_recorded = row.at("case") == "recorded-block";
    EXPECT_EQ(figure("size"), 16);
    EXPECT_EQ(figure("distinct_worlds"), is_recorded ? 1 : 16);
    EXPECT_GT(figure("rows"), 3 * figure("contacts"));
    EXPECT_GE(figure("worst_error"), figure("error"));
    EXPECT_GE(figure("most_iterations"), figure("iterations"));
    EXPECT_GE(figure("solved_share"), row.at("method") == "pgs" && !is_recorded ? 0.1 : 0.8);
  }
  EXPECT_EQ(rows.size(), 18);
  EXPECT_THAT(rows, ::testing::IsSupersetOf({"humanoid stiction", "humanoid pgs", "hand backward",
                                             "hand stiction-step", "hand stiction-unlimited",
                                             "recorded-block stiction-f64"}));
}

TEST_F(Bench, RobotsNamesABadFileAndItsFault) {
  const auto with = [](const char* name, std::vector<double> values) {
    auto arrays = sliding_block();
    arrays[name] = std::move(values);
    return npz_of(arrays);
  };
  const std::string good = npz_of(sliding_block());
  for (const auto& [contents, fault] : std::map<std::string, std::string>{
           {good.substr(0, 500), "not a whole .npz file"},
           {replaced(good, "<f8", "<f4"), "is damaged"},
           {replaced(good, "x_warm", "x_cold"), "no array x_warm"},
           {with("J", {1}), "J has 1 entries, but needs 16"},
           {with("M", std::vector<double>(16)), "positive definite"}}) {
    const std::filesystem::path file = write("block-1.npz", contents);
    const Finished finished = run({"bench", "robots", "--data", file.parent_path()});
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, ::testing::HasSubstr("block-1.npz: "));
    EXPECT_THAT(finished.err, ::testing::HasSubstr(fault));
  }
  EXPECT_EQ(run({"bench", "robots", "--data=nowhere"}).status, 2);
  EXPECT_EQ(run({"bench", "robots", "--sizes=2000000"}).status, 2);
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
