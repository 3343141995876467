#include "stiction/kernels/internal/reduce.hpp"

#include <algorithm>
#include <string>

#include "reduce_backend.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::kernels {
namespace {

template <class T>
math::Operands<T> operands_of(const Reduction<T>& reduction, Memory memory) {
  const auto& [statistic, x, y] = reduction;
  if (statistic == Statistic::dot && x.size() != y.size()) {
    throw InputError("cannot take the dot product of " + std::to_string(x.size()) + " and " +
                     std::to_string(y.size()) + " elements");
  }
  if ((!x.empty() && x.memory() != memory) || (!y.empty() && y.memory() != memory)) {
    throw InputError("a vector to reduce is not in its device's memory");
  }
  return {statistic, x.data(), y.data(), static_cast<std::int64_t>(x.size())};
}

}  // namespace

template <class T>
Reducer<T>::Reducer(const Device& device)
    : backend_(device.backend() == Backend::cuda ? cuda::make_reduce_backend<T>(device)
                                                 : cpu::make_reduce_backend<T>(device)),
      staged_(device, kMostReductions) {}

template <class T>
Reducer<T>::Reducer(Reducer&& other) noexcept = default;

template <class T>
Reducer<T>& Reducer<T>::operator=(Reducer&& other) noexcept = default;

template <class T>
Reducer<T>::~Reducer() = default;

template <class T>
void Reducer<T>::reduce(std::span<const Reduction<T>> reductions, VectorView<double> results) {
  if (reductions.size() > kMostReductions) {
    throw InputError("one pass takes at most " + std::to_string(kMostReductions) +
                     " reductions, not " + std::to_string(reductions.size()));
  }
  if (results.size() != reductions.size()) {
    throw InputError("results has " + std::to_string(results.size()) + " elements for " +
                     std::to_string(reductions.size()) + " reductions");
  }
  if (reductions.empty()) return;

  math::Pass<T> pass;
  for (const Reduction<T>& reduction : reductions) {
    const math::Operands<T> operands = operands_of(reduction, staged_.memory());
    pass.reductions[pass.count++] = operands;
    pass.longest = std::max(pass.longest, operands.size);
  }
  if (results.memory() == staged_.memory()) return backend_->enqueue(pass, results.data());
  staged_.reset(results.size());
  backend_->enqueue(pass, staged_.data());
  staged_.copy_to(results);
}

template class Reducer<float>;
template class Reducer<double>;

}  // namespace stiction::kernels
