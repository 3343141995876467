#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <utility>

#include "derivative/derivative_case.hpp"
#include "stiction/lcp/io.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

/// Each with the name of its file.
std::vector<std::pair<std::string, DenseCase<double>>> small_fclib_cases() {
  std::vector<std::pair<std::string, DenseCase<double>>> cases;
  for (const std::filesystem::path& path : outside_files("fclib", ".hdf5")) {
    if (file_size(path) > 100'000) continue;
    try {
      const io::SparseProblem<double> sparse = io::read_contact_problem(path).sparse<double>();
      if (sparse.view().q.empty() || sparse.view().q.size() > 200) continue;
      const auto [matrix, q, mu] = to_dense(sparse.view());
      cases.emplace_back(
          path.filename().string(),
          DenseCase<double>{.matrix = matrix, .q = q, .mu = mu, .layout = Layout::column_major});
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("not supported"));
    }
  }
  return cases;
}

/// W times noise: velocities that the bodies can have, however redundant their contacts are.
Numbers possible_motion(const DenseCase<double>& problem, Noise& noise) {
  const std::size_t n = problem.q.size();
  const Numbers push = noise.vector<double>(n);
  Numbers motion(n);
  for (std::size_t k = 0; k < n * n; ++k) motion[k % n] += problem.matrix[k] * push[k / n];
  return motion;
}

TEST(DerivativeOfFclibProblems, MatchesDifferencesAwayFromKinks) {
  const auto cases = small_fclib_cases();
  if (cases.empty()) GTEST_SKIP() << "set STICTION_DATA_DIR to a directory with fclib/*.hdf5";
  int compared = 0;
  for (const auto& [name, problem] : cases) {
    SCOPED_TRACE(name);
    Noise noise(1);
    const Numbers x = exact_impulses(problem);
    const Numbers g = possible_motion(problem, noise);
    const Slopes<double> slopes = slopes_of(problem, x, g);
    EXPECT_LT(slopes.result.unresolved, 1e-8);
    if (slopes.result.kinks > 0) continue;

    Numbers direction = possible_motion(problem, noise);
    const double scale = std::sqrt(inner(problem.q, problem.q) / inner(direction, direction));
    for (double& entry : direction) entry *= scale;
    const double measured = difference(problem, x, g, &DenseCase<double>::q, direction);
    EXPECT_NEAR(inner(slopes.q, direction), measured, 1e-4 * std::abs(measured));
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

}  // namespace
}  // namespace stiction::testing
