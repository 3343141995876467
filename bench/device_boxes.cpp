#include "bench/device_boxes.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "bench/loop_peaks.hpp"
#include "bench/timing.hpp"
#include "device_boxes/measures.hpp"
#include "device_boxes/wall.hpp"
#include "device_boxes/world.hpp"
#include "frontend/raise_to.hpp"

namespace stiction::bench {
namespace {

namespace boxes = ::device_boxes;

constexpr int kBoxesOnGpu = 100'000;
constexpr int kBoxesOnCpu = 500;
constexpr int kQuickBoxes = 100;

constexpr boxes::WorldSettings kBoxSettings;

/// Takes `steps` steps, and adds their figures to the row. Its times leave out the first `cold`.
Row with_box_steps(Row row, boxes::World& world, int steps, int cold) {
  const std::vector<boxes::Body> start = world.bodies();
  const double first_energy = energy_of(start, kBoxSettings.gravity).height();
  double first_seconds = 0;
  double warm_seconds = 0;
  double collision_seconds = 0;
  int most_contacts = 0;
  int solved = 0;
  LoopPeaks peaks;
  for (int step = 0; step < steps; ++step) {
    boxes::StepSummary summary;
    const double seconds = seconds_of([&] { summary = world.step(); });
    if (step == 0) first_seconds = seconds;
    if (step >= cold) {
      warm_seconds += seconds;
      frontend::raise_to(peaks.frame_seconds, seconds);
      // A graph's parts cannot be timed, so this part runs again on its own.
      collision_seconds += seconds_of([&] { world.detect_collisions(); });
    }
    most_contacts = std::max(most_contacts, summary.contacts);
    if (summary.report.status == Status::solved) ++solved;
    const std::vector<boxes::Body> bodies = world.bodies();
    frontend::raise_to(peaks.travel, max_travel(start, bodies));
    frontend::raise_to(peaks.energy_gain,
                       energy_of(bodies, kBoxSettings.gravity).height() - first_energy);
  }

  row.seconds = warm_seconds / (steps - cold);
  row.more = {{"worst_seconds", peaks.frame_seconds},
              {"first_seconds", first_seconds},
              {"collision_share", collision_seconds / warm_seconds},
              {"contacts", static_cast<double>(most_contacts)},
              {"max_travel", peaks.travel},
              {"energy_gain", peaks.energy_gain},
              {"steps", static_cast<double>(steps)},
              {"solved_share", static_cast<double>(solved) / steps}};
  return row;
}

void run_wall(int size, const Device& device, int steps, const Options& options) {
  const boxes::Wall wall(size);
  boxes::World world(device, wall.bodies(), kBoxSettings);
  Row row{std::string(kDeviceBoxesCase), size, "stiction", device.backend(), device.threads()};
  options.report(with_box_steps(row, world, steps, kColdSteps));

  world.set_body(wall.ball_index(),
                 wall.ball_thrown_at(0, wall.height() / 2, kBoxSettings.gravity));
  row.name += "-collapse";
  options.report(with_box_steps(row, world, steps, /*cold=*/0));
}

}  // namespace

void run_device_boxes(const Options& options, double duration) {
  const bool on_gpu = options.wants(Backend::cuda);
  const Device device = on_gpu ? Device::cuda() : Device::cpu(std::max(options.threads, 1));
  const int own_size = options.quick ? kQuickBoxes : on_gpu ? kBoxesOnGpu : kBoxesOnCpu;
  const auto steps = static_cast<int>(std::lround(duration / kBoxSettings.step_seconds));
  for (const int size : options.sizes.empty() ? std::vector{own_size} : options.sizes) {
    if (size >= boxes::Wall::kFewestBodies && size <= boxes::Wall::kMostBodies) {
      run_wall(size, device, steps, options);
    } else {
      options.notice("left out: " + std::string(kDeviceBoxesCase) + " has no size " +
                     std::to_string(size));
    }
  }
}

}  // namespace stiction::bench
