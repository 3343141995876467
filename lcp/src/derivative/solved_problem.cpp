#include "derivative/solved_problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "contact/checked_error.hpp"
#include "contact/methods/assembled_system.hpp"
#include "messages.hpp"

namespace stiction::derivative {
namespace {

template <class T>
MatrixShape shape_of(const kernels::DenseProblem<T>& form, std::size_t entries) {
  return {.entries = entries, .layout = form.layout};
}

template <class T>
MatrixShape shape_of(const kernels::SparseProblem<T>& form, std::size_t entries) {
  return {.entries = entries,
          .row_starts = {form.row_starts, form.row_starts + form.contacts + 1},
          .columns = {form.columns, form.columns + form.capacity}};
}

template <class Input>
SolvedProblem copy_if_solved(const Input& input, const Device& device, double tolerance) {
  if (input.shape().touches_device && device.backend() == Backend::cpu) {
    throw InputError("the problem has arrays in device memory, but the device is the CPU");
  }
  const auto impulses = finite_copy("impulses", input.impulses, device);
  Staging copies(Device::cpu(1), device);
  const auto form = input.form(copies);
  if (input.shape().touches_device) device.synchronize();
  std::vector<int> islands;
  const double error = checked_error(form, impulses, ErrorMeasure::scaled, &islands);
  if (!(error <= tolerance && std::isfinite(error))) {
    throw InputError(sentence("the impulses do not solve the problem: their error is ", error,
                              ", and the derivative's tolerance is ", tolerance));
  }
  const HostOperator host(form, impulses.size());
  std::vector<int> all(host.op.constraints());
  std::iota(all.begin(), all.end(), 0);
  methods::SystemAssembler assembler(host, all);
  methods::require_room_for_system(assembler.most_entries());
  return {assembler.assemble(),
          {impulses.begin(), impulses.end()},
          std::move(islands),
          error,
          shape_of(form, input.shape().entries)};
}

}  // namespace

template <class T>
void MatrixShape::write_outer_product(const Values& a, const Values& b, T* out) const {
  const auto write = [](std::span<const double> lines, std::span<const double> across, T* next) {
    for (const double line : lines) {
      for (const double factor : across) *next++ = static_cast<T>(line * factor);
    }
    return next;
  };
  if (row_starts.empty()) {
    layout == Layout::row_major ? write(a, b, out) : write(b, a, out);
    return;
  }
  T* next = out;
  for (std::size_t row = 0; row + 1 < row_starts.size(); ++row) {
    for (int k = row_starts[row]; k < row_starts[row + 1]; ++k) {
      next = write({&a[3 * row], 3}, {&b[3 * columns[k]], 3}, next);
    }
  }
  std::fill(next, out + entries, T{0});
}

template <class T>
std::vector<T> finite_copy(const char* name, VectorView<const T> view, const Device& device) {
  std::vector<T> copy(view.size());
  detail::copy(device, detail::as_bytes(view), detail::as_bytes(VectorView<T>(copy)));
  const auto bad = std::find_if(copy.begin(), copy.end(), [](T v) { return !std::isfinite(v); });
  if (bad != copy.end()) {
    throw InputError(
        sentence(name, '[', bad - copy.begin(), "] is ", *bad, ", but must be finite"));
  }
  return copy;
}

template <class T>
SolvedProblem checked_copy(const DenseInput<T>& input, const Device& device, double tolerance) {
  SolvedProblem solved = copy_if_solved(input, device, tolerance);
  solved.boxed = input.law == kernels::Law::bounded;
  return solved;
}

template <class T>
SolvedProblem checked_copy(const SparseInput<T>& input, const Device& device, double tolerance) {
  return copy_if_solved(input, device, tolerance);
}

template void MatrixShape::write_outer_product(const Values&, const Values&, float*) const;
template void MatrixShape::write_outer_product(const Values&, const Values&, double*) const;
template std::vector<float> finite_copy(const char*, VectorView<const float>, const Device&);
template std::vector<double> finite_copy(const char*, VectorView<const double>, const Device&);
template SolvedProblem checked_copy(const DenseInput<float>&, const Device&, double);
template SolvedProblem checked_copy(const DenseInput<double>&, const Device&, double);
template SolvedProblem checked_copy(const SparseInput<float>&, const Device&, double);
template SolvedProblem checked_copy(const SparseInput<double>&, const Device&, double);

}  // namespace stiction::derivative
