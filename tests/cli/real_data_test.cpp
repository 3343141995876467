#include "stiction/lcp/certificate.hpp"
#include "support/program.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

/// Larger problems take too long for a test.
constexpr std::size_t kMaxRows = 3000;

/// The error of an answer in one form of a file, and the uncertainty of that form.
std::pair<double, double> error_in_form(const io::ContactFile& file, const std::string& form,
                                        const std::vector<double>& impulses) {
  const auto error_of = [&](const auto& problem) { return solution_error(problem, impulses); };
  if (form == "sparse") {
    const auto sparse = file.sparse<double>();
    return {error_of(sparse.view()), sparse.uncertainty()};
  }
  const auto dense = file.dense<double>();
  return {std::visit(error_of, dense.view()), dense.uncertainty()};
}

class RealData : public ProgramTest {
 protected:
  struct Counts {
    int tried = 0;
    int solved = 0;
    int infeasible = 0;
  };

  /// Solves each file, and checks the report against the solution that was written.
  Counts solve_each(const std::vector<std::filesystem::path>& files, const std::string& tolerance) {
    Counts counts;
    for (const std::filesystem::path& name : files) {
      SCOPED_TRACE(name);
      if (const auto refusal = refusal_of([&] { return io::read_contact_problem(name); });
          refusal != "accepted") {
        EXPECT_THAT(refusal, HasSubstr("not supported"));
        continue;
      }
      const io::ContactFile file = io::read_contact_problem(name);
      if (file.rows() > kMaxRows) continue;

      const Finished finished = solve({name, "--tol", tolerance, "--out=z"});
      const auto impulses = file.from_file_order(io::read_vector(path("z"), file.file_rows()));
      const auto [error, uncertainty] = error_in_form(file, finished.field("form"), impulses);
      const bool passes = error <= std::stod(tolerance) - uncertainty;
      EXPECT_EQ(std::stod(finished.field("error")), error);
      EXPECT_EQ(finished.field("status") == "solved", passes);
      const bool infeasible = finished.field("status") == "infeasible";
      EXPECT_EQ(finished.status, passes || infeasible ? 0 : 1);
      counts.infeasible += infeasible ? 1 : 0;
      ++counts.tried;
      counts.solved += passes ? 1 : 0;
    }
    return counts;
  }
};

TEST_F(RealData, SolvesEveryFclibProblem) {
  const auto files = outside_files("fclib", ".hdf5");
  if (files.empty()) GTEST_SKIP() << "set STICTION_DATA_DIR to a directory with fclib/*.hdf5";
  const Counts counts = solve_each(files, "1e-8");
  EXPECT_GT(counts.tried, 0);
  EXPECT_EQ(counts.solved, counts.tried);
}

TEST_F(RealData, DecidesEverySiconosLcp) {
  const auto files = outside_files("lcp", ".dat");
  if (files.empty()) GTEST_SKIP() << "set STICTION_DATA_DIR to a directory with lcp/*.dat";
  const Counts counts = solve_each(files, "1e-8");
  EXPECT_EQ(counts.tried, files.size());
  EXPECT_EQ(counts.solved + counts.infeasible, counts.tried);
  EXPECT_LE(counts.infeasible, 1);
}

}  // namespace
}  // namespace stiction::testing
