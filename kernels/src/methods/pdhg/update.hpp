#pragma once

// One iteration of reflected Halpern PDHG (Lu and Yang 2024) on z = (x, y). Plain PDHG (Chambolle
// and Pock 2011) is the map T(z) = (x̂, ŷ),
//
//   x̂ = clamp(x − τ(c − Aᵀy), lower, upper)
//   ŷ = clamp(0, t + σ row_lower, t + σ row_upper),  with t = y − σA x̄ and x̄ = 2x̂ − x.
//
// After k iterations since the restart at the anchor z₀, the iterate is
//
//   z ← z₀ + w (2T(z) − z − z₀),  with w = k/(k + 1).
//
// The rows read x̄ and the columns read y. Since x follows from x̄, those two are all that is stored.

#include <cstdint>

#include "math/scalar.hpp"
#include "stiction/kernels/internal/pdhg.hpp"

namespace stiction::kernels::math {

/// The vectors of the scaled program that have an element for each row, or for each column.
template <class T>
struct PdhgVectors {
  T* anchor = nullptr;
  T* lower = nullptr;
  T* upper = nullptr;
  T* current = nullptr;  // x̄ or y
  T* best = nullptr;
  T* reach = nullptr;  // how far the line has lately travelled, against the mean
  T* pace = nullptr;   // the factor on the line's τ or σ
  T* product = nullptr;
  T* image = nullptr;  // T(z)
  T* move = nullptr;   // T(z) − z
  T* cost = nullptr;   // of columns only

  static constexpr int count(bool has_cost) { return has_cost ? 11 : 10; }

  static PdhgVectors in(T* block, std::size_t stride, bool has_cost) {
    const auto at = [=](int index) {
      return index < count(has_cost) ? block + index * stride : nullptr;
    };
    return {at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10)};
  }

  /// Sets up what does not come from the program.
  STICTION_HD void begin(int k) const {
    current[k] = best[k] = anchor[k];
    reach[k] = pace[k] = 1;
  }

  [[nodiscard]] T* of(PdhgPoint point) const {
    return point == PdhgPoint::best ? best : point == PdhgPoint::image ? image : move;
  }
};

/// What an update reads of one row or column.
template <class T>
struct PdhgLine {
  T current;
  T anchor;
  T lower;
  T upper;
  T cost;
  T pace;
};

template <class T>
struct PdhgUpdate {
  T current;
  T image;
  T move;
};

template <class T>
STICTION_HD T clamped(T value, T lower, T upper) {
  return smaller(larger(value, lower), upper);
}

/// w after `iterations` in all.
template <class T>
STICTION_HD T halpern_weight(const PdhgState& state, std::int64_t iterations) {
  const auto k = static_cast<T>(iterations - state.restarted_at);
  return k / (k + 1);
}

template <class T>
struct PrimalStep {
  static constexpr bool kHasCost = true;
  T tau;
  T w;  // of the iteration before

  STICTION_HD static PrimalStep after(const PdhgState& state, std::int64_t iterations) {
    return {static_cast<T>(state.step / state.weight), halpern_weight<T>(state, iterations)};
  }

  STICTION_HD PdhgUpdate<T> operator()(const PdhgLine<T>& line, T product) const {
    const T x = line.anchor + w * (line.current - line.anchor);
    const T image = clamped(x - tau * line.pace * (line.cost - product), line.lower, line.upper);
    return {image + (image - x), image, image - x};
  }
};

template <class T>
struct DualStep {
  static constexpr bool kHasCost = false;
  T sigma;
  T w;

  STICTION_HD static DualStep after(const PdhgState& state, std::int64_t iterations) {
    return {static_cast<T>(state.step * state.weight), halpern_weight<T>(state, iterations + 1)};
  }

  STICTION_HD PdhgUpdate<T> operator()(const PdhgLine<T>& line, T product) const {
    const T y = line.current;
    const T step = sigma * line.pace;
    const T image =
        clamped(T(0), y + step * (line.lower - product), y + step * (line.upper - product));
    return {line.anchor + w * (image + (image - y) - line.anchor), image, image - y};
  }
};

}  // namespace stiction::kernels::math
