// What a warm start from matched contacts saves on a settled pile, and what the matching costs.

#include <algorithm>
#include <random>
#include <stdexcept>

#include "bench/bench.hpp"
#include "bench/body_scene.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/contact_matcher.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::bench {
namespace {

constexpr int kMatchedFrames = 5;
constexpr float kJitter = 1e-3;  // in metres on cubes of 1 m, and in radians

/// The scene's contacts as a collision detector without memory might report them: each pair's
/// together, but the pairs and their points in any order, and slightly off.
std::vector<Contact<float>> detect_again(const BodyScene& scene, std::minstd_rand& random) {
  std::vector<std::vector<Contact<float>>> pairs;
  std::uniform_real_distribution<float> jitter(-kJitter, kJitter);
  for (Contact<float> contact : scene.contacts) {
    if (pairs.empty() || pairs.back()[0].a != contact.a || pairs.back()[0].b != contact.b) {
      pairs.emplace_back();
    }
    for (float& coordinate : contact.point) coordinate += jitter(random);
    for (float& component : contact.normal) component += jitter(random);
    pairs.back().push_back(contact);
  }
  std::shuffle(pairs.begin(), pairs.end(), random);
  std::vector<Contact<float>> contacts;
  for (std::vector<Contact<float>>& pair : pairs) {
    std::shuffle(pair.begin(), pair.end(), random);
    contacts.insert(contacts.end(), pair.begin(), pair.end());
  }
  return contacts;
}

/// The solves of one kind of start.
struct FrameSeries {
  std::vector<double> seconds{};
  std::vector<double> sweeps{};

  void add(const Result& result) {
    if (result.status != Status::solved) throw std::runtime_error("a pile did not converge");
    seconds.push_back(result.seconds);
    sweeps.push_back(static_cast<double>(result.iterations));
  }
};

void run_frames(int size, const Device& device, const Options& options) {
  BodyScene scene = make_pile(size);
  for (RigidBody<float>& body : scene.bodies) body.velocity = {.linear = {0, 0, -9.81F / 60}};
  const Vector<RigidBody<float>> bodies(device, scene.bodies);
  Vector<Twist<float>> velocities(device, bodies.size());
  const std::vector<float> zeros(3 * scene.contacts.size());
  ContactSolver<float> solver(device, {.tolerance = 1e-3, .method = Method::pgs});
  ContactMatcher<float> matcher(device);

  std::minstd_rand random;
  Vector<Contact<float>> previous(device, detect_again(scene, random));
  Vector<float> previous_impulses(device, zeros);
  solver.solve({bodies, previous}, previous_impulses, velocities);

  FrameSeries cold;
  FrameSeries matched;
  std::vector<double> matching;
  for (int frame = 0; frame < kMatchedFrames; ++frame) {
    Vector<Contact<float>> contacts(device, detect_again(scene, random));
    Vector<float> impulses(device, zeros);
    cold.add(solver.solve({bodies, contacts}, impulses, velocities));
    matching.push_back(seconds_of([&] {
      matcher.match(previous, previous_impulses, contacts, impulses);
      device.synchronize();
    }));
    matched.add(solver.solve({bodies, contacts}, impulses, velocities));
    previous = std::move(contacts);
    previous_impulses = std::move(impulses);
  }

  const auto count = static_cast<std::int64_t>(previous.size());
  const auto report = [&](const char* method, double seconds, std::vector<Figure> more) {
    options.report({"pile", count, method, device.backend(), 1, seconds, std::move(more)});
  };
  report("cold", median(cold.seconds), {{"sweeps", median(cold.sweeps)}});
  report("matched", median(matched.seconds), {{"sweeps", median(matched.sweeps)}});
  report("matching", median(matching), {});
}

}  // namespace

void run_contact_matching(const Options& options) {
  if (options.wants(Backend::cpu)) {
    run_frames(options.quick ? 1000 : 10'000, Device::cpu(1), options);
  }
  if (options.wants(Backend::cuda)) {
    run_frames(10'000, Device::cuda(), options);
    if (!options.quick) run_frames(1'000'000, Device::cuda(), options);
  }
}

}  // namespace stiction::bench
