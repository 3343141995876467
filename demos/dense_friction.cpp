// A rough elastic pad is pressed on to a floor and dragged sideways. Every contact deforms the pad
// under every other, so W is dense. As the drag grows, the contacts give way from stick to slip.
//
// Prints:
//   drag  stick  slip  friction/load  status  sweeps    error     ms  variant
//    0.0    422     0          0.000  solved  …
//    0.1    …  solved  …
//    0.2    …  solved  …
//    0.3    …  solved  …
//    0.4    …  solved  …
//    0.5    …  solved  …
//    0.6      0   422          0.500  solved  …

#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

#include <stiction/lcp/contact_solver.hpp>

namespace {

constexpr std::size_t kSide = 24;
constexpr std::size_t kContacts = kSide * kSide;
constexpr std::size_t kRows = 3 * kContacts;
constexpr float kMu = 0.5;

float x_of(std::size_t contact) { return static_cast<float>(contact % kSide) - (kSide - 1) / 2.0F; }
float y_of(std::size_t contact) { return x_of(contact / kSide); }

// A force on an elastic half-space moves its surface by an amount that falls as 1/distance.
std::vector<float> compliance() {
  std::vector<float> w(kRows * kRows);
  for (std::size_t i = 0; i < kContacts; ++i) {
    for (std::size_t j = 0; j < kContacts; ++j) {
      const float entry = 1 / std::hypot(x_of(i) - x_of(j), y_of(i) - y_of(j), 0.3F);
      for (std::size_t axis = 0; axis < 3; ++axis) w[(3 * j + axis) * kRows + 3 * i + axis] = entry;
    }
  }
  return w;
}

// The gap under a dome with ripples; negative where it is pressed in.
float gap(std::size_t contact) {
  const float x = x_of(contact);
  const float y = y_of(contact);
  return (x * x + y * y) / 300 + 0.05F * std::sin(1.3F * x) * std::cos(0.9F * y) - 1;
}

bool drag_the_pad() {
  const std::vector<float> w = compliance();
  const std::vector<float> mu(kContacts, kMu);
  std::vector<float> q(kRows);
  std::vector<float> forces(kRows);  // each answer warm-starts the next
  const stiction::FrictionProblem<float> problem{
      {w.data(), kRows, kRows, stiction::Layout::column_major}, q, mu};
  stiction::ContactSolver<float> solver(stiction::Device::best(), {.tolerance = 1e-5});

  std::puts("drag  stick  slip  friction/load  status  sweeps    error     ms  variant");
  for (int step = 0; step <= 6; ++step) {
    const float drag = 0.1F * static_cast<float>(step);
    for (std::size_t c = 0; c < kContacts; ++c) {
      q[3 * c] = gap(c);
      q[3 * c + 1] = drag;
    }
    const stiction::Result result = solver.solve(problem, forces);

    int sticking = 0;
    int slipping = 0;
    float load = 0;
    float friction = 0;
    for (std::size_t row = 0; row < kRows; row += 3) {
      if (forces[row] == 0) continue;
      ++(std::abs(forces[row + 1]) < 0.999F * kMu * forces[row] ? sticking : slipping);
      load += forces[row];
      friction -= forces[row + 1];
    }
    std::printf("%4.1f  %5d  %4d  %13.3f  %s  %6d  %7.1e  %5.1f  %s\n", drag, sticking, slipping,
                friction / load, to_string(result.status).data(),
                static_cast<int>(result.iterations), result.error, 1e3 * result.seconds,
                to_string(result.variant).data());
    if (result.status != stiction::Status::solved) return false;
  }
  return true;
}

}  // namespace

int main() {
  try {
    return drag_the_pad() ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
