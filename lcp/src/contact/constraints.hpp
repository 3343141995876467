#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <span>
#include <vector>

#include "available_memory.hpp"
#include "contact/body_input.hpp"
#include "messages.hpp"
#include "stiction/kernels/internal/linearise.hpp"
#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/lcp/certificate.hpp"

namespace stiction {

/// One checked world, and for each of its bodies the constraints that can move it.
class Constraints {
 public:
  template <class T>
  explicit Constraints(const BodyProblem<T>& problem) {
    require_one_world(problem.worlds, "assembly");
    require_usable_arrays(problem);
    if (has_device_arrays(problem)) throw InputError("assembly needs its arrays in host memory");
    const auto count = static_cast<double>(problem.contacts.size() + problem.rows.size());
    require_memory(count * sizeof(kernels::Linearised), "the Jacobian");
    std::vector<T> impulses(problem.impulse_count());
    solution_error(problem, impulses);  // throws for any bad value

    std::vector<Twist<T>> velocities(problem.bodies.size());
    const kernels::BodyForm<T> form = BodyInput<T>(problem, impulses, velocities).in_place();
    world_ = form.world(0);
    all_ = kernels::linearise(form);
    at_body_.resize(problem.bodies.size());
    for (int index = 0; index < size(); ++index) {
      for (const kernels::Linearised::Side& side : all_[index].sides) {
        if (side.body != kGround) at_body_[side.body].push_back(index);
      }
    }
  }

  [[nodiscard]] const World& world() const { return world_; }
  [[nodiscard]] int size() const { return static_cast<int>(all_.size()); }
  [[nodiscard]] const kernels::Linearised& operator[](int index) const { return all_[index]; }

  /// Appends the columns of a constraint's blocks, in ascending order.
  void add_neighbours(int index, std::vector<int>& columns) const {
    const auto a = at(all_[index].sides[0].body);
    const auto b = at(all_[index].sides[1].body);
    std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(columns));
  }

  /// At most twice the true count, and known at once however large it is.
  [[nodiscard]] double most_blocks() const {
    double blocks = 0;
    for (const std::vector<int>& some : at_body_) blocks += std::pow(some.size(), 2);
    return blocks;
  }

  [[nodiscard]] std::array<double, kernels::kBlockEntries> block(int row, int column) const {
    std::array<double, kernels::kBlockEntries> entries = coupling(all_[row], all_[column]);
    for (int k = 0; k < 3 && row == column; ++k) entries[4 * k] += all_[row].compliance[k];
    return entries;
  }

 private:
  [[nodiscard]] std::span<const int> at(int body) const {
    return body == kGround ? std::span<const int>() : at_body_[body];
  }

  World world_;
  std::vector<kernels::Linearised> all_;
  std::vector<std::vector<int>> at_body_;
};

}  // namespace stiction
