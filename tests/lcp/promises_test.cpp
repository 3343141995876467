// What every method promises of any valid problem, however badly it is posed.

#include "support/body_case.hpp"
#include "support/random_case.hpp"

namespace stiction::testing {
namespace {

constexpr unsigned kAwkwardCases = 150;

template <class Value, std::size_t kCount>
Value one_of(Noise& noise, const std::array<Value, kCount>& values) {
  return values.at(noise.below(kCount));
}

double any_scale(Noise& noise) { return one_of(noise, std::array{1.0, 1.0, 1.0, 1e-12, 1e12}); }

Settings any_settings(Noise& noise, Method method) {
  return {.tolerance = one_of(noise, std::array{1e-3, 1e-9, 1e-300}),
          .max_iterations = one_of(noise, std::array{0, 1, 7, 300, 2500}),
          .relaxation = one_of(noise, std::array{1.0, 1.0, 0.1, 1.9}),
          .error_measure = one_of(noise, std::array{ErrorMeasure::scaled, ErrorMeasure::plain}),
          .method = method};
}

template <class T>
std::vector<T> any_start(Noise& noise, std::size_t size) {
  std::vector<T> x = noise.vector<T>(size);
  const double scale = noise.below(2) * any_scale(noise);
  for (T& value : x) value *= static_cast<T>(scale);
  return x;
}

/// Indefinite, singular, or with empty rows.
DenseCase<double> awkward_matrix(Noise& noise, Kind kind, unsigned seed) {
  DenseCase<double> problem =
      random_case({.kind = kind, .units = 1 + noise.below(6), .seed = seed});
  const std::size_t n = problem.q.size();
  const int sort = noise.below(4);
  const std::vector<double> a = noise.vector<double>(n);
  const double unit = any_scale(noise);
  for (std::size_t k = 0; k < n * n; ++k) {
    double& entry = problem.matrix[k];
    if (sort == 0) entry = noise.below(3) - 1;
    if (sort == 1) entry = a[k / n] * a[k % n];
    if (sort == 2 && std::min(a[k / n], a[k % n]) < -0.3) entry = 0;
    entry *= unit;
  }
  const double speed = noise.below(8) == 0 ? 0 : any_scale(noise);
  for (double& q : problem.q) q *= speed;
  for (double& mu : problem.mu) mu *= one_of(noise, std::array{1, 1, 10});
  return problem;
}

/// Rigid contacts and joints that contradict each other, between locked and very unequal bodies.
template <class T>
BodyCase<T> awkward_bodies(Noise& noise, unsigned seed) {
  BodyCase<T> made = tangle<T>({.bodies = 3 + noise.below(4),
                                .pairs = 1 + noise.below(5),
                                .rows = noise.below(2) == 0,
                                .seed = seed});
  for (RigidBody<T>& body : made.bodies) {
    const T unit = one_of(noise, std::array<T, 5>{1, 1, 0, T(1e-6), T(1e6)});
    for (T& axis : body.inverse_mass) axis *= noise.below(5) == 0 ? 0 : unit;
    for (T& entry : body.inverse_inertia) entry *= unit;
  }
  for (Contact<T>& contact : made.contacts) contact.compliance = contact.tangent_compliance = 0;
  for (BoundedRow<T>& row : made.rows) row.compliance *= static_cast<T>(noise.below(2));
  made.make_room();
  made.impulses = any_start<T>(noise, made.impulses.size());
  return made;
}

void expect_honest(const Result& result, const Settings& settings, double before, double after) {
  EXPECT_TRUE(std::isfinite(after));
  // Gradient steps sum the same float64 terms in another order than the reference does.
  EXPECT_NEAR(result.error, after, result.method == Method::gradient ? 1e-14 * (1 + after) : 0);
  EXPECT_LE(after, before);
  EXPECT_EQ(result.status == Status::solved, after <= settings.tolerance)
      << to_string(result.status);
  EXPECT_NE(result.status, Status::invalid_input);
  EXPECT_LE(result.iterations, settings.max_iterations);
  EXPECT_TRUE(result.status != Status::iteration_limit ||
              result.iterations == settings.max_iterations);
  EXPECT_FALSE(result.through_host);
}

/// Fails the test if the iterations that are reported fall, or the error rises.
auto steady_progress() {
  return [last = Progress{.error = kInf}](const Progress& now) mutable {
    EXPECT_GE(now.iterations, last.iterations);
    EXPECT_LE(now.error, last.error);
    last = now;
  };
}

class Promises : public ::testing::TestWithParam<Method> {};

INSTANTIATE_TEST_SUITE_P(, Promises,
                         ::testing::Values(Method::automatic, Method::pgs, Method::gradient,
                                           Method::admm, Method::newton, Method::interior_point,
                                           Method::lemke),
                         method_label);

TEST_P(Promises, HoldForAnyMatrix) {
  in_both_precisions([]<class T>(T) {
    for (unsigned seed = 1; seed <= kAwkwardCases && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      Noise noise(seed);
      const Kind kind = GetParam() == Method::lemke ? Kind::lcp : static_cast<Kind>(seed % 3);
      const DenseCase<T> problem = awkward_matrix(noise, kind, seed).as<T>();
      Settings settings = any_settings(noise, GetParam());
      settings.on_progress = steady_progress();
      std::vector<T> x = any_start<T>(noise, problem.q.size());
      const double before = problem.error(x, settings.error_measure);
      ContactSolver<T> solver(Device::cpu(1), settings);
      const Result result = problem.solve(solver, x);
      expect_honest(result, settings, before, problem.error(x, settings.error_measure));
    }
  });
}

TEST_P(Promises, HoldForAnyBodies) {
  if (GetParam() == Method::lemke) GTEST_SKIP() << "Lemke's method takes no friction";
  in_both_precisions([]<class T>(T) {
    for (unsigned seed = 1; seed <= kAwkwardCases && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      Noise noise(seed);
      BodyCase<T> made = awkward_bodies<T>(noise, seed);
      const Settings settings = any_settings(noise, GetParam());
      const auto error = [&] {
        return solution_error(made.problem(), made.impulses, settings.error_measure);
      };
      const double before = error();
      const Result result = made.solve(ContactSolver<T>(Device::cpu(1), settings));
      expect_honest(result, settings, before, error());
      BodyCase<T> again = made;
      again.solve(ContactSolver<T>(Device::cpu(1), {.max_iterations = 0}));
      EXPECT_EQ(again.velocities, made.velocities);
    }
  });
}

}  // namespace
}  // namespace stiction::testing
