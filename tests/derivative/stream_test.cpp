#include <chrono>
#include <thread>

#include "derivative/derivative_case.hpp"
#include "support/gpu.hpp"

namespace stiction::testing {
namespace {

class DerivativeOnGpu : public GpuTest {
 protected:
  /// Makes `late` a copy of `source`, but only after a pause on the stream.
  void fill_late(Vector<double>& late, const Vector<double>& source) const {
    const std::size_t bytes = source.size() * sizeof(double);
    late.assign(Numbers(source.size()));
    const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); };
    ASSERT_EQ(cudaLaunchHostFunc(device().stream(), pause, nullptr), cudaSuccess);
    ASSERT_EQ(cudaMemcpyAsync(late.data(), source.data(), bytes, cudaMemcpyDeviceToDevice,
                              device().stream()),
              cudaSuccess);
  }
};

TEST_F(DerivativeOnGpu, OfADenseProblemWaitsForItsStream) {
  const CaseShape shape{.kind = Kind::boxed, .units = 40, .padding = 3};
  const DenseCase<double> problem = random_case(shape);
  const Numbers x = exact_impulses(problem);
  const Slopes<double> expected = slopes_of(problem, x, problem.q);

  const Vector<double> w(device(), problem.matrix);
  const Vector<double> q(device(), problem.q);
  const Vector<double> lower(device(), problem.lower);
  const Vector<int> scaled_by(device(), problem.scaled_by);
  const Vector<double> answer(device(), x);
  Vector<double> late(device());
  fill_late(late, answer);
  const MatrixView<double> matrix(w.data(), 40, 40, problem.layout, problem.stride, Memory::device);
  Derivative<double> derivative(BoxedLcp<double>{matrix, q, lower, problem.upper, scaled_by}, late,
                                device());

  Vector<double> by_q(device(), x.size());
  Vector<double> by_matrix(device(), x.size() * x.size());
  Vector<double> by_lower(device(), x.size());
  Numbers by_upper(x.size());
  fill_late(late, q);
  derivative.backward(late, {.q = by_q, .matrix = by_matrix, .lower = by_lower, .upper = by_upper});
  EXPECT_EQ(by_q.to_host(), expected.q);
  EXPECT_EQ(by_matrix.to_host(), expected.matrix);
  EXPECT_EQ(by_lower.to_host(), expected.lower);
  EXPECT_EQ(by_upper, expected.upper);
}

TEST_F(DerivativeOnGpu, OfASparseProblemSolvedThereIsThatOfTheHost) {
  const SparseFrictionArrays<float> arrays = random_sparse<float>({});
  const Vector<int> starts(device(), arrays.row_starts);
  const Vector<int> columns(device(), arrays.columns);
  const Vector<float> values(device(), arrays.values);
  const Vector<float> q(device(), arrays.q);
  const Vector<float> mu(device(), arrays.mu);
  const SparseFrictionProblem<float> problem{{starts, columns, values}, q, mu};
  Vector<float> x(device(), std::vector<float>(q.size()));
  ASSERT_EQ(ContactSolver<float>(device(), {.tolerance = 1e-5}).solve(problem, x).status,
            Status::solved);

  Vector<float> by_values(device(), values.size());
  Vector<float> by_mu(device(), mu.size());
  Derivative<float>(problem, x, device()).backward(q, {.matrix = by_values, .mu = by_mu});
  const Slopes<float> expected = sparse_slopes_of(arrays, x.to_host(), arrays.q);
  EXPECT_EQ(by_values.to_host(), expected.matrix);
  EXPECT_EQ(by_mu.to_host(), expected.mu);
  EXPECT_THROW(Derivative<float>(problem, x, Device::cpu()), InputError);
}

}  // namespace
}  // namespace stiction::testing
