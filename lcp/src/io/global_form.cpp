#include "io/global_form.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "graph/union_find.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

// From a random start, these bring the estimate of a norm to within some 10% for most spectra.
constexpr int kPowerIterations = 12;
constexpr double kRoomAboveEstimate = 1.2;

// This names the column, which a failed factorisation could not.
void refuse_zero_columns(const SparseMatrix& mass) {
  std::size_t filled = 0;
  for (const Entry& entry : mass.entries) filled += entry.column == filled ? 1 : 0;
  if (filled < mass.columns) refuse("M is singular: its column {} is zero", filled);
}

/// The part of the problem that one group holds.
struct GroupData {
  SparseMatrix mass{};
  SparseMatrix h{};
  std::vector<double> f{};
  std::vector<std::size_t> rows{};
  std::vector<std::size_t> starts{0};
};

std::map<std::size_t, GroupData> split_into_groups(const StoredProblem& problem) {
  const auto& global = std::get<GlobalForm>(problem.form);
  const Parts parts = find_parts(problem);
  std::map<std::size_t, GroupData> groups;
  const auto group_of = [&](int part) -> GroupData& {
    return groups[std::bit_width(parts.contacts[part].size())];
  };

  std::vector<std::size_t> first_port;
  for (int part = 0; part < std::ssize(parts.contacts); ++part) {
    GroupData& group = group_of(part);
    first_port.push_back(group.rows.size());
    for (const std::size_t contact : parts.contacts[part]) {
      group.rows.insert(group.rows.end(), {3 * contact, 3 * contact + 1, 3 * contact + 2});
    }
    group.starts.push_back(group.h.columns = group.rows.size());
  }
  std::vector<std::uint32_t> place;  // of each freedom within its group
  for (std::size_t freedom = 0; freedom < global.f.size(); ++freedom) {
    GroupData& group = group_of(parts.of_freedom[freedom]);
    place.push_back(static_cast<std::uint32_t>(group.f.size()));
    group.f.push_back(global.f[freedom]);
    group.mass.rows = group.mass.columns = group.h.rows = group.f.size();
  }
  for (const auto& [row, column, value] : global.mass.entries) {
    group_of(parts.of_freedom[row]).mass.entries.push_back({place[row], place[column], value});
  }
  for (const auto& [row, column, value] : global.h.entries) {
    const int part = parts.of_freedom[row];
    const std::vector<int>& contacts = parts.contacts[part];
    const auto found =
        std::lower_bound(contacts.begin(), contacts.end(), contact_of(problem, column));
    const std::size_t port =
        first_port[part] + 3 * (found - contacts.begin()) + solver_row(problem, column) % 3;
    group_of(part).h.entries.push_back({place[row], static_cast<std::uint32_t>(port), value});
  }
  return groups;
}

/// Calls `visit(first, last)` with the ports of each part.
template <class Visit>
void for_each_part(const std::vector<std::size_t>& starts, const Visit& visit) {
  for (std::size_t part = 0; part + 1 < starts.size(); ++part) {
    visit(starts[part], starts[part + 1]);
  }
}

// With D the lumped diagonal, a part's share of W is at most ‖A‖ D for A = D^-½ W D^-½. Power
// iteration with A and Aᵀ in turn finds that norm, for all parts at once.
std::vector<double> bound_at_ports(const FactoredMass& mass, const std::vector<std::size_t>& starts,
                                   const kernels::cpu::Interruption& interruption) {
  using Orientation = FactoredMass::Orientation;
  const std::vector<double> lumped = mass.lumped_diagonal();
  const auto scaled = [&lumped](std::vector<double> x) {
    for (std::size_t at = 0; at < x.size(); ++at) {
      x[at] = lumped[at] > 0 ? x[at] / std::sqrt(lumped[at]) : 0;
    }
    return x;
  };
  std::mt19937 random(1);  // NOLINT(*-seed): the same bits in every run
  std::vector<double> x(lumped.size());
  for (double& value : x) value = std::ldexp(random(), -31) - 1;
  std::vector<double> bound(lumped.size());
  for (int round = 0; round < kPowerIterations; ++round) {
    if (interruption.has_passed()) throw FactoredMass::Interrupted();
    x = scaled(
        mass.velocities(scaled(x), round % 2 == 0 ? Orientation::plain : Orientation::transposed));
    for_each_part(starts, [&](std::size_t first, std::size_t last) {
      const double norm =
          std::sqrt(std::inner_product(x.data() + first, x.data() + last, x.data() + first, 0.0));
      for (std::size_t at = first; at < last && norm > 0; ++at) {
        x[at] /= norm;
        bound[at] = kRoomAboveEstimate * norm * lumped[at];
      }
    });
  }
  return bound;
}

/// Adds each port's value to its row.
void gather(const std::vector<std::size_t>& rows, const std::vector<double>& at_ports,
            std::span<double> sums) {
  for (std::size_t port = 0; port < rows.size(); ++port) sums[rows[port]] += at_ports[port];
}

}  // namespace

Parts find_parts(const StoredProblem& problem) {
  const auto& global = std::get<GlobalForm>(problem.form);
  std::vector<int> roots;  // The lowest freedom that M ties each to, however indirectly.
  const auto sets = kernels::UnionFind::apart(roots, global.mass.rows);
  for (const Entry& entry : global.mass.entries) {
    sets.unite(static_cast<int>(entry.row), static_cast<int>(entry.column));
  }
  for (int& next : roots) next = roots[next];
  std::vector<std::vector<int>> at_root(roots.size());
  for (const Entry& entry : global.h.entries) {
    std::vector<int>& contacts = at_root[roots[entry.row]];
    const int contact = contact_of(problem, entry.column);
    if (contacts.empty() || contacts.back() != contact) contacts.push_back(contact);
  }

  Parts parts{.at_contact = std::vector<std::vector<int>>(problem.mu.size())};
  for (int freedom = 0; freedom < std::ssize(roots); ++freedom) {
    const int root = roots[freedom];
    // A diagonal M splits a rigid body into six. With the same contacts, they are cheaper as one.
    if (root == freedom && (root == 0 || at_root[root] != parts.contacts.back())) {
      parts.contacts.push_back(std::move(at_root[root]));
      parts.freedoms.emplace_back();
    }
    const int newest = static_cast<int>(parts.contacts.size()) - 1;
    parts.of_freedom.push_back(root == freedom ? newest : parts.of_freedom[root]);
    parts.freedoms[parts.of_freedom.back()].push_back(freedom);
  }
  for (int part = 0; part < std::ssize(parts.contacts); ++part) {
    for (const int contact : parts.contacts[part]) parts.at_contact[contact].push_back(part);
  }
  return parts;
}

GlobalSystem::GlobalSystem(const StoredProblem& problem, const Interruption& interruption) {
  const auto& global = std::get<GlobalForm>(problem.form);
  refuse_zero_columns(global.mass);
  q_ = in_solver_rows(problem, global.w);
  for (auto& [size, group] : split_into_groups(problem)) {
    groups_.push_back({FactoredMass(std::move(group.mass), std::move(group.h), interruption),
                       std::move(group.rows), std::move(group.starts)});
    gather(groups_.back().rows, groups_.back().mass.free_velocities(group.f), q_);
  }
}

double GlobalSystem::uncertainty() const {
  double most = 0;
  for (const Group& group : groups_) most = std::max(most, group.mass.uncertainty());
  return most;
}

// Each round pushes on the three rows of one contact at every part.
void GlobalSystem::for_each_term(
    const std::function<void(std::size_t, std::size_t, double)>& add) const {
  for (const Group& group : groups_) {
    const std::size_t ports = group.rows.size();
    std::size_t most_ports = 0;
    for_each_part(group.starts, [&](std::size_t first, std::size_t last) {
      most_ports = std::max(most_ports, last - first);
    });
    for (std::size_t pushed = 0; pushed < most_ports; pushed += 3) {
      std::vector<double> impulses(3 * ports);
      for_each_part(group.starts, [&](std::size_t first, std::size_t last) {
        for (std::size_t k = 0; k < 3 && first + pushed < last; ++k) {
          impulses[k * ports + first + pushed + k] = 1;
        }
      });
      const std::vector<double> velocities = group.mass.velocities(impulses);
      for_each_part(group.starts, [&](std::size_t first, std::size_t last) {
        for (std::size_t entry = 3 * first; entry < 3 * last && first + pushed < last; ++entry) {
          const double value = velocities[entry % 3 * ports + entry / 3];
          if (value != 0) add(group.rows[entry / 3], group.rows[first + pushed + entry % 3], value);
        }
      });
    }
  }
}

void GlobalSystem::multiply(std::span<const double> r, std::span<double> product) const {
  std::fill(product.begin(), product.end(), 0);
  std::vector<double> impulses;
  for (const Group& group : groups_) {
    impulses.clear();
    for (const std::size_t row : group.rows) impulses.push_back(r[row]);
    gather(group.rows, group.mass.velocities(impulses), product);
  }
}

std::vector<double> GlobalSystem::diagonal_bound(const Interruption& interruption) const {
  std::vector<double> bound(q_.size());
  for (const Group& group : groups_) {
    gather(group.rows, bound_at_ports(group.mass, group.starts, interruption), bound);
  }
  return bound;
}

}  // namespace stiction::io
