#include "solver/warm_start_cache.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace stiction::solver {
namespace {

// A mode of a stack is stable if each solve removes more of its error than each step removes of its
// overlap. So the scale of the ERP falls fast when a solve falls short, and returns slowly.
constexpr Real kSoftening = 0.25;
constexpr Real kFirming = 1.05;
constexpr Real kLeastErpScale = 0.02;
// Points on a line bear no torque about it. This share of their spread stands in for the width.
constexpr Real kLeastWidth = 1e-4;

/// Solves (Σ |r|² 1 - r rᵀ) w = torque.
btVector3 twist_for(std::span<const btVector3> arms, const btVector3& torque) {
  std::array<btVector3, 3> m{btVector3(0, 0, 0), btVector3(0, 0, 0), btVector3(0, 0, 0)};
  for (const btVector3& r : arms) {
    for (int i = 0; i < 3; ++i) m[i] -= r * r[i];
  }
  const Real spread = -(m[0][0] + m[1][1] + m[2][2]);
  if (!(spread > 0)) return {0, 0, 0};
  for (int i = 0; i < 3; ++i) {
    m[i] /= spread;
    m[i][i] += 1 + kLeastWidth;
  }
  const btVector3 minor = m[1].cross(m[2]);
  return torque.dot3(minor, m[2].cross(m[0]), m[0].cross(m[1])) / (m[0].dot(minor) * spread);
}

}  // namespace

void WarmStartCache::advance(int manifold_count) {
  std::swap(now_, last_);
  now_.resize(manifold_count);
}

// The least change that adds a force F and a torque is p = F/n + w × r, at the arms r from the
// middle of n points.
void WarmStartCache::restore(const btPersistentManifold& manifold, const btVector3& centre,
                             unsigned bearing, const ConstraintSlice& slice) const {
  const Entry* entry = recall(manifold);
  if (entry == nullptr || bearing == 0) return;
  std::array<int, MANIFOLD_CACHE_SIZE> chosen{};
  std::array<btVector3, MANIFOLD_CACHE_SIZE> arms;
  std::size_t count = 0;
  btVector3 middle(0, 0, 0);
  for (; bearing != 0; bearing &= bearing - 1, ++count) {
    chosen[count] = std::countr_zero(bearing);
    middle += arms[count] = bullet(slice.contacts[chosen[count]].point) - centre;
  }
  const Real share = 1 / static_cast<Real>(count);
  middle *= share;
  for (std::size_t k = 0; k < count; ++k) arms[k] -= middle;

  const Wrench present = slice.resultant(centre);
  const btVector3 force = entry->load.force - present.force;
  const btVector3 torque = entry->load.torque - present.torque - middle.cross(force);
  const btVector3 twist = twist_for({arms.data(), count}, torque);
  if (!std::isfinite(twist.length2() + force.length2())) return;
  for (std::size_t k = 0; k < count; ++k) {
    const btVector3 change = force * share + twist.cross(arms[k]);
    const Contact<Real>& contact = slice.contacts[chosen[k]];
    const std::span<Real> impulses = slice.contact_impulses.subspan(3 * chosen[k], 3);
    impulses[0] += change.dot(bullet(contact.normal));
    for (int t = 0; t < 2; ++t) {
      const btVector3 axis = bullet(contact.tangents[t]);
      impulses[t + 1] += change.dot(axis) / std::max<Real>(axis.length2(), 1);
    }
  }
}

void WarmStartCache::record(int index, btPersistentManifold& manifold, const btVector3& centre,
                            const ConstraintSlice& slice, bool exact) {
  const Entry* earlier = recall(manifold);
  Entry entry = earlier != nullptr ? *earlier : Entry{&manifold};
  entry.load = slice.resultant(centre);
  entry.erp_scale =
      std::clamp<Real>(entry.erp_scale * (exact ? kFirming : kSoftening), kLeastErpScale, 1);
  now_[index] = entry;
  manifold.m_companionIdA = index + 1;
}

// A manifold's companion id is the solver's to use, and is 0 in a new one.
const WarmStartCache::Entry* WarmStartCache::recall(const btPersistentManifold& manifold) const {
  const int index = manifold.m_companionIdA - 1;
  const bool known = index >= 0 && index < std::ssize(last_) && last_[index].manifold == &manifold;
  return known ? &last_[index] : nullptr;
}

}  // namespace stiction::solver
