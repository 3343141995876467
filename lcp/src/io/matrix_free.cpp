#include <algorithm>
#include <cmath>
#include <span>

#include "cpu/method.hpp"
#include "driver.hpp"
#include "io/global_form.hpp"
#include "io/rounding.hpp"
#include "methods/gradient.hpp"

namespace stiction::io {
namespace {

// A solve with M may take long, so the first run is one step, and measures the next.
constexpr double kSlowStepSeconds = 1;

// W's diagonal, which scales the error, would take a product for each contact. The residual never
// falls as ρ grows, so with this many times its bound in its place the error is an upper bound.
constexpr double kRoomForEstimate = 4;

namespace math = kernels::math;

/// A global problem as an operator of operators/law.hpp, for one CPU thread.
struct GlobalOperator {
  using Scalar = double;

  struct Form {
    const GlobalSystem* system = nullptr;
    const Parts* parts = nullptr;
    /// A diagonal P with rᵀW r ≤ rᵀP r.
    std::span<const double> bound{};
    std::span<const double> mu{};
    std::span<double> products{};
    double* impulses = nullptr;
  };

  Form form{};

  static GlobalOperator allocate(kernels::Arena& /*arena*/, const Form& given) { return {given}; }

  static int worlds() { return 1; }
  static double size() { return 0; }
  [[nodiscard]] math::WorldOf<GlobalOperator> world(int /*index*/) const { return {*this}; }
  [[nodiscard]] int contacts() const { return static_cast<int>(form.mu.size()); }
  [[nodiscard]] int constraints() const { return contacts(); }
  [[nodiscard]] int nodes() const { return contacts(); }
  static int node_of(int contact) { return contact; }
  [[nodiscard]] double& impulse(int row) const { return form.impulses[row]; }

  static math::Validation validate(const kernels::cpu::ThreadTeam& /*team*/) { return {}; }
  static void prepare(const kernels::cpu::ThreadTeam& /*team*/) {}
  static void deliver(const kernels::cpu::ThreadTeam& /*team*/, const math::Islands& /*islands*/) {}

  void link(const kernels::cpu::ThreadTeam& /*team*/, const math::Islands& islands) const {
    const kernels::UnionFind sets{islands.roots};
    for (const std::vector<int>& at_part : form.parts->contacts) {
      for (const int contact : at_part) sets.unite(contact, at_part.front());
    }
  }

  [[nodiscard]] math::ConstraintLaw law(int contact, const kernels::SolveState& /*state*/) const {
    const math::RowLayout layout{contacts()};
    return {.q = layout.read(form.system->q().data(), contact),
            .mu = form.mu[contact],
            .diagonal = math::times(layout.read(form.bound.data(), contact), kRoomForEstimate),
            .is_contact = true};
  }

  template <class Value, class Map, class Take>
  Value apply(const kernels::cpu::ThreadTeam& team, const math::Islands& islands, const double* x,
              Map /*map*/, Take take) const {
    if constexpr (std::is_same_v<Map, math::Identity>) {
      form.system->multiply({x, form.products.size()}, form.products);
    } else {
      std::transform(form.bound.begin(), form.bound.end(), x, form.products.begin(),
                     std::multiplies());
    }
    return team.accumulate<Value>(contacts(), [&](Value& value, int contact) {
      if (!islands.is_open(contact)) return;
      take(value, contact, math::RowLayout{contacts()}.read(form.products.data(), contact));
    });
  }
};

Result solve_by_products(const StoredProblem& problem, const Settings& settings,
                         VectorView<double> impulses) {
  const Stopwatch stopwatch;
  validate(settings);
  if (const Method method = settings.method;
      method != Method::automatic && method != Method::pgs && method != Method::gradient) {
    refuse("method {} cannot be used with the matrix-free form; only gradient can",
           to_string(method));
  }
  if (!is_global(problem)) refuse("only a global FCLIB problem can be solved without its matrix");
  const std::span<double> x(impulses.data(), impulses.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!std::isfinite(x[row])) {
      refuse("impulses[{}] is {}, but the warm start must be finite", row, x[row]);
    }
  }
  const GlobalSystem system(problem);
  const Parts parts = find_parts(problem);
  const std::vector<double> bound = system.diagonal_bound();
  std::for_each(bound.begin(), bound.end(), Rounding<double>("the matrix"));
  std::for_each(system.q().begin(), system.q().end(), Rounding<double>("q"));
  std::vector<double> products(bound.size());
  kernels::cpu::MethodSolver<math::Gradient<GlobalOperator>> solver(Device::cpu(1));

  // An error counts only if it passes by more than the rounding of a solve with M.
  const double allowed = settings.tolerance - system.uncertainty();
  solver.start({&system, &parts, bound, problem.mu, products, x.data()},
               {.tolerance = allowed > 0 ? allowed : settings.tolerance,
                .max_sweeps = settings.max_iterations,
                .measure = settings.error_measure,
                .variant = Variant::automatic,
                .method = Method::gradient});
  Result result =
      kernels::result_of(drive(solver, settings, kSlowStepSeconds, stopwatch), Backend::cpu);
  if (result.status == Status::solved && allowed <= 0) result.status = Status::stalled;
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace

Result ContactFile::solve_matrix_free(const Settings& settings, VectorView<double> impulses) const {
  return naming_file(contents_->path, [&] {
    require_impulses(impulses, rows());
    return solve_by_products(contents_->problem, settings, impulses);
  });
}

}  // namespace stiction::io
