// ADMM is as in Boyd et al. (2011), and the correction is that of De Saxcé and Feng (1998).
//
// ADMM splits the problem into impulses z and velocities w that obey the contact law, and impulses
// x that obey the dynamics. In the form of Douglas and Rachford, its whole state is one vector v:
//
//   z = Π(v),   ŵ = ρ (z - v)      Π projects on the cones and bounds
//   w = ŵ - μ ‖ŵ_t‖ e_n            De Saxcé's correction, undone
//   (W + ρ) x = ρ z + w - q
//   v ← v + x - z
//
// z and ŵ are complementary by construction, so x = z is exact Coulomb friction and not its convex
// relaxation. The linear step is a proximal one: ρ keeps it regular whatever the rank of W, and one
// factorisation serves until ρ changes.

#include "contact/methods/admm.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::methods {
namespace {

namespace math = kernels::math;
using math::Triple;

// ρ is relative to W's diagonal.
constexpr double kFirstRho = 0.1;
constexpr double kLeastRho = 1e-9;
constexpr double kMostRho = 1e3;
// A new ρ costs a factorisation, so it must differ by the least factor. It differs by no more than
// the most, since the residuals swing.
constexpr double kLeastChange = 3;
constexpr double kMostChange = 10;
constexpr int kFewestIterationsPerRho = 25;
// An error costs a product with W, which is a good part of an iteration.
constexpr int kIterationsPerError = 4;

class Admm {
 public:
  /// Starts from the search's present iterate, and keeps z there.
  Admm(const kernels::cpu::HostSearch& search, AdmmMemory& memory)
      : search_(&search), own_(&memory) {
    const std::size_t rows = count_ + 2 * island().contacts;
    memory.anderson.reset(rows);
    for (Values* values : {&memory.w, &memory.v, &memory.change, &memory.next}) {
      values->resize(rows);
    }
    for (int i = 0; i < count_; ++i) write(own_->w, i, at().u[i]);
  }

  /// Goes on from z and w with another ρ. Returns false if W + ρ is singular.
  bool restart(double rho) {
    rho_ = rho;
    own_->anderson.forget();
    for (int i = 0; i < count_; ++i) {
      const Triple w = read(own_->w, i);
      write(own_->v, i,
            math::minus(at().x[i],
                        math::times(Triple{w[0] + correction(i, w), w[1], w[2]}, 1 / rho)));
      at().lines[i] = i < island().contacts ? math::Linearisation{{rho, rho, rho}, {1, 1, 1}}
                                            : math::Linearisation{{rho, 1, 1}, {1, 0, 0}};
    }
    project(own_->v);
    return search_->system().factor(search_->team(), at().lines);
  }

  void step() {
    find_change();
    own_->anderson.advance(own_->v, own_->change);
    project(own_->v);
  }

  /// A step that also returns the ρ to go on with: one that balances the primal residual ‖x - z‖
  /// with the change of z.
  double step_and_balance() {
    find_change();
    std::copy_n(at().x, count_, at().du);
    Values& next = own_->next = own_->v;
    for (std::size_t k = 0; k < next.size(); ++k) next[k] += own_->change[k];
    project(next);
    const double ratio = std::sqrt(distance_to_z(at().dx) / distance_to_z(at().du));
    const bool balanced = !(ratio > kLeastChange || ratio < 1 / kLeastChange);
    const double rho =
        std::clamp(rho_ * std::clamp(ratio, 1 / kMostChange, kMostChange), kLeastRho, kMostRho);
    if (!balanced && rho != rho_) return rho;
    own_->anderson.advance(own_->v, own_->change);
    project(own_->v);
    return rho_;
  }

 private:
  [[nodiscard]] const math::Iterates& at() const { return search_->iterates(); }
  [[nodiscard]] const math::ScaledIsland& island() const { return search_->island(); }

  [[nodiscard]] Triple read(const Values& values, int i) const {
    return math::RowLayout{island().contacts}.read(values.data(), i);
  }
  void write(Values& values, int i, const Triple& own) const {
    math::RowLayout{island().contacts}.write(values.data(), i, own);
  }

  [[nodiscard]] double correction(int i, const Triple& w) const {
    return island().laws[i].mu * math::slip_of(w);
  }

  [[nodiscard]] double distance_to_z(const Triple* x) const {
    double squares = 0;
    for (int i = 0; i < count_; ++i) {
      const Triple gap = math::minus(x[i], at().x[i]);
      squares += math::dot(gap, gap);
    }
    return std::sqrt(squares);
  }

  // Scaled rows go last, so that they see the new impulses of the rows that scale them.
  void project(const Values& v) {
    Triple* const z = at().x;
    for (int i = island().contacts; i < count_; ++i) z[i] = read(v, i);
    for (const bool scaled : {false, true}) {
      for (int i = scaled ? island().contacts : 0; i < count_; ++i) {
        const math::ScaledLaw& law = island().laws[i];
        if ((law.bounds.scaled_by >= 0) != scaled) continue;
        const Triple own = read(v, i);
        if (i < island().contacts) {
          z[i] = math::project_on_cone(own, law.mu);
        } else {
          const auto [lower, upper] = law.bounds_at(z);
          z[i][0] = std::min(std::max(own[0], lower), upper);
        }
        Triple w = math::times(math::minus(z[i], own), rho_);
        w[0] -= correction(i, w);
        write(own_->w, i, w);
      }
    }
  }

  void find_change() {
    for (int i = 0; i < count_; ++i) {
      at().f[i] = math::minus(math::plus(math::times(at().x[i], rho_), read(own_->w, i)),
                              island().laws[i].q);
    }
    search_->system().solve(search_->team(), at().lines, at().f, at().dx, nullptr);
    for (int i = 0; i < count_; ++i) write(own_->change, i, math::minus(at().dx[i], at().x[i]));
  }

  const kernels::cpu::HostSearch* search_;
  int count_ = island().constraints();
  AdmmMemory* own_;
  double rho_ = 0;
};

}  // namespace

void run_admm(kernels::cpu::HostSearch& search, AdmmMemory& memory, int patience) {
  search.restore();
  Admm admm(search, memory);
  // Its first iterates are worse than their start, so only its own errors count.
  math::StallDetector waiting(patience / kIterationsPerError, HUGE_VAL);
  double factored_rho = 0;
  double rho = kFirstRho;
  std::int64_t next_balance = kFewestIterationsPerRho;
  for (std::int64_t done = 1; search.allows_iteration(); ++done) {
    if (rho != factored_rho) {
      factored_rho = rho;
      if (!admm.restart(rho)) return;
    }
    if (done < next_balance) {
      admm.step();
    } else {
      rho = admm.step_and_balance();
      next_balance += std::max<std::int64_t>(kFewestIterationsPerRho, done / 10);
    }
    if (done % kIterationsPerError != 0) continue;
    search.update_velocities();
    if (!waiting.lasts(search.offer(Method::admm).error)) return;
  }
}

}  // namespace stiction::methods
