#include "grip.hpp"

#include <algorithm>
#include <cmath>

#include "elastic/pad.hpp"
#include "ground.hpp"

namespace stiction::elastic {
namespace {

constexpr double kHeight = Pad::kExtent[1];
constexpr double kClearance = 0.08;
constexpr double kPress = 0.07;
constexpr double kStroke = 2.4;
constexpr double kDragSpeed = 0.3;

constexpr double kTopSpeed = 2;
constexpr Triple kHighest{kGroundReachX - Pad::kExtent[0] * 0.8, 2 * kHeight,
                          kGroundReachZ - Pad::kExtent[2] * 0.8};
constexpr Triple kLowest{-kHighest[0], 0.8 * kHeight, -kHighest[2]};

}  // namespace

Triple scripted_grip(double time) {
  const double descent = std::min(time, 1.0);
  const double travel = std::fmod(kDragSpeed * (time - descent), 2 * kStroke);
  return {kStroke / 2 - std::abs(travel - kStroke),
          kHeight + std::lerp(kClearance, -kPress, descent), 0};
}

Triple grip_velocity(const Triple& grip, const Triple& target) {
  Triple velocity{};
  for (int k = 0; k < 3; ++k) {
    velocity[k] = (std::clamp(target[k], kLowest[k], kHighest[k]) - grip[k]) / Pad::kTimeStep;
  }
  const double speed = std::hypot(velocity[0], velocity[1], velocity[2]);
  for (double& part : velocity) part *= kTopSpeed / std::max(speed, kTopSpeed);
  return velocity;
}

}  // namespace stiction::elastic
