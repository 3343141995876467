// A wall of bricks stands for a second, and then a heavy ball is thrown into it. The whole world
// lives on the GPU, if there is one. The wall has 300 bodies, or as many as the argument says.
//
// Prints:
//   300 bodies and … contacts on …
//   at rest, no brick moved by a millimetre
//   the ball knocked down … bricks, and no energy was gained

#include <cstdio>
#include <exception>
#include <string>

#include "device_boxes/measures.hpp"
#include "device_boxes/wall.hpp"
#include "device_boxes/world.hpp"

namespace {

using namespace device_boxes;

void knock_down(const Wall& wall) {
  const stiction::Device device = stiction::Device::best();
  const WorldSettings settings;
  World world(device, wall.bodies(), settings);

  StepSummary summary;
  for (int step = 0; step < 60; ++step) summary = world.step();
  std::printf("%zu bodies and %d contacts on %s\n", wall.bodies().size(), summary.contacts,
              device.name().c_str());
  const bool stands = max_travel(wall.bodies(), world.bodies()) < 1e-3;
  std::printf("at rest, %s brick moved by a millimetre\n", stands ? "no" : "some");

  world.set_body(wall.ball_index(), wall.ball_thrown_at(0, wall.height() / 2, settings.gravity));
  const double energy = energy_of(world.bodies(), settings.gravity).total;
  for (int step = 0; step < 120; ++step) world.step();

  const std::vector<Body> bodies = world.bodies();
  int fallen = 0;
  for (int i = 0; i < wall.ball_index(); ++i) {
    if (bodies[i].position.y < wall.bodies()[i].position.y - 0.1F) ++fallen;
  }
  std::printf("the ball knocked down %d bricks, and %s energy was gained\n", fallen,
              energy_of(bodies, settings.gravity).total <= energy ? "no" : "some");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    knock_down(Wall(argc > 1 ? std::stoi(argv[1]) : 300));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "device_boxes: %s\n", error.what()));
    return 1;
  }
}
