#pragma once

#include <BulletDynamics/ConstraintSolver/btContactSolverInfo.h>
#include <BulletDynamics/Dynamics/btRigidBody.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "bullet/algebra.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::solver {

using Faults = std::vector<StepFault>;

/// Such as "body 12", by its place in the world's array of collision objects.
std::string name_of(const btCollisionObject& object);

inline btTransform pose_of(const btMultiBodyLinkCollider& link) {
  const btMultiBody& body = *link.m_multiBody;
  return link.m_link < 0 ? body.getBaseWorldTransform()
                         : body.getLink(link.m_link).m_cachedWorldTransform;
}

/// A body or link that takes part in a step.
struct Member {
  enum class Kind : std::uint8_t {
    rigid,
    link,
    driven,  ///< It may have a velocity, but no impulse changes it.
    faulty,  ///< It is left out, and so are its constraints.
  };

  btCollisionObject* object = nullptr;
  /// The first member of its multibody, or else itself.
  int leader = 0;
  Kind kind = Kind::rigid;
  bool awake = true;
  /// Whether an axis factor is other than 1.
  bool restricted = false;
  /// Of a link, one for each freedom of its multibody.
  Slice columns{};

  [[nodiscard]] bool moves() const { return kind == Kind::rigid || kind == Kind::link; }
};

/// Numbers a step's members, and holds their states. While it lasts, an object's companion id is
/// its number. A kinematic body is looked up instead, since other solvers may be reading it at the
/// same time. Static objects are all kGround.
class BodyTable {
 public:
  /// From find(): the object can move, but has no number yet.
  static constexpr int kUnlisted = -2;

  /// Starts over with the rigid bodies among `objects`.
  void gather(std::span<btCollisionObject* const> objects, const btContactSolverInfo& info,
              int threads, Faults& faults);

  [[nodiscard]] int find(const btCollisionObject& object) const {
    const int id = object.getCompanionId();
    if (id >= 0 && id < size() && members_[id].object == &object) return id;
    if (!can_move(object)) return kGround;
    const auto found = shared_.find(&object);
    return found != shared_.end() ? found->second : kUnlisted;
  }

  /// As find(), but numbers a body that was not among the groups, such as a kinematic one.
  int enlist(const btCollisionObject& object, const btContactSolverInfo& info, Faults& faults);

  int add(const Member& member, const RigidBody<Real>& state);

  /// Gives a link that is about to be added this many columns of zeros.
  std::span<LinkColumn<Real>> add_columns(int count, Member& link);
  /// Takes them back, and makes the link a driven one.
  void drop_columns(Member& link);

  /// Makes one multibody of the members from `first` on. If any is not finite, they are all faulty,
  /// and this returns false.
  bool unite(int first);

  /// Once all are enlisted. The links go last, since those of a multibody must be consecutive.
  void list_bodies(Real time_step, int threads, std::vector<StepBody<Real>>& bodies);
  [[nodiscard]] int place(int member) const { return member < 0 ? kGround : places_[member]; }
  [[nodiscard]] std::span<const Articulation> articulations() const { return articulations_; }
  [[nodiscard]] int freedoms() const { return freedoms_; }

  /// Gives the companion ids back.
  void dismiss(int threads);

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] const Member& operator[](int member) const { return members_[member]; }
  [[nodiscard]] bool moves(int member) const { return member >= 0 && members_[member].moves(); }
  [[nodiscard]] bool is(int member, Member::Kind kind) const {
    return member >= 0 && members_[member].kind == kind;
  }

  [[nodiscard]] const RigidBody<Real>& state(int member) const {
    return member == kGround ? kAtRest : states_[member];
  }

  [[nodiscard]] Twist<Real>& velocity(int member) { return states_[member].velocity; }
  [[nodiscard]] std::span<LinkColumn<Real>> columns(int link) {
    return part(columns_, members_[link].columns);
  }
  [[nodiscard]] std::span<const LinkColumn<Real>> all_columns() const { return columns_; }

  /// Whether axis factors or a multibody's joints leave next to nothing of a row's response.
  /// Meeting its target would then fling the bodies along their free axes.
  [[nodiscard]] bool is_locked(const std::array<int, 2>& members,
                               const std::array<Twist<Real>, 2>& row) const;

 private:
  static constexpr RigidBody<Real> kAtRest{};

  static bool can_move(const btCollisionObject& object) {
    const btRigidBody* body = btRigidBody::upcast(&object);
    return body != nullptr && (body->isKinematicObject() || body->getInvMass() != 0);
  }

  static bool is_shared(const btCollisionObject& object) {
    return btRigidBody::upcast(&object) != nullptr && object.isStaticOrKinematicObject();
  }

  [[nodiscard]] Real link_mobility(const std::array<int, 2>& members,
                                   const std::array<Twist<Real>, 2>& row) const;
  [[nodiscard]] StepBody<Real> step_body(int member, Real time_step) const;
  void read(int index, const btContactSolverInfo& info);

  std::vector<Member> members_;
  std::unordered_map<const btCollisionObject*, int> shared_;
  std::vector<RigidBody<Real>> states_;
  std::vector<LinkColumn<Real>> columns_;
  std::vector<int> places_;
  std::vector<Articulation> articulations_;
  int freedoms_ = 0;
};

/// J M⁻¹ Jᵀ as if the body had no axis factors.
Real free_mobility_along(const btRigidBody& body, const Twist<Real>& row);

}  // namespace stiction::solver
