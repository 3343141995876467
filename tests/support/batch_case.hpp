#pragma once

#include <vector>

#include "support/random_case.hpp"

namespace stiction::testing {

/// A batch of dense problems that owns its arrays and its answer.
template <class T>
struct BatchCase {
  std::vector<DenseCase<double>> sources{};
  std::vector<DenseWorld> worlds{};
  std::vector<T> matrices{};
  std::vector<T> q{};
  std::vector<T> mu{};
  std::vector<T> lower{};
  std::vector<T> upper{};
  std::vector<int> scaled_by{};
  std::vector<T> impulses{};
  Layout layout = Layout::column_major;

  [[nodiscard]] DenseBatch<T> view() const {
    return {worlds, matrices, q, mu, lower, upper, scaled_by, layout};
  }

  void add(const DenseCase<double>& world) {
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    sources.push_back(world);
    worlds.push_back({{static_cast<int>(q.size()), static_cast<int>(world.q.size())},
                      std::ssize(matrices),
                      static_cast<int>(world.stride)});
    append(matrices, world.matrix);
    append(q, world.q);
    append(mu, world.mu);
    append(lower, world.lower);
    append(upper, world.upper);
    append(scaled_by, world.scaled_by);
    impulses.resize(q.size());
    layout = world.layout;
  }

  /// Solves every world, and waits for the answer.
  std::vector<Result> enqueue(ContactSolver<T>& solver, const Device& device) {
    std::vector<Result> results(worlds.size());
    solver.enqueue(view(), impulses, results);
    device.synchronize();
    return results;
  }

  [[nodiscard]] std::vector<T> impulses_of(std::size_t world) const {
    const auto first = impulses.begin() + worlds[world].rows.first;
    return {first, first + worlds[world].rows.count};
  }
};

/// A world with each of these numbers of rows or contacts.
template <class T>
BatchCase<T> random_batch(CaseShape shape, const std::vector<int>& sizes) {
  BatchCase<T> batch;
  for (const int size : sizes) {
    shape.units = size;
    ++shape.seed;
    batch.add(random_case(shape));
  }
  return batch;
}

}  // namespace stiction::testing
