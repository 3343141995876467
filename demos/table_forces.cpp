// A table has four legs but only three equations of balance, so one force is left open: diagonal
// pairs of legs can trade load. A fit picks the most even distribution. A QP does so too, but knows
// that a leg cannot pull, and so finds when one lifts off and when the table tips.
//
// Prints:
//   least squares                         170.0   70.0   30.0  130.0 N
//   least largest force                   150.0   90.0   10.0  150.0 N
//   near a corner, where a leg lifts      280.0   40.0    0.0   80.0 N
//   past the edge, no forces hold it

#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <limits>

#include <stiction/lcp/fit.hpp>
#include <stiction/lcp/qp_solver.hpp>

namespace {

using Forces = std::array<double, 4>;

constexpr double kLoad = 400;          // N
constexpr Forces kLegX{1, -1, -1, 1};  // m
constexpr Forces kLegY{1, 1, -1, -1};
constexpr Forces kTrade{1, -1, 1, -1};  // changes neither the sum nor the moments

// Every balance is t · kTrade − b, for one b. The fit finds the t with the least p-norm.
bool fit_forces(double x, double y, double p, Forces& forces) {
  // The first three legs alone, by the lever rule.
  const Forces b{-kLoad * (1 + x) / 2, -kLoad * (y - x) / 2, -kLoad * (1 - y) / 2, 0};
  const stiction::NormFit<double> fit{
      .matrix = {kTrade.data(), 4, 1, stiction::Layout::column_major}, .targets = b, .p = p};
  std::array<double, 1> t{};
  const stiction::Result result = stiction::FitSolver<double>().solve(fit, t);
  for (int leg = 0; leg < 4; ++leg) forces[leg] = t[0] * kTrade[leg] - b[leg];
  return result.status == stiction::Status::solved;
}

// Minimise ½ Σ f², with f ≥ 0 and the load and its two moments in balance.
stiction::Status push_only_forces(double x, double y, Forces& forces) {
  constexpr Forces kOnes{1, 1, 1, 1};
  constexpr Forces kZeros{};
  constexpr std::array kDiagonal{0, 1, 2, 3, 4};
  constexpr std::array kStarts{0, 4, 8, 12};
  constexpr std::array kLegs{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
  std::array<double, 12> levers{};
  for (int leg = 0; leg < 4; ++leg) {
    levers[leg] = 1;
    levers[4 + leg] = kLegX[leg];
    levers[8 + leg] = kLegY[leg];
  }
  const std::array balance{kLoad, kLoad * x, kLoad * y};
  const stiction::QuadraticProgram<double> program{
      .hessian = {4, 4, kDiagonal, {kDiagonal.data(), 4}, kOnes},
      .linear = {.cost = kZeros,
                 .matrix = {3, 4, kStarts, kLegs, levers},
                 .row_lower = balance,
                 .row_upper = balance,
                 .lower = kZeros}};
  return stiction::QpSolver<double>().solve(program, {forces}).status;
}

bool report(const char* what, const Forces& forces, const Forces& exact) {
  std::printf("%-36s", what);
  bool agrees = true;
  for (int leg = 0; leg < 4; ++leg) {
    std::printf("%7.1f", forces[leg]);
    agrees = agrees && std::abs(forces[leg] - exact[leg]) < 0.01;
  }
  std::puts(" N");
  return agrees;
}

bool load_the_table() {
  Forces f{};
  const bool shared = fit_forces(0.5, 0.2, 2, f) &&
                      report("least squares", f, {170, 70, 30, 130}) &&
                      fit_forces(0.5, 0.2, std::numeric_limits<double>::infinity(), f) &&
                      report("least largest force", f, {150, 90, 10, 150});
  const bool lifts = push_only_forces(0.8, 0.6, f) == stiction::Status::solved &&
                     report("near a corner, where a leg lifts", f, {280, 40, 0, 80});
  const bool tips = push_only_forces(1.1, 0, f) == stiction::Status::infeasible;
  if (tips) std::puts("past the edge, no forces hold it");
  return shared && lifts && tips;
}

}  // namespace

int main() {
  try {
    return load_the_table() ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
