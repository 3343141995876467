#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <vector>

namespace stiction::bench {

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// For work on the calling thread. It leaves out the time that other programs had the core.
template <class Work>
double cpu_seconds_of(Work work) {
  const double start = thread_cpu_seconds();
  work();
  return thread_cpu_seconds() - start;
}

inline double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// The median of what `measure` returns, over as many calls as fit in `budget` seconds, from 3
/// to 25.
template <class Measure>
double median_of(Measure measure, double budget = 0.15) {
  std::vector<double> values;
  for (double spent = 0; values.size() < 3 || (values.size() < 25 && spent < budget);) {
    spent += seconds_of([&] { values.push_back(measure()); });
  }
  return median(values);
}

}  // namespace stiction::bench
