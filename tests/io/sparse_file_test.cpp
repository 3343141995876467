// FCLIB files as block-sparse problems.

#include <numeric>

#include "stiction/lcp/form.hpp"
#include "support/fclib_fixture.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class SparseFile : public FileTest {};

/// Aᵀ B
Rows product(const Rows& a, const Rows& b) {
  Rows c(a[0].size(), Reals(b[0].size()));
  for (std::size_t k = 0; k < a.size(); ++k) {
    for (std::size_t i = 0; i < c.size(); ++i) {
      for (std::size_t j = 0; j < c[i].size(); ++j) c[i][j] += a[k][i] * b[k][j];
    }
  }
  return c;
}

/// Chains of unequal length whose freedoms interleave, and contacts at two freedoms each. With
/// H = MᵀG and f = M v, the local form needs no inverse: W = GᵀH and q = Hᵀv.
struct Chains {
  static constexpr int kFreedoms = 60;
  static constexpr int kContacts = 25;

  explicit Chains(int dimension) {
    Noise noise(dimension);
    Rows mass(kFreedoms, Reals(kFreedoms));
    Rows g(kFreedoms, Reals(dimension * kContacts));
    const Reals v = noise.vector<double>(kFreedoms);
    for (int i = 0; i < kFreedoms; ++i) {
      mass[i][i] = 4 + noise();
      if (i < 3 || noise.below(4) == 0) continue;
      mass[i][i - 3] = noise();
      mass[i - 3][i] = mass[i][i - 3] / 8;  // It is not symmetric, and no lone triangle either.
    }
    for (const Reals& row : mass) {
      problem.f.push_back(std::inner_product(row.begin(), row.end(), v.begin(), 0.0));
    }
    for (int touch = 0; touch < 2 * (kContacts - 1); ++touch) {
      Reals& row = g[noise.below(kFreedoms)];
      for (int k = 0; k < dimension; ++k) row[touch / 2 * dimension + k] = noise();
    }
    problem = {mass, product(mass, g), problem.f, Reals(g[0].size()), Reals(kContacts, 0.5)};
    Rows column;
    for (const double value : v) column.push_back({value});
    local = {product(g, problem.h), product(column, problem.h)[0], problem.mu};
  }

  GlobalProblem problem;
  Tableau local;
};

TEST_F(SparseFile, EliminatesAnMOfManyParts) {
  for (const int dimension : {2, 3}) {
    const Chains chains(dimension);
    const auto global = io::read_contact_problem(
        save(path("a"), global_fclib(chains.problem, Storage::rows, dimension)));
    const auto local = io::read_contact_problem(
        save(path("b"), local_fclib(chains.local, Storage::triplets, dimension)));
    const auto found = global.sparse<double>();
    const auto expected = local.sparse<double>();
    EXPECT_LT(distance(to_dense(expected.view()).matrix, to_dense(found.view()).matrix), 1e-13);
    EXPECT_LT(distance(to_dense(expected.view()).q, to_dense(found.view()).q), 1e-13);
    EXPECT_LT(global.density(), 0.6);
    EXPECT_DOUBLE_EQ(global.density() * Chains::kContacts * Chains::kContacts,
                     found.view().matrix.columns.size());
  }
}

TEST_F(SparseFile, SolvesAGlobalProblemWithoutItsMatrix) {
  for (const int dimension : {2, 3}) {
    const auto file = io::read_contact_problem(
        save(path("a"), global_fclib(Chains(dimension).problem, Storage::rows, dimension)));
    const auto sparse = file.sparse<double>();
    std::vector<double> x(file.rows());
    const Result early =
        file.solve_matrix_free({.max_iterations = 5, .error_measure = ErrorMeasure::plain}, x);
    EXPECT_EQ(early.status, Status::iteration_limit);
    EXPECT_NEAR(early.error, solution_error(sparse.view(), x, ErrorMeasure::plain), 1e-13);

    const Result result = file.solve_matrix_free({.tolerance = 1e-9}, x);
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_LE(solution_error(sparse.view(), x), result.error + 1e-14);
    x[2] = std::numeric_limits<double>::infinity();
    EXPECT_THAT(refusal_of([&] { return file.solve_matrix_free({}, x); }),
                HasSubstr("impulses[2] is inf"));
  }
}

TEST_F(SparseFile, FactorisesAGlobalProblemWithItsOwnMatrices) {
  for (const int dimension : {2, 3}) {
    const auto file = io::read_contact_problem(
        save(path("a"), global_fclib(Chains(dimension).problem, Storage::rows, dimension)));
    const auto sparse = file.sparse<double>();
    for (const Method method : {Method::newton, Method::interior_point, Method::admm}) {
      const Settings settings{.tolerance = 1e-9, .method = method};
      EXPECT_EQ(io::choose_form(file, Device::cpu(), settings), io::Form::matrix_free);
      std::vector<double> x(file.rows());
      const Result result = file.solve_matrix_free(settings, x);
      EXPECT_EQ(result.status, Status::solved);
      EXPECT_EQ(result.method, method);
      EXPECT_LE(solution_error(sparse.view(), x), 1e-9);
    }
    std::vector<double> x(file.rows());
    EXPECT_EQ(file.solve_matrix_free({.time_limit = 0}, x).status, Status::time_limit);
  }
}

TEST_F(SparseFile, RefusesAFullWQuicklyAndSolvesWithoutIt) {
  const auto file = io::read_contact_problem(save(path("a"), global_fclib(one_freedom_on(40'000))));
  EXPECT_EQ(file.density(), 1);
  EXPECT_THAT(refusal_of([&] { return file.sparse<double>(); }), HasSubstr("1600000000 blocks"));
  std::vector<double> x(file.rows());
  EXPECT_EQ(file.solve_matrix_free({}, x).status, Status::solved);
  EXPECT_NEAR(std::accumulate(x.begin(), x.end(), 0.0), 2, 1e-5);
}

TEST_F(SparseFile, HoldsWhatTheDenseFormDoes) {
  for (const int dimension : {2, 3}) {
    const auto file = io::read_contact_problem(
        save(path("a"), local_fclib(Chains(dimension).local, Storage::rows, dimension)));
    const auto sparse = file.sparse<float>();
    const auto dense = file.dense<float>();
    const std::vector<float> ours = to_dense(sparse.view()).matrix;
    const float* theirs = std::get<FrictionProblem<float>>(dense.view()).matrix.data();
    EXPECT_EQ(ours, std::vector<float>(theirs, theirs + ours.size()));
  }
}

TEST_F(SparseFile, ReadsBackWhatIsWritten) {
  auto written = random_sparse<double>({.contacts = 3000});
  io::write_fclib(path("a"), written.view());
  const auto read = io::read_contact_problem(path("a")).sparse<double>();
  const auto copy = [](auto view) { return std::vector(view.data(), view.data() + view.size()); };
  EXPECT_EQ(copy(read.view().matrix.row_starts), written.row_starts);
  EXPECT_EQ(copy(read.view().matrix.columns), written.columns);
  EXPECT_EQ(copy(read.view().matrix.values), written.values);
  EXPECT_EQ(copy(read.view().q), written.q);

  written.row_starts[3] = 1'000'000;
  EXPECT_THAT(refusal_of([&] { io::write_fclib(path("bad"), written.view()); }),
              HasSubstr("row_starts[3] is 1000000"));
}

TEST_F(SparseFile, IsNotMadeOfAnLcp) {
  const auto file = io::read_contact_problem(write("a.dat", kSmallLcp));
  EXPECT_EQ(file.density(), 1);
  EXPECT_THAT(refusal_of([&] { return file.sparse<double>(); }), HasSubstr("holds an LCP"));
  std::vector<double> x(2);
  EXPECT_THAT(refusal_of([&] { return file.solve_matrix_free({}, x); }),
              HasSubstr("only a global"));
}

}  // namespace
}  // namespace stiction::testing
