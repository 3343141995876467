#include "joint_space/whitening.hpp"

#include <algorithm>
#include <cmath>

#include "joint_space/constants.hpp"
#include "joint_space/exact_sums.hpp"
#include "messages.hpp"

namespace stiction::joint_space {

namespace joint = kernels::joint;

void Whitening::factor(const Problem& problem) {
  blocks_.resize(problem.blocks());
  block_of_.resize(problem.freedoms());
  for (int block = 0; block < problem.blocks(); ++block) {
    const int first = problem.block_starts[block];
    blocks_[block] = {.size = problem.block_starts[block + 1] - first};
    std::fill_n(block_of_.begin() + first, size_of(block), block);
  }
  find_touches(problem);
  load(problem);
  doubts_.resize(problem.freedoms());
  const double* mass = problem.mass.data();
  for (int block = 0; block < problem.blocks(); ++block) {
    const int failed = kernels_.whiten(augmented(block), size_of(block), problem.meter);
    require_that(failed < 0, "the mass matrix is not positive definite, at row ",
                 problem.block_starts[block] + failed);
    blocks_[block].condition = bound_condition(block, mass);
    mass += std::size_t{1} * size_of(block) * size_of(block);
  }
  find_diagonal(problem);
}

void Whitening::find_touches(const Problem& problem) {
  const kernels::math::RowLayout layout = problem.layout();
  touches_.clear();
  touch_starts_.resize(problem.constraints() + 1);
  sizes_.resize(problem.rows());
  double largest = 0;
  for (int constraint = 0, row = 0; constraint < problem.constraints(); ++constraint) {
    problem.count_rows(constraint);
    const int width = layout.width_of(constraint);
    for (const int end = row + width; row < end; ++row) {
      double size = 0;
      for (int at = problem.starts[row]; at < problem.starts[row + 1]; ++at) {
        size = std::max(size, std::abs(problem.values[at]));
        const int block = block_of_[problem.columns[at]];
        Block& own = blocks_[block];
        if (own.constraint == constraint) continue;
        own.constraint = constraint;
        touches_.push_back({block, own.places});
        own.places += width;
      }
      sizes_[row] = size;
      largest = std::max(largest, size);
    }
    touch_starts_[constraint + 1] = static_cast<int>(touches_.size());
  }
  require_that(largest == 0 || joint::is_fair_scale(largest), "the largest entry of J is ", largest,
               ", which is too far from 1 for float64: choose other units");
  // As among bodies, unit axes set the scale of J, and a long lever arm must not raise it.
  const double zero =
      std::min(largest, 1.0) *
      std::sqrt(problem.in_float ? kernels::kZeroDiagonal<float> : kernels::kZeroDiagonal<double>);
  for (double& size : sizes_) size = size > zero ? size : 0;
}

void Whitening::load(const Problem& problem) {
  std::size_t entries = 0;
  for (Block& block : blocks_) {
    block.offset = entries;
    entries += std::size_t{1} * (block.size + 1) * (padded(block.size) + padded(block.places));
  }
  problem.meter.refill(storage_, entries);
  const double* mass = problem.mass.data();
  for (int block = 0; block < problem.blocks(); ++block) {
    const Rows own = augmented(block);
    const int size = size_of(block);
    problem.meter.count(std::int64_t{size} * size);
    for (int i = 0; i < size; ++i, mass += size) {
      require_that(mass[i] <= 0 || joint::is_fair_scale(mass[i]), "the mass matrix has ", mass[i],
                   " on its diagonal, which is too far from 1 for float64: choose other units");
      std::copy_n(mass, i + 1, own[i]);
    }
  }
  const kernels::math::RowLayout layout = problem.layout();
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    const int first_row = layout.first_row_of(constraint);
    for (const auto [block, place] : touches(constraint)) {
      problem.count_rows(constraint);
      const Rows own = transposed(block);
      const int first = problem.block_starts[block];
      const auto size = static_cast<unsigned>(size_of(block));
      for (int k = 0; k < layout.width_of(constraint); ++k) {
        const int row = first_row + k;
        const int end = sizes_[row] > 0 ? problem.starts[row + 1] : 0;
        for (int at = problem.starts[row]; at < end; ++at) {
          const int freedom = problem.columns[at] - first;
          if (static_cast<unsigned>(freedom) < size) own[freedom][place + k] += problem.values[at];
        }
      }
    }
  }
}

void Whitening::find_diagonal(const Problem& problem) {
  for (int block = 0; block < problem.blocks(); ++block) {
    const Rows own = transposed(block);
    double* __restrict squares = own[size_of(block)];
    const int places = padded(blocks_[block].places);
    for (int i = 0; i < size_of(block); ++i) {
      problem.meter.count(places);
      const double* __restrict line = own[i];
      for (int place = 0; place < places; ++place) squares[place] += line[place] * line[place];
    }
  }
  const kernels::math::RowLayout layout = problem.layout();
  diagonal_.assign(problem.rows(), 0);
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    problem.count_rows(constraint);
    double* sums = diagonal_.data() + layout.first_row_of(constraint);
    for (const auto [block, place] : touches(constraint)) {
      const double* squares = transposed(block)[size_of(block)] + place;
      for (int k = 0; k < layout.width_of(constraint); ++k) sums[k] += squares[k];
    }
  }
}

// With D = √diag M, the entries of L⁻ᵀD 1 can only grow if every term of the substitution is made
// to add. The sum of their squares then bounds each Mᵢᵢ (M⁻¹)ᵢᵢ.
double Whitening::bound_condition(int block, const double* mass) {
  const Rows root = augmented(block);
  const int size = size_of(block);
  double* __restrict v = doubts_.data();
  for (int i = 0; i < size; ++i) v[i] = std::sqrt(mass[std::size_t{1} * i * (size + 1)]);
  double sum = 0;
  for (int k = size - 1; k >= 0; --k) {
    const double own = v[k] * root[k][k];
    for (int i = 0; i < k; ++i) v[i] += std::abs(root[k][i]) * own;
    sum += own * own;
  }
  return sum;
}

bool Whitening::refine(int block, const double* mass, const CompensatedSum* forces, double* v,
                       double* correction) {
  constexpr double kRounding = kernels::math::kRoundingOfTerms<double>;
  const int size = size_of(block);
  double last = 1;
  for (int round = 0; round < joint::kMostRefinements; ++round) {
    for (int i = 0; i < size; ++i) {
      const auto entry = [=](int j) { return mass[std::max(i, j) * size + std::min(i, j)]; };
      correction[i] = joint::exact_residual(forces[i], entry, size, v);
    }
    solve_block(block, correction);
    double moved = 0;
    double whole = 0;
    for (int i = 0; i < size; ++i) {
      const double weight = std::sqrt(mass[std::size_t{1} * i * (size + 1)]);
      v[i] += correction[i];
      moved += weight * std::abs(correction[i]);
      whole += weight * std::abs(v[i]);
    }
    // The error shrinks by about the same factor in each round.
    const double share = whole > 0 ? moved / whole : 0;
    if (share * share <= kRounding * last) return true;
    last = share;
  }
  return false;
}

std::span<const double> Whitening::respond(const Problem& problem, const double* x,
                                           double tolerance, double* change) {
  const auto is_delicate = [&](const Block& block) {
    return block.size > 1 && joint::needs_exact_sums(block.condition, tolerance);
  };
  std::fill_n(change, problem.freedoms(), 0);
  problem.add_forces(x, 1, change);
  solve_mass(change);
  if (std::ranges::none_of(blocks_, is_delicate)) return {};

  forces_.assign(problem.freedoms(), {});
  for (int row = 0; row < problem.rows(); ++row) {
    for (int at = problem.starts[row]; at < problem.starts[row + 1] && x[row] != 0; ++at) {
      forces_[problem.columns[at]].add_product(problem.values[at], x[row]);
    }
  }
  assign_zeros(doubts_, problem.freedoms());
  bool is_doubtful = false;
  const double* mass = problem.mass.data();
  for (int block = 0; block < problem.blocks(); ++block) {
    const int first = problem.block_starts[block];
    const int size = size_of(block);
    if (is_delicate(blocks_[block])) {
      if (refine(block, mass, &forces_[first], change + first, &doubts_[first])) {
        std::fill_n(&doubts_[first], size, 0);
      } else {
        is_doubtful = true;
      }
    }
    mass += std::size_t{1} * size * size;
  }
  return is_doubtful ? doubts_ : std::span<const double>();
}

void Whitening::solve_block(int block, double* v) {
  const Rows root = augmented(block);
  const int size = size_of(block);
  for (int k = size - 1; k >= 0; --k) {
    const double own = v[k] *= root[k][k];
    for (int i = 0; i < k; ++i) v[i] -= root[k][i] * own;
  }
  for (int k = 0; k < size; ++k) {
    const double own = v[k] *= root[k][k];
    for (int i = k + 1; i < size; ++i) v[i] -= root[i][k] * own;
  }
}

void Whitening::solve_mass(double* v) {
  for (int block = 0; block < static_cast<int>(blocks_.size()); ++block) {
    solve_block(block, v);
    v += size_of(block);
  }
}

}  // namespace stiction::joint_space
