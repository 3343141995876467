#include <algorithm>
#include <cmath>
#include <limits>

#include "available_memory.hpp"
#include "cholesky/operand.hpp"
#include "fit/samples.hpp"
#include "messages.hpp"
#include "program/transfer.hpp"
#include "stiction/kernels/internal/pages.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction::fits {
namespace {

// The vectors of a step, a line search and a check.
constexpr double kBytesPerSample = 160;

/// What the two kinds of fit have in common.
template <class T>
struct FitData {
  MatrixView<T> matrix;
  const char* targets_name;
  VectorView<const T> targets;
  VectorView<const T> weights;
  double ridge;
  bool intercept;

  [[nodiscard]] std::size_t coefficients() const { return matrix.columns() + (intercept ? 1 : 0); }
};

template <class T>
void require_shapes(const FitData<T>& data, VectorView<T> coefficients, const Device& device) {
  const MatrixView<T>& matrix = data.matrix;
  require_that(matrix.rows() <= kMaxProgramElements && matrix.columns() < kMaxCholeskyRows,
               "matrix is ", matrix.rows(), " by ", matrix.columns(), ", past the limit of ",
               kMaxProgramElements, " by ", kMaxCholeskyRows - 1);
  require_that(matrix.stride() >= line_length(matrix), "matrix has the stride ", matrix.stride(),
               ", which makes its lines overlap");
  programs::require_reachable(
      "matrix",
      VectorView<const T>(matrix.data(), matrix.rows() * matrix.columns(), matrix.memory()),
      device);
  require_size(data.targets_name, data.targets, matrix.rows(), "samples");
  if (!data.weights.empty()) require_size("weights", data.weights, matrix.rows(), "samples");
  require_size("coefficients", coefficients, data.coefficients(),
               data.intercept ? "coefficients: one for each column, and the intercept" : "columns");
  programs::require_reachable("coefficients", coefficients, device);
  require_that(data.ridge >= 0 && std::isfinite(data.ridge), "ridge is ", data.ridge,
               ", but must be finite and not negative");
  // The copy and its staging, and the Hessian and its factor.
  const auto m = static_cast<double>(matrix.rows());
  const auto n = static_cast<double>(data.coefficients());
  require_memory(2 * sizeof(double) * (m * n + n * n) + kBytesPerSample * m, "the fit");
}

/// The targets go to `offsets`. Of a sample whose weight is 0, nothing else is read.
template <class T>
std::optional<Samples> copy_samples(const FitData<T>& data, bool (*is_target)(double),
                                    const char* rule, const Device& device,
                                    const Deadline& deadline) {
  Values targets;
  Values weights(data.matrix.rows(), 1);
  programs::fetch(data.targets_name, data.targets, device, targets);
  if (!data.weights.empty()) programs::fetch("weights", data.weights, device, weights);
  // require_shapes has checked the memory for this copy.
  Operand<T> staged(Device::cpu(1), device, [](const Device&, double, std::string_view) {});
  const kernels::Strided<const T> matrix = staged.read(data.matrix);

  Samples samples{.ridges = Values(matrix.columns, data.ridge),
                  .rounding = std::numeric_limits<T>::epsilon(),
                  .from_device = any_on_device(data.matrix, data.targets, data.weights),
                  .overtime = Overtime(deadline)};
  samples.ridges.resize(data.coefficients());
  kernels::cpu::reserve_huge_pages(matrix.rows * samples.columns(), samples.matrix);
  kernels::cpu::reserve_huge_pages(matrix.rows, samples.offsets, samples.weights, samples.factors);
  kernels::cpu::Poller poller(samples.overtime);
  for (int i = 0; i < matrix.rows; ++i) {
    if (poller.stops_after(matrix.columns)) return {};
    require_that(weights[i] >= 0 && std::isfinite(weights[i]), "weights[", i, "] is ", weights[i],
                 ", but must be finite and not negative");
    if (weights[i] == 0) continue;
    require_that(is_target(targets[i]), data.targets_name, '[', i, "] is ", targets[i],
                 ", but must be ", rule);
    for (int j = 0; j < matrix.columns; ++j) {
      // NOLINTNEXTLINE(clang-analyzer-core.*): only a matrix without entries has no data.
      const double entry = matrix.data[i * matrix.row_step + j * matrix.column_step];
      require_that(std::isfinite(entry), "matrix has ", entry, " at (", i, ", ", j,
                   "), but must be finite");
      samples.matrix.push_back(entry);
    }
    if (data.intercept) samples.matrix.push_back(1);
    samples.offsets.push_back(targets[i]);
    samples.weights.push_back(weights[i]);
  }
  return samples;
}

}  // namespace

template <class T>
std::optional<Samples> checked_samples(const NormFit<T>& fit, VectorView<T> coefficients,
                                       const Device& device, const Deadline& deadline) {
  require_that(fit.p >= 1, "p is ", fit.p, ", but must be at least 1, or the fit is not convex");
  const FitData<T> data{fit.matrix, "targets", fit.targets, fit.weights, fit.ridge, fit.intercept};
  require_shapes(data, coefficients, device);
  std::optional<Samples> samples = copy_samples(
      data, [](double target) { return std::isfinite(target); }, "finite", device, deadline);
  if (!samples) return {};
  for (const double weight : samples->weights) {
    samples->factors.push_back(std::isinf(fit.p) ? weight : std::pow(weight, 1 / fit.p));
  }
  return samples;
}

template <class T>
std::optional<Samples> checked_samples(const LogisticFit<T>& fit, VectorView<T> coefficients,
                                       const Device& device, const Deadline& deadline) {
  const FitData<T> data{fit.matrix, "labels", fit.labels, fit.weights, fit.ridge, fit.intercept};
  require_shapes(data, coefficients, device);
  std::optional<Samples> samples = copy_samples(
      data, [](double label) { return label == 0 || std::abs(label) == 1; }, "1, 0 or -1", device,
      deadline);
  if (!samples) return {};
  for (const double label : samples->offsets) samples->factors.push_back(label == 1 ? 1 : -1);
  std::ranges::fill(samples->offsets, 0);
  return samples;
}

template std::optional<Samples> checked_samples(const NormFit<float>&, VectorView<float>,
                                                const Device&, const Deadline&);
template std::optional<Samples> checked_samples(const NormFit<double>&, VectorView<double>,
                                                const Device&, const Deadline&);
template std::optional<Samples> checked_samples(const LogisticFit<float>&, VectorView<float>,
                                                const Device&, const Deadline&);
template std::optional<Samples> checked_samples(const LogisticFit<double>&, VectorView<double>,
                                                const Device&, const Deadline&);

}  // namespace stiction::fits
