#include "io/global_form.hpp"

#include <Eigen/SparseCore>
#include <Eigen/SparseLU>
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "io/parts.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

using Matrix = Eigen::SparseMatrix<double>;
using Factors = Eigen::SparseLU<Matrix>;
using Triplets = std::vector<Eigen::Triplet<double>>;

/// A solve with M that is off by more than this leaves W too uncertain for any useful tolerance.
constexpr double kMaxSolveError = 1e-4;

/// The error of one solve is only a sample of that of the others.
constexpr double kSafetyFactor = 10;

Matrix to_eigen(Triplets entries, Eigen::Index rows, Eigen::Index columns) {
  Matrix matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

/// Rounding rarely leaves a singular matrix an exactly zero pivot, so solve for a known x. It is
/// scaled by the diagonal, so that masses of very different sizes do not count as ill-conditioning.
double solve_error(const Matrix& mass, const Factors& factors) {
  const Eigen::ArrayXd diagonal = Eigen::VectorXd(mass.diagonal()).array().abs();
  const Eigen::ArrayXd scale = (diagonal > 0).select(diagonal.sqrt(), 1);
  const auto size = static_cast<double>(mass.rows());
  const Eigen::ArrayXd pattern = Eigen::ArrayXd::LinSpaced(mass.rows(), 1, size).sin();
  const Eigen::MatrixXd x = factors.solve(Eigen::MatrixXd(mass * (pattern / scale).matrix()));
  return (x.col(0).array() * scale - pattern).abs().maxCoeff<Eigen::PropagateNaN>();
}

/// LU, because an M that was stored as one triangle is not symmetric. Returns a solve's error.
double factorize(const Matrix& mass, Factors& factors) {
  factors.compute(mass);
  if (factors.lastErrorMessage().find("MEMORY") != std::string::npos) throw std::bad_alloc();
  if (factors.info() != Eigen::Success) refuse("M is singular");
  const double error = solve_error(mass, factors);
  if (std::isnan(error) || error > kMaxSolveError) {
    refuse("M is singular or nearly so: a solve with it is off by {:.1e}", error);
  }
  return error;
}

// SparseLU never returns from a matrix with hardly any entries.
void refuse_zero_columns(const SparseMatrix& mass) {
  std::size_t filled = 0;
  for (const Entry& entry : mass.entries) filled += entry.column == filled ? 1 : 0;
  if (filled < mass.columns) refuse("M is singular: its column {} is zero", filled);
}

/// Parts with about equally many contacts, as one system. Since M does not couple them, one solve
/// serves a contact of each; a part with far more would make all the others pay for its solves.
///
/// A port is one contact at one part, and has columns of H to itself.
struct Group {
  std::vector<int> parts{};
  int ports = 0;
  std::size_t most_contacts = 0;
  std::vector<double> f{};
  Triplets mass{};
  Triplets h{};
};

class Elimination {
 public:
  Elimination(const StoredProblem& problem, const std::function<void(const Entry&)>& add)
      : problem_(problem), global_(std::get<GlobalForm>(problem.form)), add_(add) {}

  Reduction run() && {
    refuse_zero_columns(global_.mass);
    form_groups();
    for (auto& [size, group] : groups_) eliminate(std::move(group));
    return std::move(reduction_);
  }

 private:
  Group& group_of(int part) { return groups_[std::bit_width(parts_.contacts[part].size())]; }

  void form_groups() {
    for (int part = 0; part < std::ssize(parts_.contacts); ++part) {
      Group& group = group_of(part);
      group.parts.push_back(part);
      first_port_.push_back(group.ports);
      group.ports += static_cast<int>(parts_.contacts[part].size());
      group.most_contacts = std::max(group.most_contacts, parts_.contacts[part].size());
    }
    std::vector<int> place;  // of each freedom within its group
    for (std::size_t freedom = 0; freedom < global_.f.size(); ++freedom) {
      std::vector<double>& f = group_of(parts_.of_freedom[freedom]).f;
      place.push_back(static_cast<int>(f.size()));
      f.push_back(global_.f[freedom]);
    }
    for (const auto& [row, column, value] : global_.mass.entries) {
      group_of(parts_.of_freedom[row]).mass.emplace_back(place[row], place[column], value);
    }
    for (const auto& [row, column, value] : global_.h.entries) {
      const int part = parts_.of_freedom[row];
      const std::vector<int>& contacts = parts_.contacts[part];
      const auto rank =
          std::lower_bound(contacts.begin(), contacts.end(), contact_of(problem_, column)) -
          contacts.begin();
      group_of(part).h.emplace_back(place[row], port_row(part, rank) + column % dimension_, value);
    }
  }

  [[nodiscard]] int port_row(int part, std::size_t rank) const {
    return dimension_ * (first_port_[part] + static_cast<int>(rank));
  }

  /// Calls `visit(file_row, port_row)` for each row of each contact at a part.
  template <class Visit>
  void for_each_row(int part, const Visit& visit) const {
    int at = port_row(part, 0);
    for (const int contact : parts_.contacts[part]) {
      for (int k = 0; k < dimension_; ++k)
        visit(static_cast<std::uint32_t>(dimension_ * contact + k), at++);
    }
  }

  void eliminate(Group group) {
    const auto freedoms = std::ssize(group.f);
    Factors factors;
    const double error = factorize(to_eigen(std::move(group.mass), freedoms, freedoms), factors);
    reduction_.uncertainty = std::max(
        reduction_.uncertainty, kSafetyFactor * (error + std::numeric_limits<double>::epsilon()));
    const Matrix h = to_eigen(std::move(group.h), freedoms, dimension_ * group.ports);
    const auto port_velocities = [&](const Eigen::MatrixXd& impulses) -> Eigen::MatrixXd {
      return h.transpose() * Eigen::MatrixXd(factors.solve(impulses));
    };

    const Eigen::MatrixXd free = port_velocities(Eigen::VectorXd::Map(group.f.data(), freedoms));
    for (const int part : group.parts) {
      for_each_row(part, [&](std::uint32_t row, int at) { reduction_.q[row] += free(at, 0); });
    }
    for (std::size_t rank = 0; rank < group.most_contacts; ++rank) {
      std::erase_if(group.parts, [&](int part) { return parts_.contacts[part].size() <= rank; });
      add_columns(group.parts, rank, port_velocities(unit_impulses(h, group.parts, rank)));
    }
  }

  /// On the freedoms, from each row of the contact with this rank at each part.
  [[nodiscard]] Eigen::MatrixXd unit_impulses(const Matrix& h, const std::vector<int>& parts,
                                              std::size_t rank) const {
    Eigen::MatrixXd impulses = Eigen::MatrixXd::Zero(h.rows(), dimension_);
    for (const int part : parts) {
      for (int k = 0; k < dimension_; ++k) impulses.col(k) += h.col(port_row(part, rank) + k);
    }
    return impulses;
  }

  void add_columns(const std::vector<int>& parts, std::size_t rank,
                   const Eigen::MatrixXd& velocities) const {
    for (const int part : parts) {
      const auto first = static_cast<std::uint32_t>(dimension_ * parts_.contacts[part][rank]);
      for_each_row(part, [&](std::uint32_t row, int at) {
        for (int k = 0; k < dimension_; ++k) {
          if (velocities(at, k) != 0) add_({row, first + k, velocities(at, k)});
        }
      });
    }
  }

  const StoredProblem& problem_;
  const GlobalForm& global_;
  const std::function<void(const Entry&)>& add_;
  int dimension_ = rows_per_contact(problem_);
  Parts parts_ = find_parts(problem_);
  std::vector<int> first_port_;  // of each part, within its group
  std::map<std::size_t, Group> groups_;
  Reduction reduction_{global_.w};
};

}  // namespace

Reduction reduce_to_local(const StoredProblem& problem,
                          const std::function<void(const Entry&)>& add) {
  return Elimination(problem, add).run();
}

}  // namespace stiction::io
