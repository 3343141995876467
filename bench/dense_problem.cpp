#include "bench/dense_problem.hpp"

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>

namespace stiction::bench {
namespace {

class Dice {
 public:
  bool flip() { return engine_() % 2 == 0; }
  float between(float low, float high) {
    return low + (high - low) * static_cast<float>(engine_() % 4096) / 4096;
  }

 private:
  std::mt19937 engine_{1};  // NOLINT(cert-*): the same problem in every run
};

// q = u - W x, for the chosen answer x with velocities u.
std::vector<float> q_for(const MatrixView<float>& matrix, const std::vector<float>& x,
                         std::vector<float> u) {
#pragma omp parallel for
  for (std::size_t i = 0; i < x.size(); ++i) {
    const float* line = matrix.data() + i * matrix.stride();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t j = 0; j < x.size(); ++j) sum += line[j] * x[j];
    u[i] -= static_cast<float>(sum);
  }
  return u;
}

}  // namespace

// W_ij = s_i s_j / √(1 + |i - j|/8) with random signs s. Like the compliance of an elastic body, it
// decays slowly with distance; being convex in the distance, it is positive definite.
Vector<float> make_dense_matrix(int rows) {
  const auto n = static_cast<std::size_t>(rows);
  Dice dice;
  std::vector<float> sign(n);
  std::vector<float> decay(n);
  for (std::size_t i = 0; i < n; ++i) {
    sign[i] = dice.between(0, 1) < 0.5F ? 1 : -1;
    decay[i] = 1 / std::sqrt(1 + static_cast<float>(i) / 8);
  }
  Vector<float> matrix(Device::cpu(), n * n);
#pragma omp parallel for
  for (int i = 0; i < rows; ++i) {
    float* line = matrix.data() + i * n;
    for (int j = 0; j < rows; ++j) line[j] = sign[i] * sign[j] * decay[std::abs(i - j)];
  }
  return matrix;
}

std::vector<float> make_lcp_q(const MatrixView<float>& matrix) {
  Dice dice;
  std::vector<float> z(matrix.rows());
  std::vector<float> w(matrix.rows());
  for (std::size_t i = 0; i < z.size(); ++i) {
    float& positive = dice.flip() ? z[i] : w[i];
    positive = dice.between(0.5, 1.5);
  }
  return q_for(matrix, z, w);
}

std::vector<float> make_friction_q(const MatrixView<float>& matrix, float mu) {
  Dice dice;
  std::vector<float> r(matrix.rows());
  std::vector<float> u(matrix.rows());
  for (std::size_t i = 0; i + 2 < r.size(); i += 3) {
    float& positive = dice.flip() ? r[i] : u[i];
    positive = dice.between(0.5, 1.5);
    const bool slides = dice.flip();
    const float heading = dice.between(0, 2 * std::numbers::pi_v<float>);
    for (std::size_t t = 1; t < 3; ++t) {
      const float along = t == 1 ? std::cos(heading) : std::sin(heading);
      r[i + t] = -(slides ? mu : mu / 2) * r[i] * along;
      u[i + t] = slides ? along : 0;
    }
  }
  return q_for(matrix, r, u);
}

}  // namespace stiction::bench
