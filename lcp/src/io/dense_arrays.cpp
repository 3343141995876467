#include "io/dense_arrays.hpp"

#include <sys/mman.h>

#include "available_memory.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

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

}  // namespace

template <class T>
DenseArrays<T> make_dense(const StoredProblem& problem) {
  const std::size_t size = solver_rows(problem);
  DenseArrays<T> dense{.matrix = zero_matrix<T>(size)};
  dense.vectors = expand<T>(problem, [&](std::size_t row, std::size_t column) {
    return dense.matrix.get() + column * size + row;
  });
  return dense;
}

template DenseArrays<float> make_dense(const StoredProblem&);
template DenseArrays<double> make_dense(const StoredProblem&);

}  // namespace stiction::io
