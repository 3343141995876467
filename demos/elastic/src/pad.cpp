#include "elastic/pad.hpp"

#include <cmath>
#include <string>
#include <utility>

#include "dynamics.hpp"
#include "grip.hpp"
#include "ground.hpp"
#include "meshes.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::elastic {
namespace {

// So soft that it sways about twice a second, which the eye can follow.
constexpr Material kJelly{.young = 1e5, .poisson = 0.35, .density = 1000};

// H is dense, so more cells go to the sole and none to the height.
constexpr int kLayers = 4;

Block pad_block(int cells) {
  if (cells < Pad::kFewestCells || cells > Pad::kMostCells) {
    throw InputError("the pad has " + std::to_string(cells) + " cells along x, but needs " +
                     std::to_string(Pad::kFewestCells) + " to " + std::to_string(Pad::kMostCells));
  }
  const auto [x, y, z] = Pad::kExtent;
  const auto across = static_cast<int>(std::lround(static_cast<float>(cells) * z / x));
  return {{cells, kLayers, across}, {x, y, z}, kJelly};
}

// Stribeck's curve, from 1 at rest to kKinetic in fast slip.
double friction_share(double speed) {
  constexpr double kKinetic = 0.6;
  constexpr double kHalfwaySpeed = 0.4;
  return kKinetic + (1 - kKinetic) / (1 + std::pow(speed / kHalfwaySpeed, 2));
}

/// A solver with W in the memory where it sweeps, so that a step moves only vectors.
class SoleSolver {
 public:
  SoleSolver(const Dynamics& dynamics, const Device& device, const Settings& settings)
      : solver_(device, settings),
        w_(sweeps_on_cpu(settings.variant) ? Device::cpu() : device, dynamics.compliance()) {}

  Result solve(const std::vector<double>& q, const std::vector<double>& mu,
               std::vector<double>& impulses) {
    const MatrixView<double> w(w_.data(), q.size(), q.size(), Layout::column_major, 0, w_.memory());
    return solver_.solve(FrictionProblem<double>{w, q, mu}, impulses);
  }

 private:
  static bool sweeps_on_cpu(Variant variant) {
    return variant == Variant::reference || variant == Variant::simd;
  }

  ContactSolver<double> solver_;
  Vector<double> w_;
};

}  // namespace

class Pad::Simulation {
 public:
  Simulation(const Device& device, int cells)
      : dynamics_(pad_block(cells), kTimeStep, device),
        solver_(dynamics_, device, default_settings()),
        mu_(dynamics_.block().sole_nodes()),
        q_(3 * mu_.size()),
        surface_nodes_(cover(dynamics_.block(), frame.surface)) {
    frame.stress.resize(surface_nodes_.size());
    frame.contacts.resize(mu_.size());
    reset();
  }

  void set_solver(const Device& device, const Settings& settings) {
    SoleSolver next(dynamics_, device, settings);
    std::vector<double> trial = impulses_;
    next.solve(q_, mu_, trial);  // Throws now, rather than in a step.
    solver_ = std::move(next);
  }

  void step(const Triple& target) {
    pose_contacts(dynamics_.predict(grip_velocity(dynamics_.grip(), target)));
    frame.result = solver_.solve(q_, mu_, impulses_);
    dynamics_.advance(impulses_);
    frame.time += kTimeStep;
    describe();
  }

  void reset() {
    dynamics_.rest_at(scripted_grip(0));
    impulses_.assign(q_.size(), 0);
    frame.result = {.status = Status::unchecked};
    frame.time = 0;
    describe();
  }

  Frame frame;
  Mesh ground = ground_mesh();
  double friction = kDefaultFriction;

 private:
  // q = J v + gap/h eₙ, for the v without contact. The gap is to where the node is heading.
  void pose_contacts(const std::vector<double>& prediction) {
    for (std::size_t row = 0; row < q_.size(); ++row) {
      q_[row] = prediction[Dynamics::freedom_of(row)];
    }
    for (int node = 0; node < dynamics_.block().sole_nodes(); ++node) {
      const auto [x, y, z] = dynamics_.position(node);
      const double vx = dynamics_.velocity()[3 * node];
      const double vz = dynamics_.velocity()[3 * node + 2];
      q_[3 * node] += (y - ground_height(x + kTimeStep * vx, z + kTimeStep * vz)) / kTimeStep;
      mu_[node] = friction * friction_share(std::hypot(vx, vz));
    }
  }

  [[nodiscard]] SoleContact contact_at(int node) const {
    Triple force{};
    for (int k = 0; k < 3; ++k) force[kAxisOfRow[k]] = impulses_[3 * node + k] / kTimeStep;
    // Methods other than Gauss-Seidel only approach the cone.
    const bool inside_cone = std::hypot(force[0], force[2]) < 0.9999 * mu_[node] * force[1];
    return {.position = to_point(dynamics_.position(node)),
            .force = to_point(force),
            .touch = force[1] <= 0 ? Touch::apart : (inside_cone ? Touch::stick : Touch::slip)};
  }

  void describe() {
    const std::vector<double> stress = dynamics_.block().von_mises(dynamics_.displacement());
    for (std::size_t i = 0; i < surface_nodes_.size(); ++i) {
      frame.surface.positions[i] = to_point(dynamics_.position(surface_nodes_[i]));
      frame.stress[i] = static_cast<float>(stress[surface_nodes_[i]]);
    }
    update_normals(frame.surface);
    for (int node = 0; node < dynamics_.block().sole_nodes(); ++node) {
      frame.contacts[node] = contact_at(node);
    }
    frame.grip = to_point(dynamics_.grip());
  }

  Dynamics dynamics_;
  SoleSolver solver_;
  std::vector<double> mu_;
  std::vector<double> q_;
  std::vector<double> impulses_;  ///< Each step's answer is the next one's warm start.
  std::vector<int> surface_nodes_;
};

Settings Pad::default_settings() { return {.max_iterations = 500, .method = Method::pgs}; }

Pad::Pad(const Device& device, int cells)
    : simulation_(std::make_unique<Simulation>(device, cells)) {}
Pad::Pad(Pad&& other) noexcept = default;
Pad& Pad::operator=(Pad&& other) noexcept = default;
Pad::~Pad() = default;

void Pad::set_solver(const Device& device, const Settings& settings) {
  simulation_->set_solver(device, settings);
}

void Pad::set_friction(double mu) {
  if (!(mu >= 0 && std::isfinite(mu))) {
    throw InputError("friction is " + std::to_string(mu) + ", but must be finite and not negative");
  }
  simulation_->friction = mu;
}

void Pad::step(std::optional<Point> target) {
  if (!target) return simulation_->step(scripted_grip(frame().time + kTimeStep));
  const auto [x, y, z] = *target;
  if (std::isnan(x) || std::isnan(y) || std::isnan(z)) {
    throw InputError("the grip's target is not a number");
  }
  simulation_->step({x, y, z});
}

void Pad::reset() { simulation_->reset(); }
const Frame& Pad::frame() const { return simulation_->frame; }
const Mesh& Pad::ground() const { return simulation_->ground; }

}  // namespace stiction::elastic
