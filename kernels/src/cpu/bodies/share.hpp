#pragma once

// Loops over the elements of one world, by a team of any size.

#include <algorithm>
#include <array>

#include "cpu/flatten.hpp"
#include "cpu/range.hpp"
#include "cpu/team.hpp"
#include "math/bodies/blocks.hpp"
#include "math/certificate.hpp"

namespace stiction::kernels::cpu {

/// On the CPU, cones lie one after another in the caller's order.
inline math::Home home_of(int contact) { return math::Home{}.after(contact); }

// Flattened, since passing their many small vectors through calls would double the time.
template <class Work>
STICTION_FLATTEN void each_of(Range range, const Work& work) {
  for (int index = range.begin; index < range.end; ++index) work(index);
}

/// Calls `work(index)` for each index below `count`.
template <class Work>
void deal(Team& team, int count, const Work& work) {
  if (count == 0) return;
  team.share([&](int member) { each_of(Range{0, count}.part(member, team.size()), work); });
}

/// Calls `work(certificate, index)` for each index below `count`. The pieces that are merged
/// depend on `count` alone, so the team's size changes no bit.
template <class Work>
math::Certificate gather(Team& team, int count, const Work& work) {
  const auto gather_range = [&work](Range range) {
    math::Certificate certificate;
    each_of(range, [&](int index) { work(certificate, index); });
    return certificate;
  };
  constexpr int kPieces = 96;  // which most numbers of cores divide
  if (count < 2 * kPieces) return gather_range({0, count});

  std::array<math::Certificate, kPieces> pieces;
  team.share([&](int member) {
    const Range own = Range{0, kPieces}.part(member, team.size());
    for (int piece = own.begin; piece < own.end; ++piece) {
      pieces[piece] = gather_range(Range{0, count}.part(piece, kPieces));
    }
  });
  math::Certificate all;
  for (const math::Certificate& piece : pieces) all.merge(piece);
  return all;
}

}  // namespace stiction::kernels::cpu
