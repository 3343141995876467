#pragma once

// The set-up and the float64 check of one world, by a team of any size.

#include <hwy/base.h>

#include <algorithm>
#include <array>

#include "cpu/range.hpp"
#include "cpu/team.hpp"
#include "math/body_certificate.hpp"
#include "math/body_packing.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cpu {

// Flattened, as is settle_bodies: passing their many small vectors through calls would double the
// time.
template <class Work>
HWY_FLATTEN math::Certificate gather_range(Range range, const Work& work) {
  math::Certificate certificate;
  for (int index = range.begin; index < range.end; ++index) work(certificate, index);
  return certificate;
}

/// Calls `work(certificate, index)` for each index below `count`. The pieces that are merged
/// depend on `count` alone, so the team's size changes no bit.
template <class Work>
math::Certificate gather(Team& team, int count, const Work& work) {
  constexpr int kPieces = 96;  // which most numbers of cores divide
  if (count < 8 * kPieces) return gather_range({0, count}, work);

  std::array<math::Certificate, kPieces> pieces;
  team.share([&](int member) {
    const Range own = Range{0, kPieces}.part(member, team.size());
    for (int piece = own.begin; piece < own.end; ++piece) {
      pieces[piece] = gather_range(Range{0, count}.part(piece, kPieces), work);
    }
  });
  math::Certificate all;
  for (const math::Certificate& piece : pieces) all.merge(piece);
  return all;
}

/// Packs the world's blocks, and ends the course on a fault.
template <class T>
void pack(Team& team, const math::BodyState<T>& state, Course& course) {
  math::Certificate faults = gather(team, state.form.body_count, [&](auto& found, int body) {
    found.note(math::pack_body(state, body));
  });
  faults.merge(gather(team, state.form.constraint_count(), [&](auto& found, int index) {
    found.note(math::pack_constraint(state, index));
  }));
  if (faults.fault.kind != Fault::Kind::none) math::judge(course, faults);
}

/// Finds the float64 velocities of a range of bodies. Each takes its impulses in the caller's
/// order, however the bodies are shared out.
template <class T>
HWY_FLATTEN void settle_bodies(const math::BodyState<T>& state, Range bodies) {
  const auto owns = [bodies](int body) { return body >= bodies.begin && body < bodies.end; };
  std::fill_n(state.exact + bodies.begin, bodies.size(), math::Aligned<Twist<double>>{});
  for (int index = 0; index < state.form.constraint_count(); ++index) {
    const auto [a, b] = math::bodies_of(state.form, index);
    if (!owns(a) && !owns(b)) continue;
    const math::Twists<double> terms = math::impulses_on_bodies(state, index);
    if (owns(a)) state.exact[a].store(math::plus<double>(state.exact[a], terms[0]));
    if (owns(b)) state.exact[b].store(math::plus<double>(state.exact[b], terms[1]));
  }
  for (int body = bodies.begin; body < bodies.end; ++body) math::settle_body(state, body);
}

/// Sweeper::check, once it is known to be due.
template <class T>
void check_world(Team& team, const math::BodyState<T>& state, Course& course) {
  const Range bodies{0, state.form.body_count};
  const Range constraints{0, state.form.constraint_count()};
  team.share([&](int member) { settle_bodies(state, bodies.part(member, team.size())); });
  const math::Certificate certificate = gather(team, constraints.size(), [&](auto& sum, int index) {
    math::certify_constraint(sum, state, course.goal.measure, index);
  });
  if (!math::judge(course, certificate)) return;
  team.share([&](int member) {
    const Range own_bodies = bodies.part(member, team.size());
    std::copy_n(state.velocities + own_bodies.begin, own_bodies.size(),
                state.form.velocities + own_bodies.begin);
    const Range own = constraints.part(member, team.size());
    for (int index = own.begin; index < own.end; ++index) math::deliver_impulse(state, index);
  });
}

}  // namespace stiction::kernels::cpu
