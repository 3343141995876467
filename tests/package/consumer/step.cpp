#include <cmath>
#include <stiction/step/stepper.hpp>
#include <vector>

/// A body of 1 kg rests on one point, which bears its weight.
bool finds_the_answer() {
  const std::vector<stiction::StepBody<double>> bodies{
      {.inverse_mass = {1, 1, 1}, .acceleration = {.linear = {0, 0, -10}}, .size = 1}};
  const std::vector<stiction::StepContact<double>> contacts{{.a = 0, .normal = {0, 0, 1}}};
  std::vector<stiction::Vector3<double>> forces(1);
  stiction::Stepper<double>().step(0.1, {bodies, contacts}, {.contact_forces = forces});
  return std::abs(forces[0][2] - 10) < 0.01;
}
