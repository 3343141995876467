#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace stiction::bench {

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of what `measure` returns, over as many calls as fit in `budget` seconds, from 3
/// to 25.
template <class Measure>
double median_of(Measure measure, double budget = 0.15) {
  std::vector<double> values;
  for (double spent = 0; values.size() < 3 || (values.size() < 25 && spent < budget);) {
    spent += seconds_of([&] { values.push_back(measure()); });
  }
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace stiction::bench
