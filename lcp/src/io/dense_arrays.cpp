#include <cstdlib>
#include <memory>

#include "available_memory.hpp"
#include "io/expansion.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

/// The arrays behind a DenseProblem, in the solver's rows.
template <class T>
struct DenseArrays {
  std::shared_ptr<T> matrix{};  ///< It is square and column-major.
  Vectors<T> vectors{};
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
  constexpr std::size_t kCacheLine = 64;
  std::size_t room = bytes + kCacheLine;
  // NOLINTNEXTLINE(*-no-malloc, *-owning-memory): only calloc leaves the pages untouched.
  const std::shared_ptr<void> pages(std::calloc(room, 1), [](void* data) { std::free(data); });
  void* start = pages.get();
  if (start == nullptr) throw std::bad_alloc();
  return {pages, static_cast<T*>(std::align(kCacheLine, bytes, start, room))};
}

}  // namespace

template <class T>
DenseProblem<T> ContactFile::dense() const {
  const std::size_t size = rows();
  const auto arrays = std::make_shared<DenseArrays<T>>();
  naming_file(contents_->path, [&] {
    arrays->matrix = zero_matrix<T>(size);
    arrays->vectors = expand<T>(contents_->problem, [&](std::size_t row, std::size_t column) {
      return arrays->matrix.get() + column * size + row;
    });
  });
  const MatrixView<T> matrix(arrays->matrix.get(), size, size, Layout::column_major);
  const auto& [q, mu, uncertainty] = arrays->vectors;
  if (kind() == ProblemKind::lcp) return {arrays, Lcp<T>{matrix, q}, uncertainty};
  return {arrays, FrictionProblem<T>{matrix, q, mu}, uncertainty};
}

template DenseProblem<float> ContactFile::dense() const;
template DenseProblem<double> ContactFile::dense() const;

}  // namespace stiction::io
