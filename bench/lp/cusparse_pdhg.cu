#include <cusparse.h>

#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "bench/lp/cusparse_pdhg.hpp"
#include "bench/timing.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/vendor.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::bench {
namespace {

constexpr int kIterationsPerGraph = 200;
constexpr int kUpdateThreads = 256;

const kernels::VendorLibrary& cusparse() {
  static const kernels::VendorLibrary library("cusparse", CUSPARSE_VER_MAJOR);
  return library;
}

void expect_success(int status, const char* call) {
  if (status != 0) throw DeviceError(call + (" failed with code " + std::to_string(status)));
}

#define CUDA_CALL(name, ...) expect_success(name(__VA_ARGS__), #name)
#define CUSPARSE_CALL(name, ...) \
  expect_success(STICTION_VENDOR_FUNCTION(cusparse(), name)(__VA_ARGS__), #name)

template <class Handle, class Destroy>
std::shared_ptr<void> owning(Handle handle, Destroy destroy) {
  return {handle, [destroy](void* own) { destroy(static_cast<Handle>(own)); }};
}

/// A matrix by compressed lines, in host memory.
struct HostLines {
  int width = 0;
  std::vector<int> starts;
  std::vector<int> indices;
  std::vector<double> values;

  [[nodiscard]] int count() const { return static_cast<int>(starts.size()) - 1; }

  [[nodiscard]] HostLines transposed() const {
    HostLines other{count(), std::vector<int>(width + 1), indices, values};
    for (const int index : indices) ++other.starts[index + 1];
    std::partial_sum(other.starts.begin(), other.starts.end(), other.starts.begin());
    std::vector<int> next = other.starts;
    for (int line = 0; line < count(); ++line) {
      for (int k = starts[line]; k < starts[line + 1]; ++k) {
        const int at = next[indices[k]]++;
        other.indices[at] = line;
        other.values[at] = values[k];
      }
    }
    return other;
  }
};

template <class Element>
std::vector<Element> copy_of(VectorView<const Element> view) {
  return {view.data(), view.data() + view.size()};
}

/// `absent` fills what the view leaves out.
template <class T>
Vector<T> on_gpu(VectorView<const double> view, int size, double absent) {
  std::vector<T> values(view.data(), view.data() + view.size());
  values.resize(size, static_cast<T>(absent));
  return {Device::cuda(), values};
}

template <class T>
struct LineArrays {
  int count;
  T* current;
  const T* anchor;
  const T* product;
  const T* lower;
  const T* upper;
};

// As in our kernel, x itself is never stored. Unlike ours, these read no step for each line.
template <class T>
__global__ void update_columns(LineArrays<T> x, const T* cost, T tau, T w) {
  const int j = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (j >= x.count) return;
  const T from = x.anchor[j] + w * (x.current[j] - x.anchor[j]);
  x.current[j] =
      2 * fmin(fmax(from - tau * (cost[j] - x.product[j]), x.lower[j]), x.upper[j]) - from;
}

template <class T>
__global__ void update_rows(LineArrays<T> y, T sigma, T w) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= y.count) return;
  const T shifted = y.current[i] - sigma * y.product[i];
  const T image = fmin(fmax(T(0), shifted + sigma * y.lower[i]), shifted + sigma * y.upper[i]);
  y.current[i] = y.anchor[i] + w * (2 * image - y.current[i] - y.anchor[i]);
}

/// A stream, with cuSPARSE at work on it.
class Queue {
 public:
  Queue() {
    CUDA_CALL(cudaStreamCreate, &stream);
    owned_[0] = owning(stream, cudaStreamDestroy);
    CUSPARSE_CALL(cusparseCreate, &handle);
    owned_[1] = owning(handle, STICTION_VENDOR_FUNCTION(cusparse(), cusparseDestroy));
    CUSPARSE_CALL(cusparseSetStream, handle, stream);
  }

  /// The time of one `work(k)` in a graph of many.
  template <class Work>
  double seconds_in_graph(Work work) const {
    cudaGraph_t graph = nullptr;
    CUDA_CALL(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
    for (int k = 0; k < kIterationsPerGraph; ++k) work(k);
    CUDA_CALL(cudaStreamEndCapture, stream, &graph);
    const auto owned_graph = owning(graph, cudaGraphDestroy);
    cudaGraphExec_t ready = nullptr;
    CUDA_CALL(cudaGraphInstantiate, &ready, graph);
    const auto owned_ready = owning(ready, cudaGraphExecDestroy);
    const auto replay = [&] {
      CUDA_CALL(cudaGraphLaunch, ready, stream);
      CUDA_CALL(cudaStreamSynchronize, stream);
    };
    replay();
    return median_of([&] { return seconds_of(replay); }, 0) / kIterationsPerGraph;
  }

  cudaStream_t stream = nullptr;
  cusparseHandle_t handle = nullptr;

 private:
  std::array<std::shared_ptr<void>, 2> owned_;
};

/// The rows or the columns: their matrix and their vectors.
template <class T>
struct Side {
  Side(const HostLines& lines, VectorView<const double> lowest, VectorView<const double> highest)
      : count(lines.count()),
        starts(Device::cuda(), lines.starts),
        indices(Device::cuda(), lines.indices),
        values(on_gpu<T>(lines.values, lines.starts.back(), 0)),
        lower(on_gpu<T>(lowest, count, -INFINITY)),
        upper(on_gpu<T>(highest, count, INFINITY)) {}

  LineArrays<T> arrays() {
    return {count, current.data(), anchor.data(), product.data(), lower.data(), upper.data()};
  }
  [[nodiscard]] int blocks() const { return (count + kUpdateThreads - 1) / kUpdateThreads; }

  int count;
  Vector<int> starts;
  Vector<int> indices;
  Vector<T> values;
  Vector<T> lower;
  Vector<T> upper;
  Vector<T> current = on_gpu<T>({}, count, 0);
  Vector<T> anchor = on_gpu<T>({}, count, 0);
  Vector<T> product = on_gpu<T>({}, count, 0);
};

/// side.product = (side's matrix) × other.current, prepared for one algorithm.
template <class T>
class Product {
 public:
  Product(const Queue& queue, Side<T>& side, Side<T>& other, cusparseSpMVAlg_t algorithm)
      : handle_(queue.handle), algorithm_(algorithm) {
    CUSPARSE_CALL(cusparseCreateCsr, &matrix_, side.count, other.count, side.values.size(),
                  side.starts.data(), side.indices.data(), side.values.data(), CUSPARSE_INDEX_32I,
                  CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, kType);
    owned_.push_back(owning(matrix_, STICTION_VENDOR_FUNCTION(cusparse(), cusparseDestroySpMat)));
    from_ = describe(other.current);
    to_ = describe(side.product);
    std::size_t bytes = 0;
    call(STICTION_VENDOR_FUNCTION(cusparse(), cusparseSpMV_bufferSize), &bytes);
    buffer_.reset(bytes + 1);
#if CUSPARSE_VERSION >= 12300
    call(STICTION_VENDOR_FUNCTION(cusparse(), cusparseSpMV_preprocess), buffer_.data());
#endif
  }

  void operator()() { call(STICTION_VENDOR_FUNCTION(cusparse(), cusparseSpMV), buffer_.data()); }

 private:
  static constexpr cudaDataType kType = sizeof(T) == sizeof(float) ? CUDA_R_32F : CUDA_R_64F;

  cusparseDnVecDescr_t describe(Vector<T>& vector) {
    cusparseDnVecDescr_t description = nullptr;
    CUSPARSE_CALL(cusparseCreateDnVec, &description, vector.size(), vector.data(), kType);
    owned_.push_back(
        owning(description, STICTION_VENDOR_FUNCTION(cusparse(), cusparseDestroyDnVec)));
    return description;
  }

  template <class Function, class Last>
  void call(Function function, Last last) const {
    const T one = 1;
    const T zero = 0;
    expect_success(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, from_, &zero,
                            to_, kType, algorithm_, last),
                   "cusparseSpMV");
  }

  cusparseHandle_t handle_;
  cusparseSpMVAlg_t algorithm_;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t from_ = nullptr;
  cusparseDnVecDescr_t to_ = nullptr;
  Vector<std::byte> buffer_{Device::cuda()};
  std::vector<std::shared_ptr<void>> owned_;
};

template <class T>
Product<T> fastest_product(const Queue& queue, Side<T>& side, Side<T>& other) {
  std::array both{Product<T>(queue, side, other, CUSPARSE_SPMV_CSR_ALG1),
                  Product<T>(queue, side, other, CUSPARSE_SPMV_CSR_ALG2)};
  const auto seconds = [&](int which) {
    return queue.seconds_in_graph([&](int) { both[which](); });
  };
  return std::move(both[seconds(0) <= seconds(1) ? 0 : 1]);
}

}  // namespace

template <class T>
std::optional<double> cusparse_iteration_seconds(const LinearProgram<double>& program) {
  if (!cusparse().installed()) return std::nullopt;
  const SparseMatrixView<double>& matrix = program.matrix;
  const HostLines rows = HostLines{static_cast<int>(matrix.rows), copy_of(matrix.starts),
                                   copy_of(matrix.indices), copy_of(matrix.values)}
                             .transposed();
  const auto step =
      static_cast<T>(1 / std::sqrt(std::inner_product(rows.values.begin(), rows.values.end(),
                                                      rows.values.begin(), 1.0)));

  const Queue queue;
  Side<T> x(rows.transposed(), program.lower, program.upper);
  Side<T> y(rows, program.row_lower, program.row_upper);
  const Vector<T> cost = on_gpu<T>(program.cost, x.count, 0);
  Product<T> multiply_columns = fastest_product(queue, x, y);
  Product<T> multiply_rows = fastest_product(queue, y, x);
  return queue.seconds_in_graph([&](int k) {
    multiply_columns();
    update_columns<<<x.blocks(), kUpdateThreads, 0, queue.stream>>>(x.arrays(), cost.data(), step,
                                                                    T(k) / T(k + 1));
    multiply_rows();
    update_rows<<<y.blocks(), kUpdateThreads, 0, queue.stream>>>(y.arrays(), step,
                                                                 T(k + 1) / T(k + 2));
  });
}

template std::optional<double> cusparse_iteration_seconds<float>(const LinearProgram<double>&);
template std::optional<double> cusparse_iteration_seconds<double>(const LinearProgram<double>&);

}  // namespace stiction::bench
