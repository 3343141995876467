#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace stiction {

enum class Memory : std::uint8_t { host, device };
enum class Layout : std::uint8_t { column_major, row_major };

namespace detail {

template <class Container, class T>
concept HoldsArrayOf = requires(Container& container) {
  { container.data() } -> std::convertible_to<T*>;
  container.size();
};

// Eigen types are recognised by shape, so that this header needs no Eigen.
template <class Container>
concept EigenType = requires {
  Container::InnerStrideAtCompileTime;
};

template <class Container>
concept Gapless = !EigenType<Container> || (Container::InnerStrideAtCompileTime == 1 &&
                                            Container::IsVectorAtCompileTime != 0);

template <class Container, class T>
concept HoldsVectorOf = HoldsArrayOf<Container, T> && Gapless<std::remove_cvref_t<Container>>;

template <class Matrix, class T>
concept HoldsMatrixOf =
    HoldsArrayOf<const Matrix, const T> && Matrix::InnerStrideAtCompileTime == 1;

}  // namespace detail

/// Consecutive elements in host or device memory, owned by someone else.
template <class T>
class VectorView {
 public:
  VectorView() = default;
  VectorView(T* data, std::size_t size, Memory memory = Memory::host)
      : data_(data), size_(size), memory_(memory) {}

  /// From a std::vector, std::array, std::span, Eigen vector, Vector or another view.
  template <detail::HoldsVectorOf<T> Container>
  VectorView(Container&& container)  // NOLINT(bugprone-forwarding-reference-overload)
      : data_(container.data()), size_(static_cast<std::size_t>(container.size())) {
    if constexpr (requires { container.memory(); }) memory_ = container.memory();
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Memory memory() const { return memory_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  Memory memory_ = Memory::host;
};

/// A read-only dense matrix in host or device memory, owned by someone else.
template <class T>
class MatrixView {
 public:
  MatrixView() = default;

  /// `stride` counts elements from one column (or row) to the next. 0 means no padding.
  MatrixView(const T* data, std::size_t rows, std::size_t columns, Layout layout,
             std::size_t stride = 0, Memory memory = Memory::host)
      : data_(data), rows_(rows), columns_(columns), layout_(layout), memory_(memory) {
    stride_ = stride != 0 ? stride : (layout == Layout::row_major ? columns : rows);
  }

  /// From an Eigen matrix, map or block.
  template <detail::HoldsMatrixOf<T> Matrix>
  MatrixView(const Matrix& matrix)
      : MatrixView(matrix.data(), matrix.rows(), matrix.cols(),
                   Matrix::IsRowMajor ? Layout::row_major : Layout::column_major,
                   matrix.outerStride()) {}

  /// The same matrix, with the promise that it equals its transpose. Sweeps then read it by
  /// columns in either layout, and skip the columns of zero impulses. Both triangles must be
  /// stored.
  [[nodiscard]] MatrixView as_symmetric() const {
    MatrixView view = *this;
    view.symmetric_ = true;
    return view;
  }

  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] Memory memory() const { return memory_; }
  [[nodiscard]] bool symmetric() const { return symmetric_; }

 private:
  const T* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = 0;
  Layout layout_ = Layout::column_major;
  Memory memory_ = Memory::host;
  bool symmetric_ = false;
};

}  // namespace stiction
