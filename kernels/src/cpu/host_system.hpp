#pragma once

// The systems of methods/exact/system.hpp on the CPU, behind one interface, so that each method is
// compiled once.

#include <memory>

#include "cpu/factor/sparse_factors.hpp"
#include "exec/arena.hpp"
#include "methods/exact/system.hpp"
#include "spaces/dense_factors.hpp"

namespace stiction::kernels::cpu {

/// What the factors of a matrix take, if it can be factorised.
struct FactorForecast : SparseFactors::Forecast {
  SparseFactors::Outcome outcome = SparseFactors::Outcome::done;
  int useful_threads = 1;
};

/// Dense factors for a small matrix, and sparse ones for any other.
class HostFactors {
 public:
  /// Both must outlive its use. The sparse factors are made if they are needed.
  void use(std::unique_ptr<SparseFactors>& sparse, const Interruption& interruption) {
    owner_ = &sparse;
    interruption_ = &interruption;
  }

  void plan(Arena& arena, const math::BlockPattern& pattern) {
    rows_ = pattern.rows();
    if (is_dense()) return dense_.plan(arena, pattern);
    if (!*owner_) *owner_ = std::make_unique<SparseFactors>();
    sparse_ = owner_->get();
  }

  [[nodiscard]] const Interruption& interruption() const { return *interruption_; }

  [[nodiscard]] FactorForecast analyse(
      const math::BlockPattern& pattern,
      SparseFactors::Reuse reuse = SparseFactors::Reuse::same_graph) const {
    const auto rows = static_cast<double>(rows_);
    if (is_dense()) return {{rows * rows / 2, rows * rows * rows / 3}};
    const auto nodes = static_cast<std::size_t>(pattern.nodes);
    const SparseFactors::Outcome outcome =
        sparse_->analyse({{pattern.widths, nodes},
                          {pattern.starts, nodes + 1},
                          {pattern.neighbours, static_cast<std::size_t>(pattern.blocks())}},
                         *interruption_, reuse);
    if (outcome != SparseFactors::Outcome::done) return {{}, outcome};
    return {sparse_->forecast(Kind::lu), outcome, sparse_->useful_threads()};
  }

  void reserve(int threads) const {
    if (!is_dense()) sparse_->reserve(Kind::lu, threads);
  }

  [[nodiscard]] bool factor(const ThreadTeam& team, const math::BlockPattern& pattern,
                            const double* values, bool symmetric) const {
    if (is_dense()) return dense_.factor(ThreadTeam(), pattern, values, symmetric);
    return sparse_->factor({values, static_cast<std::size_t>(pattern.values())},
                           symmetric ? Kind::symmetric : Kind::lu, team,
                           *interruption_) == SparseFactors::Outcome::done;
  }

  void solve(const ThreadTeam& team, double* y) const {
    is_dense() ? dense_.solve(ThreadTeam(), y) : sparse_->solve({y, rows_}, team);
  }

 private:
  using Kind = SparseFactors::Kind;

  /// Rows. Up to here an analysis costs more than it saves, and rows can be exchanged for pivots.
  static constexpr std::size_t kLargestDense = 48;

  [[nodiscard]] bool is_dense() const { return rows_ <= kLargestDense; }

  std::size_t rows_ = 0;
  math::DenseFactors dense_{};
  std::unique_ptr<SparseFactors>* owner_ = nullptr;
  SparseFactors* sparse_ = nullptr;
  const Interruption* interruption_ = nullptr;
};

class HostSystem {
 public:
  using Triple = math::Triple;

  HostSystem(const HostSystem&) = delete;
  HostSystem& operator=(const HostSystem&) = delete;

  [[nodiscard]] const math::ScaledIsland& island() const { return *island_; }
  virtual void multiply(const ThreadTeam& team, const Triple* x, Triple* u,
                        double weight) const = 0;
  [[nodiscard]] virtual bool is_symmetric(const ThreadTeam& team) const = 0;
  [[nodiscard]] virtual bool factor(const ThreadTeam& team,
                                    const math::Linearisation* lines) const = 0;
  virtual void solve(const ThreadTeam& team, const math::Linearisation* lines, const Triple* f,
                     Triple* dx, Triple* du) const = 0;

 protected:
  HostSystem() = default;
  ~HostSystem() = default;

  const math::ScaledIsland* island_ = nullptr;
};

// NOLINTBEGIN(portability-template-virtual-member-function): island_solver.cpp instantiates them.
template <class Space>
struct HostSystemOf final : HostSystem {
  math::LinearSystem<Space, HostFactors> own{};

  HostSystemOf() { island_ = &own.space.island; }

  void multiply(const ThreadTeam& team, const Triple* x, Triple* u, double weight) const override {
    own.multiply(team, x, u, weight);
  }
  [[nodiscard]] bool is_symmetric(const ThreadTeam& team) const override {
    return own.is_symmetric(team);
  }
  [[nodiscard]] bool factor(const ThreadTeam& team,
                            const math::Linearisation* lines) const override {
    return own.factor(team, lines);
  }
  void solve(const ThreadTeam& team, const math::Linearisation* lines, const Triple* f, Triple* dx,
             Triple* du) const override {
    own.solve(team, lines, f, dx, du);
  }
};
// NOLINTEND(portability-template-virtual-member-function)

}  // namespace stiction::kernels::cpu
