#include "ground.hpp"

#include <array>
#include <cmath>

namespace stiction::elastic {
namespace {

struct Wave {
  double height;
  double along_x;  ///< In radians a metre.
  double along_z;
  double phase;
};

// Their lengths share no period, and the shortest still spans four cells of the default pad.
constexpr std::array<Wave, 5> kWaves{{{0.018, 4.1, 1.7, 0.3},
                                      {0.014, -2.3, 6.1, 2.1},
                                      {0.011, 8.9, -4.3, 4.4},
                                      {0.008, 7.3, 9.7, 1.2},
                                      {0.005, -13.1, 7.9, 5.5}}};

}  // namespace

double ground_height(double x, double z) {
  double height = 0;
  for (const Wave& wave : kWaves) {
    height += wave.height * std::sin(wave.along_x * x + wave.along_z * z + wave.phase);
  }
  return height;
}

}  // namespace stiction::elastic
