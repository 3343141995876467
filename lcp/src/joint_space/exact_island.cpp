#include "joint_space/exact_island.hpp"

#include <numeric>

namespace stiction::joint_space {
namespace {

namespace math = kernels::math;
using kernels::cpu::ThreadTeam;

/// As much of an operator as ScaledIsland reads.
struct IslandLaws {
  using Scalar = double;

  const DenseIsland& island;

  [[nodiscard]] int contacts() const { return island.contacts(); }

  [[nodiscard]] ConstraintLaw law(int index, const kernels::SolveState& /*state*/) const {
    ConstraintLaw own = island.law(index);
    if (own.bounds.scaled_by >= 0) own.bounds.scaled_by *= 3;  // An operator names the row.
    return own;
  }
};

class DenseSystem final : public kernels::cpu::HostSystem {
 public:
  DenseSystem(DenseIsland& dense, const math::ScaledIsland& scaled) : dense_(dense) {
    island_ = &scaled;
  }

  void multiply(const ThreadTeam& /*team*/, const Triple* x, Triple* u,
                double weight) const override {
    dense_.multiply(x, u);
    for (int index = 0; index < dense_.count(); ++index) {
      const math::ScaledLaw& law = island_->laws[index];
      u[index] = math::plus(math::plus(u[index], math::times(x[index], law.softness)),
                            math::times(law.q, weight));
    }
  }

  [[nodiscard]] bool is_symmetric(const ThreadTeam& /*team*/) const override { return true; }

  [[nodiscard]] bool factor(const ThreadTeam& /*team*/, const Linearisation* lines) const override {
    return dense_.factor(lines);
  }

  void solve(const ThreadTeam& /*team*/, const Linearisation* lines, const Triple* f, Triple* dx,
             Triple* du) const override {
    dense_.solve(lines, f, dx);
    if (du != nullptr) dense_.multiply(dx, du);
  }

 private:
  DenseIsland& dense_;
};

class DeadlineLimits final : public kernels::cpu::IslandLimits {
 public:
  DeadlineLimits(const Deadline& deadline, std::int64_t spent)
      : deadline_(deadline), spent_(spent) {}

  bool ends(std::int64_t iterations, double /*error*/, Status& status) override {
    const std::optional<Status> limit = deadline_.limit(spent_ + iterations);
    if (limit) status = *limit;
    return limit.has_value();
  }

 private:
  const Deadline& deadline_;
  std::int64_t spent_;
};

}  // namespace

math::IslandResult ExactIsland::run(DenseIsland& island, const Settings& settings,
                                    const Deadline& deadline, std::int64_t spent, bool in_float,
                                    Triple* x) {
  const int count = island.count();
  const ThreadTeam team;
  const IslandLaws laws{island};
  const kernels::SolveState state{.criteria = {.tolerance = settings.tolerance,
                                               .least_q = settings.least_q_norm,
                                               .method = settings.method}};
  arena_.rewind();
  int* const members = arena_.take<int>(count);
  std::iota(members, members + count, 0);
  math::ScaledIsland scaled;
  scaled.plan(arena_, laws, {members, count}, state);
  scaled.in_float = in_float;
  scaled.fill(team, laws, state, 1);
  math::Iterates at;
  at.plan(arena_, count);
  for (int index = 0; index < count; ++index) {
    island.scale(index, scaled.laws[index].factor);
    at.x[index] = math::times(x[index], 1 / scaled.impulse_unit(index));
  }

  DeadlineLimits limits(deadline, spent);
  const math::IslandResult result =
      kernels::cpu::solve_island(team, DenseSystem(island, scaled), at, state.criteria, limits);
  for (int index = 0; index < count && result.method != Method::automatic; ++index) {
    x[index] = math::times(at.best[index], scaled.impulse_unit(index));
  }
  return result;
}

}  // namespace stiction::joint_space
