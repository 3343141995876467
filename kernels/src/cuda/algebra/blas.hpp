#pragma once

// The little of cuBLAS that dense algebra calls, for matrices in either layout.

#include <cublas_v2.h>

#include <memory>
#include <string>
#include <type_traits>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/algebra.hpp"
#include "stiction/kernels/internal/vendor.hpp"

namespace stiction::kernels::cuda {

template <class T>
class Blas {
 public:
  static bool installed() { return library().installed(); }

  /// The device must be the current one, here and in every call.
  explicit Blas(const Device& device) {
    cublasHandle_t handle = nullptr;
    check(STICTION_VENDOR_FUNCTION(library(), cublasCreate_v2)(&handle), "start");
    handle_.reset(handle);
    check(STICTION_VENDOR_FUNCTION(library(), cublasSetStream_v2)(handle, device.stream()),
          "take the stream");
  }

  /// C ← A Bᵀ, where A and B have one layout. What C then has above its diagonal means nothing.
  void multiply_lower(const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& c) {
    if (c.rows != c.columns) {
      return by_columns(c) ? multiply(a, b, c) : multiply(b, a, c.transposed());
    }
    static auto* const call = find<decltype(cublasSsyrkx_64), decltype(cublasDsyrkx_64)>("syrkx");
    check(call(handle_.get(), by_columns(c) ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
               transpose_if(!by_columns(a)), a.rows, a.columns, &kOne, a.data, stride(a), b.data,
               stride(b), &kZero, c.data, stride(c)),
          "multiply");
  }

  /// X ← X L⁻ᵀ, or X L⁻¹ if `backward`, for a column-major L.
  void divide(const Strided<T>& x, const Strided<const T>& l, bool backward) {
    static auto* const call =
        find<decltype(cublasStrsm_v2_64), decltype(cublasDtrsm_v2_64)>("trsm_v2");
    const bool right = by_columns(x);
    const Strided<T> stored = right ? x : x.transposed();
    check(call(handle_.get(), right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
               transpose_if(right != backward), CUBLAS_DIAG_NON_UNIT, stored.rows, stored.columns,
               &kOne, l.data, l.column_step, x.data, stride(x)),
          "substitute");
  }

  /// Both steps are 1 only in a single row or column.
  template <class Element>
  static bool by_columns(const Strided<Element>& m) {
    return m.row_step == 1 && m.column_step >= m.rows;
  }

 private:
  static constexpr bool kSingle = std::is_same_v<T, float>;
  static constexpr T kZero = 0;
  static constexpr T kOne = 1;

  static const VendorLibrary& library() {
    static const VendorLibrary cublas("cublas", CUBLAS_VER_MAJOR);
    return cublas;
  }

  template <class Single, class Double>
  static auto* find(const char* routine) {
    const std::string name = (kSingle ? "cublasS" : "cublasD") + std::string(routine) + "_64";
    return library().template find<std::conditional_t<kSingle, Single, Double>>(name.c_str());
  }

  static void check(cublasStatus_t status, const char* action) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw DeviceError(std::string("cuBLAS could not ") + action + ": " +
                      STICTION_VENDOR_FUNCTION(library(), cublasGetStatusString)(status));
  }

  template <class Element>
  static std::int64_t stride(const Strided<Element>& m) {
    return by_columns(m) ? m.column_step : m.row_step;
  }

  static cublasOperation_t transpose_if(bool wanted) { return wanted ? CUBLAS_OP_T : CUBLAS_OP_N; }

  /// C ← A Bᵀ for a column-major C.
  void multiply(const Strided<const T>& a, const Strided<const T>& b, const Strided<T>& c) {
    static auto* const call =
        find<decltype(cublasSgemm_v2_64), decltype(cublasDgemm_v2_64)>("gemm_v2");
    check(call(handle_.get(), transpose_if(!by_columns(a)), transpose_if(by_columns(b)), c.rows,
               c.columns, a.columns, &kOne, a.data, stride(a), b.data, stride(b), &kZero, c.data,
               stride(c)),
          "multiply");
  }

  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> handle_{
      nullptr, STICTION_VENDOR_FUNCTION(library(), cublasDestroy_v2)};
};

}  // namespace stiction::kernels::cuda
