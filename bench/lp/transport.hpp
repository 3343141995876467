#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "stiction/lcp/program.hpp"

namespace stiction::bench {

/// The cheapest way to carry goods from `sites` random places in a square to as many others, at a
/// cost of the distance. It has a variable for each pair, and an equation for each place.
class Transport {
 public:
  explicit Transport(int sites) : amounts_(std::size_t{2} * sites) {
    std::mt19937 random(1);
    const auto draw = [&random] { return 1 + 99.0 * static_cast<double>(random()) / 0x1p32; };
    std::vector<double> east(amounts_.size());
    std::vector<double> north(amounts_.size());
    double supply = 0;
    double demand = 0;
    for (int place = 0; place < 2 * sites; ++place) {
      east[place] = draw();
      north[place] = draw();
      amounts_[place] = draw();
      (place < sites ? supply : demand) += amounts_[place];
    }
    for (int to = sites; to < 2 * sites; ++to) amounts_[to] *= supply / demand;

    for (int from = 0; from < sites; ++from) {
      for (int to = sites; to < 2 * sites; ++to) {
        cost_.push_back(std::hypot(east[to] - east[from], north[to] - north[from]));
        indices_.insert(indices_.end(), {from, to});
        starts_.push_back(static_cast<int>(indices_.size()));
      }
    }
    ones_.assign(indices_.size(), 1);
    zeros_.assign(cost_.size(), 0);
  }

  [[nodiscard]] LinearProgram<double> view() const {
    return {
        .cost = cost_,
        .matrix = {amounts_.size(), cost_.size(), starts_, indices_, ones_, Layout::column_major},
        .row_lower = amounts_,
        .row_upper = amounts_,
        .lower = zeros_};
  }

 private:
  std::vector<double> amounts_;
  std::vector<double> cost_;
  std::vector<int> starts_{0};
  std::vector<int> indices_;
  std::vector<double> ones_;
  std::vector<double> zeros_;
};

}  // namespace stiction::bench
