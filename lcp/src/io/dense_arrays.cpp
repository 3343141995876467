#include "io/dense_arrays.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "available_memory.hpp"
#include "io/global_form.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

/// Rounds the values of one array to T, and refuses an array that T's range would destroy.
template <class T>
class Rounding {
 public:
  explicit Rounding(std::string_view array) : array_(array) {}

  T operator()(double value) {
    if (!std::isfinite(value)) refuse("{} overflows when M is eliminated", array_);
    if (std::abs(value) > std::numeric_limits<T>::max()) {
      refuse("{} holds {}, which overflows in f32; use f64", array_, value);
    }
    largest_ = std::max(largest_, std::abs(value));
    return static_cast<T>(value);
  }

  /// Single values may underflow: beside the largest, they are below the rounding error.
  void require_survivor() const {
    if (std::is_same_v<T, float> && largest_ > 0 && largest_ < std::numeric_limits<T>::min()) {
      refuse("{} holds nothing above {}, which vanishes in f32; use f64", array_, largest_);
    }
  }

 private:
  std::string_view array_;
  double largest_ = 0;
};

/// Fresh pages read as zeros and cost nothing until written, which suits a matrix that was sparse.
template <class T>
std::shared_ptr<T> zero_matrix(std::size_t size) {
  if (size == 0) return nullptr;
  if (size > kMaxDenseRows) {
    refuse("has {} rows, but a dense problem has at most {}", size, kMaxDenseRows);
  }
  const std::size_t bytes = size * size * sizeof(T);
  require_memory(static_cast<double>(bytes), fmt::format("a dense {0} x {0} matrix", size));
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<T*>(pages), [bytes](T* data) { munmap(data, bytes); }};
}

/// Passes each nonzero of the local form's matrix to `take`.
template <class Take>
Reduction expand(const StoredProblem& problem, const Take& take) {
  if (const auto* local = std::get_if<LocalForm>(&problem.form)) {
    for (const Entry& entry : local->matrix.entries) take(entry);
    return {local->q};
  }
  return reduce_to_local(std::get<GlobalForm>(problem.form), take);
}

}  // namespace

template <class T>
DenseArrays<T> make_dense(const StoredProblem& problem) {
  const std::size_t size = solver_rows(problem);
  DenseArrays<T> dense{.matrix = zero_matrix<T>(size)};
  const auto at = [&](std::size_t row, std::size_t column) -> T& {
    return dense.matrix.get()[column * size + row];
  };

  Rounding<T> round_matrix("the matrix");
  const Reduction local = expand(problem, [&](const Entry& entry) {
    at(solver_row(problem, entry.row), solver_row(problem, entry.column)) =
        round_matrix(entry.value);
  });
  round_matrix.require_survivor();
  dense.uncertainty = local.uncertainty;
  if (problem.planar) {
    // With the tangent's diagonal, the added row changes neither the step nor the conditioning.
    for (std::size_t row = 2; row < size; row += 3) at(row, row) = at(row - 1, row - 1);
  }

  Rounding<T> round_q("q");
  dense.q.resize(size);
  for (std::size_t row = 0; row < local.q.size(); ++row) {
    dense.q[solver_row(problem, row)] = round_q(local.q[row]);
  }
  round_q.require_survivor();

  dense.mu.resize(problem.mu.size());
  std::transform(problem.mu.begin(), problem.mu.end(), dense.mu.begin(), Rounding<T>("mu"));
  return dense;
}

template DenseArrays<float> make_dense(const StoredProblem&);
template DenseArrays<double> make_dense(const StoredProblem&);

}  // namespace stiction::io
