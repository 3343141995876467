#pragma once

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "stiction/lcp/cholesky.hpp"

namespace stiction::testing {

// Rounding errors of sums of some hundreds of terms, on matrices that are well conditioned.
inline constexpr double kRoundings = 16;

/// Entries from −1 to 1.
inline Eigen::MatrixXd random_entries(int rows, int columns, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Eigen::MatrixXd m(rows, columns);
  for (double& entry : m.reshaped()) entry = uniform(random);
  return m;
}

/// The eigenvalues of a random symmetric matrix lie within about 1.2 √n of zero, so this one's
/// condition number is below 3.
inline Eigen::MatrixXd random_definite(int n, unsigned seed = 1) {
  Eigen::MatrixXd h = random_entries(n, n, seed);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) h(i, j) = h(j, i);
    h(j, j) = std::ceil(3 * std::sqrt(n));
  }
  return h;
}

/// The same with NaN above the diagonal, where nothing may read.
inline Eigen::MatrixXd lower_only(Eigen::MatrixXd h) {
  for (int j = 0; j < h.cols(); ++j) {
    for (int i = 0; i < j; ++i) h(i, j) = std::numeric_limits<double>::quiet_NaN();
  }
  return h;
}

struct Placing {
  Device device = Device::cpu();  ///< Whose memory.
  Layout layout = Layout::column_major;
  int padding = 0;
};

/// A copy of a matrix in some precision, memory and layout. Its padding is NaN.
template <class T>
class Placed {
 public:
  Placed(const Eigen::MatrixXd& m, const Placing& placing)
      : rows_(m.rows()),
        columns_(m.cols()),
        layout_(placing.layout),
        stride_((layout_ == Layout::row_major ? columns_ : rows_) + placing.padding),
        entries_(placing.device) {
    std::vector<T> host(stride_ * (layout_ == Layout::row_major ? rows_ : columns_),
                        std::numeric_limits<T>::quiet_NaN());
    for (Eigen::Index j = 0; j < columns_; ++j) {
      for (Eigen::Index i = 0; i < rows_; ++i) host[index(i, j)] = static_cast<T>(m(i, j));
    }
    entries_.assign(host);
  }

  MatrixSpan<T> span() {
    return MatrixSpan<T>(entries_.data(), rows_, columns_, layout_, stride_, entries_.memory());
  }

  VectorView<T> vector() { return entries_; }
  [[nodiscard]] std::vector<T> to_host() const { return entries_.to_host(); }

  /// The values, all NaN if the padding has been written.
  [[nodiscard]] Eigen::MatrixXd read() const {
    std::vector<T> host = entries_.to_host();
    Eigen::MatrixXd m(rows_, columns_);
    const T nan = std::numeric_limits<T>::quiet_NaN();
    for (Eigen::Index j = 0; j < columns_; ++j) {
      for (Eigen::Index i = 0; i < rows_; ++i) m(i, j) = std::exchange(host[index(i, j)], nan);
    }
    for (const T entry : host) {
      if (!std::isnan(entry)) m.fill(nan);
    }
    return m;
  }

 private:
  [[nodiscard]] std::size_t index(Eigen::Index i, Eigen::Index j) const {
    return layout_ == Layout::row_major ? i * stride_ + j : j * stride_ + i;
  }

  Eigen::Index rows_;
  Eigen::Index columns_;
  Layout layout_;
  Eigen::Index stride_;
  Vector<T> entries_;
};

/// The relative error in the Frobenius norm, in units of T's rounding.
template <class T>
double roundings(const Placed<T>& found, const Eigen::MatrixXd& expected) {
  const double scale = std::max(expected.norm(), std::numeric_limits<double>::min());
  return (found.read() - expected).norm() / scale / std::numeric_limits<T>::epsilon();
}

}  // namespace stiction::testing
