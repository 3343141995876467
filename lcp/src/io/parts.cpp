#include "io/parts.hpp"

#include <algorithm>

#include <utility>
#include "graph/union_find.hpp"

namespace stiction::io {
namespace {

/// For each freedom, the lowest one that M ties it to, however indirectly.
std::vector<int> lowest_connected(const SparseMatrix& mass) {
  std::vector<int> lower;
  const auto sets = kernels::UnionFind::apart(lower, mass.rows);
  for (const Entry& entry : mass.entries)
    sets.unite(static_cast<int>(entry.row), static_cast<int>(entry.column));
  for (int& next : lower) next = lower[next];
  return lower;
}

}  // namespace

Parts find_parts(const StoredProblem& problem) {
  const auto& global = std::get<GlobalForm>(problem.form);
  const std::vector<int> roots = lowest_connected(global.mass);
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
    }
    const int newest = static_cast<int>(parts.contacts.size()) - 1;
    parts.of_freedom.push_back(root == freedom ? newest : parts.of_freedom[root]);
  }
  for (int part = 0; part < std::ssize(parts.contacts); ++part) {
    for (const int contact : parts.contacts[part]) parts.at_contact[contact].push_back(part);
  }
  return parts;
}

}  // namespace stiction::io
