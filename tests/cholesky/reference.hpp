#pragma once

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <limits>

#include "cholesky/placed.hpp"

namespace stiction::testing {

using Eigen::MatrixXd;

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// A problem, and Eigen's answers to it.
struct Reference {
  Reference(int n, int sides) : h(random_definite(n)), b(random_entries(n, sides, 2)) {
    const Eigen::LLT<MatrixXd> llt(h);
    l = llt.matrixL();
    forward = llt.matrixL().solve(b);
    x = llt.matrixU().solve(forward);
    delassus = b.transpose() * x;
    gram = b.transpose() * MatrixXd(weights.col(0).asDiagonal() * b);
    unweighted = b.transpose() * b;
  }

  MatrixXd h;
  MatrixXd b;
  MatrixXd weights = random_entries(static_cast<int>(h.rows()), 1, 3);
  MatrixXd l, forward, x, delassus, gram, unweighted;
};

template <class T>
void expect_solves(Cholesky<T>& cholesky, const Reference& known, const Placing& placing) {
  Placed<T> h(lower_only(known.h), placing);
  Placed<T> one(known.b.col(0), {placing.device});
  ASSERT_TRUE(cholesky.factor_and_solve(h.span(), one.vector()));
  EXPECT_LT(roundings(one, known.x.col(0)), kRoundings);

  ASSERT_TRUE(cholesky.factor(h.span()));
  cholesky.copy_factor(h.span());
  EXPECT_LT(roundings(h, known.l), kRoundings);

  Placed<T> halves(known.b, placing);
  cholesky.substitute_forward(halves.span());
  EXPECT_LT(roundings(halves, known.forward), kRoundings);
  cholesky.substitute_backward(halves.span());
  EXPECT_LT(roundings(halves, known.x), kRoundings);
  Placed<T> whole(known.b, placing);
  cholesky.solve(whole.span());
  EXPECT_TRUE(whole.read() == halves.read());
}

template <class T>
void expect_products(Cholesky<T>& cholesky, const Reference& known, const Placing& placing) {
  Placed<T> product(MatrixXd::Constant(known.b.cols(), known.b.cols(), kNan), placing);
  const auto expect_product = [&](const MatrixXd& expected, double limit) {
    EXPECT_LT(roundings(product, expected), limit);
    EXPECT_TRUE(product.read() == MatrixXd(product.read().transpose()));
  };
  Placed<T> a(known.b, placing);
  Placed<T> weights(known.weights, {placing.device});
  cholesky.gram(a.span(), weights.vector(), product.span());
  // Weights of both signs cancel.
  expect_product(known.gram, kRoundings * known.unweighted.norm() / known.gram.norm());
  cholesky.gram(a.span(), {}, product.span());
  expect_product(known.unweighted, kRoundings);
  cholesky.delassus(Placed<T>(known.b.transpose(), placing).span(), product.span());
  expect_product(known.delassus, kRoundings);
}

template <class T>
void expect_agreement(Cholesky<T>& cholesky, const Reference& known, const Placing& placing) {
  SCOPED_TRACE(::testing::Message() << known.b.rows() << " by " << known.b.cols() << ", "
                                    << sizeof(T) << " bytes, padding " << placing.padding);
  expect_solves(cholesky, known, placing);
  expect_products(cholesky, known, placing);
}

}  // namespace stiction::testing
