#pragma once

#include <vector>

#include "support/body_case.hpp"
#include "support/random_case.hpp"

namespace stiction::testing {

inline constexpr double kFall = 0.125;

struct Tower {
  int boxes = 8;
  double top_mass = 1000;
  double kilogram = 1;  ///< In the problem's unit of mass.
  double nudge = 0;
};

/// Unit cubes of 1 kg under a heavy one, after a step of gravity. Each face has four contacts, of
/// whose twelve rows six are redundant.
template <class T>
BodyCase<T> tower(const Tower& shape) {
  Noise noise(1);
  const auto nudge = [&] { return static_cast<T>(shape.nudge * noise()); };
  BodyCase<T> made;
  for (int level = 0; level < shape.boxes; ++level) {
    const auto light =
        static_cast<T>(1 / shape.kilogram / (level + 1 < shape.boxes ? 1 : shape.top_mass));
    const auto base = static_cast<T>(level);
    made.bodies.push_back({{light, light, light},
                           {6 * light, 6 * light, 6 * light},
                           {0, 0, base + T(0.5)},
                           {{nudge(), nudge(), -T(kFall)}, {nudge(), nudge(), nudge()}}});
    for (const T x : {T(-0.5), T(0.5)}) {
      for (const T y : {T(-0.5), T(0.5)}) {
        made.contacts.push_back({level, level - 1, {x, y, base}, {0, 0, 1}, T(0.5)});
      }
    }
  }
  return made;
}

template <class T>
double ground_impulse(const std::vector<T>& impulses) {
  return static_cast<double>(impulses[0]) + impulses[3] + impulses[6] + impulses[9];
}

}  // namespace stiction::testing
