#pragma once

#include <array>
#include <cstdint>

namespace stiction::viewer {

/// In sRGB.
struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  std::uint8_t alpha = 255;

  bool operator==(const Colour&) const = default;
};

constexpr Colour rgb(std::uint32_t hex, std::uint8_t alpha = 255) {
  return {static_cast<std::uint8_t>(hex >> 16), static_cast<std::uint8_t>(hex >> 8),
          static_cast<std::uint8_t>(hex), alpha};
}

namespace palette {

inline constexpr std::array kBodies{rgb(0x2a9d8f), rgb(0xe9c46a), rgb(0xf4a261),
                                    rgb(0xe76f51), rgb(0x4f86b8), rgb(0xf1e9d8)};
inline constexpr Colour kHeavy = rgb(0x39424e);
inline constexpr Colour kBall = rgb(0xc8324b);
inline constexpr Colour kHeld = rgb(0xffe45e);
inline constexpr Colour kJoint = rgb(0x59636f);
inline constexpr Colour kGround = rgb(0xaeb6bd);
inline constexpr Colour kFixture = rgb(0xb5a995);
inline constexpr Colour kGlass = rgb(0x9cc4e4, 52);
/// Of all bodies under an overlay, which then has the strong colours to itself.
inline constexpr Colour kMuted = rgb(0xdcdfe3);

inline constexpr Colour kForce = rgb(0x6a2fd0);
inline constexpr Colour kCone = rgb(0xf59f00, 90);
// Blue and red stay apart for most people who confuse red with green.
inline constexpr Colour kSticks = rgb(0x1478e6);
inline constexpr Colour kSlips = rgb(0xf03524);
inline constexpr Colour kFalls = rgb(0xe5484d);
inline constexpr Colour kGivesWay = rgb(0xf5b83d);
inline constexpr std::array kGraph{rgb(0x1f77e4), rgb(0xff7f0e), rgb(0x1fa83a), rgb(0xe02730),
                                   rgb(0x9450e0), rgb(0x00bcd4), rgb(0xf052b8), rgb(0xd6c400),
                                   rgb(0x8c5632), rgb(0x0b3d91), rgb(0x8fdc3c), rgb(0x006b5e)};
inline constexpr Colour kUncoloured = rgb(0x20242a);

}  // namespace palette
}  // namespace stiction::viewer
