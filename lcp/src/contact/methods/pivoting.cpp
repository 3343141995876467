#include "contact/methods/pivoting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace stiction::methods {
namespace {

using kernels::cpu::HostSearch;

// Paths are rarely longer than a few pivots a row, but contrived ones double with each row.
constexpr int kPivotsPerRow = 20;
constexpr int kExtraPivots = 2000;
constexpr double kCostOfTableauEntry = 1e-9;
// Enough for all the cones of a dozen rows, and with pruning for most problems of a few dozen.
constexpr double kSearchCost = 0.5;
constexpr double kMostSearchBytes = 64e6;

// Relative to the largest of its kind, a smaller value is taken for a rounded zero.
constexpr double kNegligible = 1e-11;
// A proof may lean on this much of each entry of M, and must survive that much of each entry of q.
constexpr double kMatrixSlack = 64 * std::numeric_limits<double>::epsilon();
constexpr double kMargin = 1e-9;

double pivot_cost(int n) { return kCostOfTableauEntry * (2.0 * n * n + 200); }

int most_pivots(int n) { return kPivotsPerRow * n + kExtraPivots; }

void offer(const Tableau& tableau, PivotingMemory& memory, HostSearch& search) {
  tableau.find_point(memory.point, memory.scratch);
  const int rows = search.island().constraints();
  for (int i = 0; i < rows; ++i) search.iterates().x[i] = {memory.point[rows + i], 0, 0};
  search.update_velocities();
  search.offer(Method::lemke);
}

// Each variable that leaves lets its complement enter, so every pair but one stays complementary.
// The path ends in a solution when the artificial variable leaves, or else in a ray.
void follow_lemke_path(PivotingMemory& memory, HostSearch& search) {
  Tableau& tableau = memory.tableaux.front();
  tableau.start(memory.lcp);
  for (int left = most_pivots(tableau.size()); left > 0; --left) {
    const int gone = tableau.last_to_leave();
    if (gone < 0 || gone == tableau.artificial()) break;
    if (!search.allows_iteration()) return;
    if (!tableau.enter(tableau.complement(gone))) break;
  }
  offer(tableau, memory, search);
}

// Farkas's lemma, against M and q themselves. Any w, z ≥ 0 with w - M z = q would give
//
//   y·q = y·w - (Mᵀy)·z ≤ 0
//
// if y_i ≤ 0 and (Mᵀy)_i ≥ 0 wherever w_i and z_i are not held at 0. So y·q > 0 rules them out.
bool rules_out(const DenseLcp& lcp, const std::vector<bool>& held, const Values& y) {
  const int n = lcp.rows();
  double gap = 0;
  for (int i = 0; i < n; ++i) {
    gap += y[i] * lcp.q[i] - kMargin * std::abs(y[i] * lcp.q[i]);
    double product = 0;
    for (int k = 0; k < n; ++k) {
      const double term = lcp.entry(k, i) * y[k];
      product += term + kMatrixSlack * std::abs(term);
    }
    if (!(held[i] || y[i] <= 0) || !(held[n + i] || product >= 0)) return false;
  }
  return gap > 0;
}

/// Every solution has w_i = 0 or z_i = 0 in each row. The search tries both, a row at a time, and
/// leaves a branch as soon as the variables that it holds at 0 are proved to admit no w, z ≥ 0.
class ConeSearch {
 public:
  ConeSearch(PivotingMemory& memory, HostSearch& search) : memory_(memory), search_(&search) {
    held_.assign(2 * n_ + 1, false);
    held_.back() = true;
    memory.tableaux.front().start(memory.lcp);
  }

  /// Returns whether it has proved that there is no solution with the present variables held.
  bool refute(int depth = 0) {  // NOLINT(misc-no-recursion): at most n deep
    Tableau& tableau = memory_.tableaux[depth];
    if (!search_->allows_iteration() || !minimise_held(tableau)) return false;
    if (rules_out(memory_.lcp, held_, multipliers(tableau))) return true;
    offer(tableau, memory_, *search_);
    const Values& point = memory_.point;
    const int row = least_complementary_row(point);
    if (row < 0 || 16.0 * n_ * n_ * depth > kMostSearchBytes) return false;

    bool refuted = true;
    if (std::ssize(memory_.tableaux) == depth + 1) memory_.tableaux.emplace_back();
    const int smaller = point[row] < point[n_ + row] ? row : n_ + row;
    for (const int variable : {smaller, tableau.complement(smaller)}) {
      if (cost_ > kSearchCost) return false;
      held_[variable] = true;
      memory_.tableaux[depth + 1] = tableau;
      refuted = refute(depth + 1) && refuted;
      held_[variable] = false;
    }
    return refuted;
  }

 private:
  /// By how much the sum of the held variables grows as each variable enters.
  [[nodiscard]] const Values& prices(const Tableau& tableau) const {
    Values& price = memory_.prices;
    price.assign(held_.begin(), held_.end());
    for (int i = 0; i < n_; ++i) {
      if (!held_[tableau.basic(i)]) continue;
      for (std::size_t k = 0; k < price.size(); ++k) price[k] -= tableau.row(i)[k];
    }
    return price;
  }

  /// The simplex method. Returns false if the solve has ended.
  bool minimise_held(Tableau& tableau) {
    for (int left = most_pivots(n_); left > 0; --left) {
      cost_ += pivot_cost(n_);
      const Values& price = prices(tableau);
      const auto cheapest = std::min_element(price.begin(), price.end());
      if (!(*cheapest < -kNegligible)) break;
      if (!search_->allows_iteration()) return false;
      if (!tableau.enter(static_cast<int>(cheapest - price.begin()))) break;
    }
    return true;
  }

  /// The y with yᵀB = 1 at the held variables and 0 at the others, refined once.
  [[nodiscard]] const Values& multipliers(const Tableau& tableau) const {
    Values& y = memory_.multipliers;
    y.assign(n_, 0);
    for (int pass = 0; pass < 2; ++pass) {
      const Values& rough = memory_.scratch = y;
      for (int i = 0; i < n_; ++i) {
        const int variable = tableau.basic(i);
        const double misfit = (held_[variable] ? 1 : 0) - times_column(rough, variable);
        for (int k = 0; k < n_; ++k) y[k] += misfit * tableau.row(i)[k];
      }
    }
    const double negligible = kNegligible * norm(y);
    for (double& entry : y) entry = std::abs(entry) > negligible ? entry : 0;
    return y;
  }

  [[nodiscard]] double times_column(const Values& y, int variable) const {
    if (variable < n_) return y[variable];
    if (variable == 2 * n_) return -std::accumulate(y.begin(), y.end(), 0.0);
    double sum = 0;
    for (int k = 0; k < n_; ++k) sum -= memory_.lcp.entry(k, variable - n_) * y[k];
    return sum;
  }

  /// Among the rows that are still open, or -1 if they are all complementary.
  [[nodiscard]] int least_complementary_row(const Values& point) const {
    int worst = -1;
    double largest = 0;
    for (int i = 0; i < n_; ++i) {
      const double overlap = std::min(point[i], point[n_ + i]);
      if (held_[i] || held_[n_ + i] || !(overlap > largest)) continue;
      worst = i;
      largest = overlap;
    }
    return worst;
  }

  PivotingMemory& memory_;
  HostSearch* search_;
  int n_ = memory_.lcp.rows();
  std::vector<bool>& held_ = memory_.held;  ///< For each variable of the tableau.
  double cost_ = 0;
};

}  // namespace

bool is_lcp(const kernels::math::ScaledIsland& island) {
  return island.contacts == 0 &&
         std::all_of(island.laws, island.laws + island.constraints(), [](const auto& law) {
           return law.bounds.lower == 0 && std::isinf(law.bounds.upper);
         });
}

void run_pivoting(PivotingMemory& memory, HostSearch& search) {
  const kernels::math::ScaledLaw* laws = search.island().laws;
  const int n = search.island().constraints();
  memory.lcp.q.resize(n);
  for (int i = 0; i < n; ++i) {
    memory.lcp.q[i] = laws[i].q[0];
    for (int j = 0; j < n; ++j) {
      double& entry = memory.lcp.matrix[i * n + j];
      entry = laws[i].factor * entry * laws[j].factor;
    }
  }
  if (memory.tableaux.empty()) memory.tableaux.emplace_back();
  follow_lemke_path(memory, search);
  if (search.has_ended() || search.at_rounding_level()) return;
  if (ConeSearch(memory, search).refute()) search.end(Status::infeasible);
}

}  // namespace stiction::methods
