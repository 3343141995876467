#include "contact/dense_input.hpp"

#include "contact/vector_faults.hpp"
#include "messages.hpp"

namespace stiction {

template <class T>
DenseInput<T>::DenseInput(kernels::Law kind, MatrixView<T> w, VectorView<const T> offset,
                          VectorView<const T> warm_start)
    : law(kind), matrix(w), q(offset), impulses(warm_start) {
  const std::size_t n = matrix.rows();
  if (matrix.columns() != n) {
    throw InputError(sentence("matrix is ", n, " by ", matrix.columns(), ", but must be square"));
  }
  if (n > kMaxDenseRows) {
    throw InputError(sentence("matrix has ", n, " rows, past the limit of ", kMaxDenseRows));
  }
  if (matrix.stride() < n) {
    throw InputError(sentence("matrix has stride ", matrix.stride(), ", less than its size ", n));
  }
  if (n > 0 && matrix.data() == nullptr) throw InputError("matrix is a null pointer");
  require_size("q", q, n, "rows");
  require_size("impulses", impulses, n, "rows");
}

template <class T>
DenseInput<T>::DenseInput(const Lcp<T>& problem, VectorView<const T> warm_start)
    : DenseInput(kernels::Law::unilateral, problem.matrix, problem.q, warm_start) {}

template <class T>
DenseInput<T>::DenseInput(const BoxedLcp<T>& problem, VectorView<const T> warm_start)
    : DenseInput(kernels::Law::bounded, problem.matrix, problem.q, warm_start) {
  lower = problem.lower;
  upper = problem.upper;
  scaled_by = problem.scaled_by;
  require_size("lower", lower, q.size(), "rows");
  require_size("upper", upper, q.size(), "rows");
  if (!scaled_by.empty()) require_size("scaled_by", scaled_by, q.size(), "rows");
}

template <class T>
DenseInput<T>::DenseInput(const FrictionProblem<T>& problem, VectorView<const T> warm_start)
    : DenseInput(kernels::Law::coulomb, problem.matrix, problem.q, warm_start) {
  if (q.size() % 3 != 0) {
    throw InputError(sentence("matrix has ", q.size(), " rows, but each contact has three"));
  }
  mu = problem.mu;
  require_size("mu", mu, q.size() / 3, "contacts");
}

template <class T>
policy::Shape DenseInput<T>::shape() const {
  return {.rows = q.size(),
          .constraints = law == kernels::Law::coulomb ? mu.size() : q.size(),
          .entries = q.size() * q.size(),
          .scalar_bytes = sizeof(T),
          .lcp = law == kernels::Law::unilateral,
          .touches_device = any_on_device(matrix, q, impulses, lower, upper, scaled_by, mu)};
}

template <class T>
kernels::DenseProblem<T> DenseInput<T>::form(Staging& staging) const {
  const MatrixView<T> w = staging.read(matrix);
  return {.law = law,
          .layout = matrix.layout(),
          .symmetric = matrix.symmetric(),
          .rows = static_cast<int>(q.size()),
          .stride = static_cast<std::int64_t>(w.stride()),
          .matrix = w.data(),
          .q = staging.read(q),
          .lower = staging.read(lower),
          .upper = staging.read(upper),
          .scaled_by = staging.read(scaled_by),
          .mu = staging.read(mu)};
}

// NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker): a fault names only an array that exists.
template <class T>
std::string describe(const kernels::DenseProblem<T>& form, const kernels::Fault& fault) {
  using Kind = kernels::Fault::Kind;
  const int i = fault.index;
  switch (fault.kind) {
    case Kind::matrix:
      return sentence("matrix(", i, ", ", fault.column, ") is ", form.at(i, fault.column),
                      ", but must be finite");
    case Kind::bounds:
      return sentence("lower[", i, "] is ", form.lower[i], " and upper[", i, "] is ", form.upper[i],
                      ", so no finite impulse lies between them");
    case Kind::scaled_by:
      return sentence("scaled_by[", i, "] is ", form.scaled_by[i],
                      ", but must be -1 or the index of another row");
    default:
      return describe_vectors(fault, form.q, form.mu, form.impulses);
  }
}
// NOLINTEND(clang-analyzer-core.NonNullParamChecker)

template std::string describe(const kernels::DenseProblem<float>&, const kernels::Fault&);
template std::string describe(const kernels::DenseProblem<double>&, const kernels::Fault&);
template struct DenseInput<float>;
template struct DenseInput<double>;

}  // namespace stiction
