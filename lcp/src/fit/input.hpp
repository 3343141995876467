#pragma once

#include "fit/samples.hpp"
#include "stiction/lcp/fit.hpp"

namespace stiction::fits {

/// Checks and copies a fit's data, which must suit `coefficients`. `device` fetches arrays in
/// device memory. Throws InputError, naming the field and the index.
template <class T>
Samples checked_samples(const NormFit<T>& fit, VectorView<T> coefficients, const Device& device);

template <class T>
Samples checked_samples(const LogisticFit<T>& fit, VectorView<T> coefficients,
                        const Device& device);

}  // namespace stiction::fits
