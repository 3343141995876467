#include "io/global_space.hpp"

#include <map>
#include <set>

#include "available_memory.hpp"

namespace stiction::io {

namespace math = kernels::math;

int GlobalSpace::place_of(std::uint32_t freedom) const {
  return static_cast<int>(std::ranges::lower_bound(freedoms_, static_cast<int>(freedom)) -
                          freedoms_.begin());
}

void GlobalSpace::list_freedoms(const GlobalOperator& op) {
  std::set<int> touched;
  for (const int contact : std::span(island.members.constraints, island.members.count)) {
    touched.insert(op.form.parts->at_contact[contact].begin(),
                   op.form.parts->at_contact[contact].end());
  }
  freedoms_.clear();
  for (const int part : touched) {
    const std::vector<int>& own = op.form.parts->freedoms[part];
    freedoms_.insert(freedoms_.end(), own.begin(), own.end());
  }
  std::ranges::sort(freedoms_);
}

void GlobalSpace::list_terms(const GlobalOperator& op) {
  const StoredProblem& problem = *op.form.problem;
  const std::vector<Entry>& entries = std::get<GlobalForm>(problem.form).h.entries;
  terms_.clear();
  starts_.assign(1, 0);
  for (const int contact : std::span(island.members.constraints, island.members.count)) {
    std::map<int, Triple> at_freedom;
    for (std::size_t at = op.form.h_starts[contact]; at < op.form.h_starts[contact + 1]; ++at) {
      const auto [row, column, value] = entries[at];
      at_freedom[place_of(row)][solver_row(problem, column) % 3] += value;
    }
    for (const auto& [freedom, weights] : at_freedom) terms_.push_back({freedom, weights});
    starts_.push_back(terms_.size());
  }
}

bool GlobalSpace::factor_mass(kernels::Arena& arena, const GlobalOperator& op,
                              const Interruption& interruption) {
  const std::vector<Entry>& entries = std::get<GlobalForm>(op.form.problem->form).mass.entries;
  const auto for_each_entry = [&](auto visit) {
    for (int column = 0; column < mass_pattern_.nodes; ++column) {
      const std::size_t end = op.form.mass_starts[freedoms_[column] + 1];
      for (std::size_t at = op.form.mass_starts[freedoms_[column]]; at < end; ++at) {
        visit(place_of(entries[at].row), column, entries[at].value);
      }
    }
  };
  const auto for_each_edge = [&](auto visit) {
    for_each_entry([&](int row, int column, double /*value*/) { visit(row, column); });
  };
  if (!mass_pattern_.build(arena, for_each_edge, interruption)) return false;
  arena.provide(mass_, mass_pattern_.values());
  std::fill_n(mass_, mass_pattern_.values(), 0);
  for_each_entry([&](int row, int column, double value) {
    mass_[mass_pattern_.offset_of(row, column)] += value;
  });
  symmetric_ = true;
  for_each_edge([&](int a, int b) {
    symmetric_ =
        symmetric_ && mass_[mass_pattern_.offset_of(a, b)] == mass_[mass_pattern_.offset_of(b, a)];
  });

  mass_factors_.use(sparse_mass_, interruption);
  mass_factors_.plan(arena, mass_pattern_);
  const kernels::cpu::FactorForecast forecast = mass_factors_.analyse(mass_pattern_);
  if (forecast.outcome != kernels::cpu::SparseFactors::Outcome::done) return false;
  require_memory(forecast.bytes, "the factor of M");
  mass_factors_.reserve(1);
  return mass_factors_.factor(ThreadTeam(), mass_pattern_, mass_, /*symmetric=*/false);
}

bool GlobalSpace::plan(kernels::Arena& arena, const GlobalOperator& op,
                       const math::Members& members, const kernels::SolveState& state,
                       int* /*places*/, const Interruption& interruption) {
  island.plan(arena, op, members, state);
  list_freedoms(op);
  list_terms(op);
  pattern.nodes = static_cast<int>(freedoms_.size());
  arena.provide(pattern.widths, pattern.nodes);
  std::fill_n(pattern.widths, pattern.nodes, 1);
  mass_pattern_ = pattern;
  arena.provide(g_, members.count);
  arena.provide(velocities_, pattern.nodes);
  const auto for_each_edge = [&](auto visit) {
    for (int row = 0; row < pattern.nodes; ++row) {
      for (int at = mass_pattern_.starts[row]; mass_pattern_.neighbours[at] < row; ++at) {
        visit(row, mass_pattern_.neighbours[at]);
      }
    }
    for (int index = 0; index < members.count && !interruption.has_passed(); ++index) {
      const std::span<const Term> terms = terms_of(index);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) visit(terms[i].freedom, terms[j].freedom);
      }
    }
  };
  return factor_mass(arena, op, interruption) && pattern.build(arena, for_each_edge, interruption);
}

void GlobalSpace::fill(const ThreadTeam& team, const GlobalOperator& op,
                       const kernels::SolveState& state,
                       const Interruption& /*interruption*/) const {
  island.fill(team, op, state, 1);
}

void GlobalSpace::gather(const Triple* x, double* y) const {
  std::fill_n(y, pattern.nodes, 0);
  for (int index = 0; index < island.constraints(); ++index) {
    const Triple impulse = math::times(x[index], island.laws[index].factor);
    for (const Term& term : terms_of(index)) y[term.freedom] += math::dot(term.weights, impulse);
  }
}

math::Triple GlobalSpace::rows_of(int index, const double* y) const {
  Triple sum{};
  for (const Term& term : terms_of(index)) {
    sum = math::plus(sum, math::times(term.weights, y[term.freedom]));
  }
  return math::times(sum, island.laws[index].factor);
}

bool GlobalSpace::assemble(const ThreadTeam& /*team*/, const Linearisation* lines, double* values,
                           const Interruption& interruption) const {
  std::fill_n(values, pattern.values(), 0);
  for (int row = 0; row < pattern.nodes; ++row) {
    for (int at = mass_pattern_.starts[row]; at < mass_pattern_.starts[row + 1]; ++at) {
      values[pattern.offset_of(row, mass_pattern_.neighbours[at])] = mass_[at];
    }
  }
  bool symmetric = symmetric_;
  for (int index = 0; index < island.constraints(); ++index) {
    const Linearisation& line = lines[index];
    g_[index] = line.gain(line.inverse_pivots({}));
    symmetric = symmetric && line.k == 0;
    const double square = island.laws[index].factor * island.laws[index].factor;
    for (const Term& column : terms_of(index)) {
      if (math::breaks_off(std::ssize(terms_of(index)), interruption)) return false;
      const Triple pushed = math::times(math::times(g_[index], column.weights), square);
      for (const Term& row : terms_of(index)) {
        values[pattern.offset_of(row.freedom, column.freedom)] += math::dot(row.weights, pushed);
      }
    }
  }
  return symmetric;
}

void GlobalSpace::reduce(const ThreadTeam& /*team*/, const Linearisation* lines, const Triple* f,
                         Triple* dx, double* y) const {
  for (int index = 0; index < island.constraints(); ++index) {
    dx[index] = lines[index].change_at_rest(lines[index].inverse_pivots({}), f[index]);
  }
  gather(dx, y);
}

void GlobalSpace::expand(const ThreadTeam& /*team*/, const double* y, Triple* dx,
                         Triple* du) const {
  for (int index = 0; index < island.constraints(); ++index) {
    const Triple change = rows_of(index, y);
    dx[index] = math::minus(dx[index], math::times(g_[index], change));
    if (du != nullptr) du[index] = change;
  }
}

}  // namespace stiction::io
