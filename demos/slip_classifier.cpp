// Two fingers pinch a box, some way from its centre, and the contact solver says whether it slips.
// A logistic fit learns to foretell that from what a robot knows, which is only a guess of the
// friction. It finds Coulomb's law: twice the mass counts as much as half the squeeze.
//
// Prints:
//   log odds of slip = … log mass -… log squeeze -… log mu +… offset …
//   right about …% of 200 new grasps

#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include <stiction/lcp/contact_solver.hpp>
#include <stiction/lcp/fit.hpp>

namespace {

constexpr std::size_t kFeatures = 4;
constexpr std::size_t kTrainingGrasps = 400;
constexpr std::size_t kTestGrasps = 200;
constexpr double kSide = 0.06;        // m, of the box
constexpr double kPad = 0.01;         // m, from a pad's centre to each of its two points
constexpr double kCompliance = 0.05;  // 1/kg, so that a pad's points share the squeeze
constexpr double kGravity = 9.81;
constexpr double kStep = 0.01;

struct Grasp {
  double mass;
  double squeeze;  ///< Of each finger.
  double mu;
  double offset;  ///< Of the pads from the centre of mass, sideways.
};

// One step from rest. Each finger weighs 1 kg and slides along x only.
bool slips(const Grasp& grasp, stiction::ContactSolver<double>& solver) {
  const double w = 1 / grasp.mass;
  const double turn = 6 * w / (kSide * kSide);
  std::vector<stiction::RigidBody<double>> bodies{
      {.inverse_mass = {w, w, w},
       .inverse_inertia = {turn, turn, turn},
       .velocity = {.linear = {0, 0, -kGravity * kStep}}}};
  std::vector<stiction::Contact<double>> contacts;
  for (const double side : {-1.0, 1.0}) {
    const auto finger = static_cast<int>(bodies.size());
    bodies.push_back(
        {.inverse_mass = {1, 0, 0}, .velocity = {.linear = {-side * grasp.squeeze * kStep, 0, 0}}});
    for (const double y : {grasp.offset - kPad, grasp.offset + kPad}) {
      contacts.push_back({.a = finger,
                          .b = 0,
                          .point = {side * kSide / 2, y, 0},
                          .normal = {side, 0, 0},
                          .mu = grasp.mu,
                          .compliance = kCompliance});
    }
  }
  std::vector<double> impulses(3 * contacts.size());
  std::vector<stiction::Twist<double>> velocities(bodies.size());
  if (solver.solve({bodies, contacts}, impulses, velocities).status != stiction::Status::solved) {
    throw std::runtime_error("a grasp was not solved");
  }
  return velocities[0].linear[2] < -0.01 * kGravity * kStep;
}

void simulate_grasps(std::vector<double>& features, std::vector<double>& labels) {
  std::mt19937 random(1);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  stiction::ContactSolver<double> solver(stiction::Device::best(), {.tolerance = 1e-5});
  while (labels.size() < kTrainingGrasps + kTestGrasps) {
    const Grasp grasp{between(0.1, 1), between(2, 12), between(0.3, 1), between(0, 0.01)};
    const double guessed_mu = grasp.mu * between(0.7, 1.3);
    features.insert(features.end(), {std::log(grasp.mass), std::log(grasp.squeeze),
                                     std::log(guessed_mu), grasp.offset / kPad});
    labels.push_back(slips(grasp, solver) ? 1 : 0);
  }
}

bool learn_to_foretell_slip() {
  std::vector<double> features;
  std::vector<double> labels;
  simulate_grasps(features, labels);

  const stiction::LogisticFit<double> fit{
      .matrix = {features.data(), kTrainingGrasps, kFeatures, stiction::Layout::row_major},
      .labels = {labels.data(), kTrainingGrasps},
      .ridge = 0.01};
  std::array<double, kFeatures + 1> x{};  // the intercept comes last
  if (stiction::FitSolver<double>().solve(fit, x).status != stiction::Status::solved) return false;

  double right = 0;
  for (std::size_t i = kTrainingGrasps; i < labels.size(); ++i) {
    const double log_odds =
        std::inner_product(x.begin(), x.end() - 1, &features[i * kFeatures], x.back());
    if ((log_odds > 0) == (labels[i] == 1)) right += 1.0 / kTestGrasps;
  }
  std::printf(
      "log odds of slip = %.1f log mass %+.1f log squeeze %+.1f log mu %+.1f offset %+.1f\n", x[0],
      x[1], x[2], x[3], x[4]);
  std::printf("right about %.0f%% of %zu new grasps\n", 100 * right, kTestGrasps);
  return right > 0.85 && std::abs(x[0] + x[1]) < 0.25 * x[0] && x[2] < 0 && x[3] > 0;
}

}  // namespace

int main() {
  try {
    return learn_to_foretell_slip() ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
