#include "contact/sparse_input.hpp"

#include <algorithm>

#include "contact/vector_faults.hpp"
#include "messages.hpp"

namespace stiction {
namespace {

// The row starts of a problem without contacts, which may leave them out.
constexpr int kNoBlocks = 0;

}  // namespace

template <class T>
SparseInput<T>::SparseInput(const SparseFrictionProblem<T>& given, VectorView<const T> warm_start)
    : problem(given), impulses(warm_start) {
  BlockMatrixView<T>& matrix = problem.matrix;
  const std::size_t contacts = problem.mu.size();
  const std::size_t blocks = matrix.columns.size();
  require_at_most("mu", contacts, kMaxSparseContacts);
  require_at_most("columns", blocks, kMaxSparseBlocks);
  if (contacts == 0 && matrix.row_starts.empty()) matrix.row_starts = {&kNoBlocks, 1};
  require_size("mu", problem.mu, contacts, "contacts");
  require_size("row_starts", matrix.row_starts, contacts + 1,
               "starts: one for each entry of mu, and the end of the last row");
  require_size("columns", matrix.columns, blocks, "blocks");
  require_size("values", matrix.values, kernels::kBlockEntries * blocks,
               "values: nine for each entry of columns");
  require_size("q", problem.q, 3 * contacts, "rows");
  require_size("impulses", impulses, 3 * contacts, "rows");
}

template <class T>
policy::Shape SparseInput<T>::shape() const {
  const auto& [row_starts, columns, values] = problem.matrix;
  return {.form = policy::Shape::Form::sparse,
          .rows = problem.q.size(),
          .constraints = problem.mu.size(),
          .entries = values.size(),
          .scalar_bytes = sizeof(T),
          .touches_device =
              any_on_device(row_starts, columns, values, problem.q, problem.mu, impulses)};
}

template <class T>
kernels::SparseProblem<T> SparseInput<T>::form(Staging& staging) const {
  return {.contacts = static_cast<int>(problem.mu.size()),
          .capacity = static_cast<int>(problem.matrix.columns.size()),
          .row_starts = staging.read(problem.matrix.row_starts),
          .columns = staging.read(problem.matrix.columns),
          .values = staging.read(problem.matrix.values),
          .q = staging.read(problem.q),
          .mu = staging.read(problem.mu)};
}

template <class T>
std::string describe(const kernels::SparseProblem<T>& form, const kernels::Fault& fault) {
  using Kind = kernels::Fault::Kind;
  const int i = fault.index;
  const auto row = [&] {
    const int* starts = form.row_starts;
    return std::upper_bound(starts, starts + form.contacts + 1, i) - starts - 1;
  };
  switch (fault.kind) {
    case Kind::row_starts:
      return sentence("row_starts[", i, "] is ", form.row_starts[i],
                      ", but the starts must begin at 0, never fall, and not pass the ",
                      form.capacity, " entries of columns");
    case Kind::columns:
      return sentence("columns[", i, "] is ", form.columns[i], ", but the columns of row ", row(),
                      " must ascend without repeats, from 0 to at most ", form.contacts - 1);
    case Kind::matrix:
      return sentence("values[", form.block(i) + fault.column - form.values, "], in block (", row(),
                      ", ", form.columns[i], "), is ", form.block(i)[fault.column],
                      ", but must be finite");
    default:
      return describe_vectors(fault, form.q, form.mu, form.impulses);
  }
}

template std::string describe(const kernels::SparseProblem<float>&, const kernels::Fault&);
template std::string describe(const kernels::SparseProblem<double>&, const kernels::Fault&);
template struct SparseInput<float>;
template struct SparseInput<double>;

}  // namespace stiction
