#include "cholesky/reference.hpp"
#include "cholesky/systems.hpp"
#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "stiction/kernels/internal/algebra.hpp"

namespace stiction::testing {
namespace {

class CholeskyWorkspace : public BackendTest {};

double checked_bytes = 0;
void count_bytes(const Device& /*device*/, double bytes, std::string_view /*what*/) {
  checked_bytes += bytes;
}

TEST_P(CholeskyWorkspace, TakesTheMemoryThatItStates) {
  for (const int n : {1, 100, 1000}) {
    checked_bytes = 0;
    kernels::make<kernels::DenseAlgebra<float>>(device(), {count_bytes})->reserve(n);
    EXPECT_EQ(checked_bytes, Cholesky<float>::factor_bytes(n, GetParam()));
  }
}

TEST_P(CholeskyWorkspace, RepeatsItsBitsAndAllocatesNothing) {
  MatrixXd h = random_definite(300);
  const MatrixXd b = random_entries(300, 120);
  const MatrixXd a = b.transpose();
  const Systems<double> batch(std::vector(200, 6));
  struct Answers {
    MatrixXd x, gram, delassus;
    std::vector<double> batch;
    bool operator==(const Answers&) const = default;
  };
  std::vector<CholeskyResult> results(200);
  const auto answer = [&](Cholesky<double>& cholesky, std::int64_t& allocations) {
    Answers out{b, MatrixXd(120, 120), MatrixXd(120, 120), batch.b};
    allocations = -allocation_count();
    const CholeskyResult result = cholesky.factor_and_solve(h, out.x.col(0));
    cholesky.solve(out.x.rightCols(119));
    cholesky.gram(b, h.col(0), out.gram);
    cholesky.delassus(a, out.delassus);
    cholesky.enqueue({batch.matrices, batch.systems}, out.batch, results);
    device().synchronize();
    allocations += allocation_count();
    EXPECT_TRUE(result);
    return out;
  };
  std::int64_t allocations = 0;
  Cholesky<double> first(on_gpu() ? device() : Device::cpu(1));
  const Answers expected = answer(first, allocations);
  Cholesky<double> second(on_gpu() ? device() : Device::cpu(3));
  EXPECT_TRUE(answer(second, allocations) == expected);
  EXPECT_TRUE(answer(second, allocations) == expected);
  // cuBLAS has its own habits on the host.
  if (!on_gpu()) {
    EXPECT_EQ(allocations, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, CholeskyWorkspace, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
