// The worlds of a batch in joint space on the CPU, where each thread takes one after another.

#include "cpu/joint_space/exact_methods.hpp"

#include "backends.hpp"
#include "cpu/queued_limits.hpp"
#include "joint_space/world_derivative.hpp"
#include "joint_space/world_solve.hpp"

namespace stiction::kernels {

std::size_t bytes_of_joint_world(const JointForm& form) {
  // Arrays that are only counted all start at null.
  const auto count = [&](auto& world, const auto& plan_own) {
    static_cast<JointForm&>(world.input) = form;
    world.plan_world();
    world.graph.plan_islands(world.memory, form.slots(), form.freedoms);
    world.plan_island(world.memory, form.contacts, form.slots());
    plan_own();
    return world.memory.far_used();
  };
  joint::SolvedWorld<double> solved;
  joint::DerivedWorld derived;
  const auto plan_solve = [&] {
    solved.plan_own_world();
    solved.plan_own_island(solved.memory);
  };
  const auto plan_derivative = [&] {
    derived.plan_own_world(form.slots());
    derived.plan_own_island(derived.memory);
  };
  return std::max(count(solved, plan_solve), count(derived, plan_derivative));
}

template <class Real>
std::size_t near_bytes_of_joint_world(const JointForm& form, int rows) {
  joint::World<Real> world;
  world.input.freedoms = form.freedoms;
  world.input.bounded_rows = std::min(form.slots(), joint::kMostNearSlots);
  world.plan_world();
  world.graph.plan_islands(world.memory, world.input.slots(), form.freedoms);
  world.system.algebra.plan_island(world.memory, rows);
  world.memory.provide(world.system.gain, rows);
  return world.memory.far_used();
}

template std::size_t near_bytes_of_joint_world<float>(const JointForm&, int);
template std::size_t near_bytes_of_joint_world<double>(const JointForm&, int);

namespace cpu {
namespace {

struct MethodsOnHost {
  template <class Scaled>
  static math::IslandResult run(const ThreadTeam& team, const Scaled& scaled,
                                const math::Iterates& at, const StopCriteria& criteria) {
    QueuedLimits limits(criteria.max_sweeps);
    return solve_island(team, JointHostSystem(scaled), at, criteria, limits);
  }
};

class WorldsByThreads final : public JointWorlds {
 public:
  explicit WorldsByThreads(const Device& device) : arena_(device) {}

  void solve(const JointForm& form) override {
    for_each_world(form, [&](int index, const joint::TieredArena& memory) {
      if (!run<float>(form, index, memory)) run<double>(form, index, memory);
    });
  }

  void differentiate(const JointForm& form, const JointGradientForm& gradients) override {
    for_each_world(form, [&](int index, const joint::TieredArena& memory) {
      joint::DerivedWorld world;
      world.select(form, gradients, index);
      world.memory = memory;
      std::ignore = joint::WorldDerivative(ThreadTeam(), world).run();
    });
  }

 private:
  /// With fewer, a thread takes longer to wake than to work.
  static constexpr int kWorldsPerThread = 4;

  template <class Real>
  static bool run(const JointForm& form, int index, const joint::TieredArena& memory) {
    joint::SolvedWorld<Real> world;
    world.input = {form, index};
    world.memory = memory;
    const ThreadTeam alone;
    return joint::WorldSolve<ThreadTeam, Real, MethodsOnHost>(alone, world).run();
  }

  template <class Work>
  void for_each_world(const JointForm& form, const Work& work) {
    const std::size_t bytes = bytes_of_joint_world(form);
    const int threads = std::clamp(form.worlds / kWorldsPerThread, 1,
                                   joint::most_slots(bytes, arena_.device().threads()));
    arena_.rewind();
    auto* const slots = arena_.take<std::byte>(threads * bytes);
    team_.assemble(threads, [&] {
      team_.take_turns(form.worlds, [&](int member, int index) {
        work(index, {nullptr, 0, slots + member * bytes, bytes});
      });
    });
  }

  Arena arena_;
  ThreadTeam team_;
};

}  // namespace

template <>
std::unique_ptr<JointWorlds> make<JointWorlds, Method::automatic>(
    const Device& device, const Options<JointWorlds>& /*options*/) {
  return std::make_unique<WorldsByThreads>(device);
}

}  // namespace cpu
}  // namespace stiction::kernels
