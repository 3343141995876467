// The finite elements against closed forms.

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "dynamics.hpp"
#include "kernels/backend_test.hpp"

namespace stiction::elastic {
namespace {

constexpr double kYoung = 2e5;

class ElasticBlock : public testing::BackendTest {
 protected:
  /// The mean displacement of the sole along `axis`, under a force of 1 that is spread over it.
  static double sole_deflection(const Block& block, int axis) {
    const std::size_t n = block.freedoms();
    const std::vector<double> masses = block.masses();
    std::vector<double> load(n);
    double sum = 0;
    for (int i = axis; i < 3 * block.sole_nodes(); i += 3) sum += load[i] = masses[i];
    for (double& share : load) share /= sum;

    std::vector<double> d = load;
    const std::vector<double> k = block.stiffness();
    EXPECT_TRUE(
        Cholesky<double>(device()).factor_and_solve({k.data(), n, n, Layout::row_major}, d));
    return std::inner_product(load.begin(), load.end(), d.begin(), 0.0);
  }
};

// δ = F L/(E A)
TEST_P(ElasticBlock, StretchesAsABar) {
  const Block bar({2, 5, 3}, {0.1, 0.6, 0.2}, {kYoung, 0, 1000});
  EXPECT_NEAR(sole_deflection(bar, 1) / (0.6 / (kYoung * 0.02)), 1, 1e-10);
}

// δ = F L³/(3 E I) + F L/(⅚ G A). Trilinear cells are a little too stiff in bending.
TEST_P(ElasticBlock, BendsAsTimoshenkosCantilever) {
  const double length = 0.6;
  const double side = 0.1;
  const double exact = std::pow(length, 3) / (3 * kYoung * std::pow(side, 4) / 12) +
                       length / (5.0 / 6 * kYoung / 2 * side * side);
  const auto shortfall = [&](int along) {
    const Block beam({2, along, 1}, {side, length, side}, {kYoung, 0, 1000});
    return 1 - sole_deflection(beam, 0) / exact;
  };
  EXPECT_NEAR(shortfall(32), 0.01, 0.015);
  EXPECT_GT(shortfall(16), 3 * shortfall(32));
}

// A bar that hangs from a grip which starts to move has the period 4 L/c, where c = √(E/ρ).
TEST_P(ElasticBlock, RingsAtTheSpeedOfSound) {
  const double period = 4 * 0.6 / std::sqrt(kYoung / 1000);
  Dynamics dynamics(Block({1, 12, 1}, {0.1, 0.6, 0.1}, {kYoung, 0, 1000}), period / 200, device());
  int steps = 0;
  do {
    dynamics.predict({0, 1, 0});
    dynamics.advance({});
  } while (++steps < 200 && dynamics.displacement()[1] < 0);
  EXPECT_NEAR(steps, 100, 2);
}

INSTANTIATE_TEST_SUITE_P(On, ElasticBlock, testing::every_backend(), testing::backend_label);

// With d = (γ y, ε y, 0), the stresses are σ_yy = (λ + 2G) ε, σ_xx = σ_zz = λ ε and σ_xy = G γ.
TEST(ElasticPatch, HasTheEnergyAndStressOfAUniformStrain) {
  const double shear = kYoung / 2.6;
  const double lame = kYoung * 0.3 / (1.3 * 0.4);
  const double gamma = 0.02;
  const double epsilon = -0.01;
  const Block block({3, 2, 4}, {0.5, 0.4, 0.3}, {kYoung, 0.3, 1000});
  std::vector<double> d(block.freedoms());
  for (int node = 0; node < block.nodes() - block.sole_nodes(); ++node) {
    d[3 * node] = gamma * block.position(node)[1];
    d[3 * node + 1] = epsilon * block.position(node)[1];
  }
  EXPECT_NEAR(std::inner_product(d.begin(), d.end(), block.forces(d).begin(), 0.0),
              0.06 * ((lame + 2 * shear) * epsilon * epsilon + shear * gamma * gamma), 1e-12);
  for (const double stress : block.von_mises(d)) {
    EXPECT_NEAR(stress, shear * std::hypot(2 * epsilon, std::numbers::sqrt3 * gamma), 1e-8);
  }
}

}  // namespace
}  // namespace stiction::elastic
