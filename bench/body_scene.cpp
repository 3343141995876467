#include "bench/body_scene.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace stiction::bench {
namespace {

constexpr int kLayers = 10;
constexpr float kMu = 0.5;
constexpr float kFallSpeed = 9.81F / 60;
constexpr float kNudge = 0.01;

/// Layers of bodies on a unit grid. Odd layers are shifted by half a cell along x, and along y too
/// unless the lattice is one body deep.
struct Lattice {
  int width = 1;
  int depth = 1;
  int layers = kLayers;
  bool spheres = false;

  [[nodiscard]] int size() const { return width * depth * layers; }
};

class Builder {
 public:
  Builder(BodyScene& scene, const Lattice& lattice)
      : scene_(scene), lattice_(lattice), first_(static_cast<int>(scene.bodies.size())) {}

  void build() {
    std::minstd_rand random(first_ + 1);
    std::uniform_real_distribution<float> nudge(-kNudge, kNudge);
    const float turn = lattice_.spheres ? 10 : 6;
    for (int index = 0; index < lattice_.size(); ++index) {
      scene_.bodies.push_back(
          {.inverse_mass = {1, 1, 1},
           .inverse_inertia = {turn, turn, turn},
           .centre = centre(index),
           .velocity = {.linear = {nudge(random), nudge(random), nudge(random) - kFallSpeed}}});
      support(index);
    }
  }

 private:
  [[nodiscard]] int layer_size() const { return lattice_.width * lattice_.depth; }

  [[nodiscard]] Vector3<float> centre(int index) const {
    const int layer = index / layer_size();
    const int row = index % layer_size() / lattice_.width;
    const float shift = layer % 2 == 1 ? 0.5F : 0;
    const float rise = lattice_.spheres ? std::sqrt(0.5F) : 1;
    return {static_cast<float>(index % lattice_.width) + shift,
            static_cast<float>(row) + (lattice_.depth > 1 ? shift : 0),
            0.5F + static_cast<float>(layer) * rise};
  }

  void support(int index) {
    const Vector3<float> own = centre(index);
    if (index < layer_size()) return touch(index, kGround, {own[0], own[1], -0.5F});
    const int side = index / layer_size() % 2 == 1 ? 1 : -1;
    const int column = index % lattice_.width;
    const int row = index % layer_size() / lattice_.width;
    for (const int dy : {0, side}) {
      for (const int dx : {0, side}) {
        if (std::min(column + dx, row + dy) < 0) continue;
        if (column + dx >= lattice_.width || row + dy >= lattice_.depth) continue;
        const int below = index - layer_size() + dy * lattice_.width + dx;
        touch(index, below, centre(below));
      }
    }
  }

  void touch(int a, int b, const Vector3<float>& below) {
    const Vector3<float> above = centre(a);
    const Vector3<float> gap{above[0] - below[0], above[1] - below[1], above[2] - below[2]};
    const Vector3<float> middle{below[0] + gap[0] / 2, below[1] + gap[1] / 2,
                                below[2] + gap[2] / 2};
    if (lattice_.spheres) return scene_.contacts.push_back({a, b, middle, gap, kMu});
    for (const float y : {-0.5F, 0.5F}) {
      for (const float x : {-0.5F, 0.5F}) {
        const Vector3<float> corner{middle[0] + x * (1 - std::abs(gap[0])),
                                    middle[1] + y * (1 - std::abs(gap[1])), middle[2]};
        scene_.contacts.push_back({a, b, corner, {0, 0, 1}, kMu});
      }
    }
  }

  BodyScene& scene_;
  Lattice lattice_;
  int first_;
};

BodyScene make(const Lattice& lattice) {
  BodyScene scene;
  Builder(scene, lattice).build();
  return scene;
}

// A column has one pair with the ground, and four for each body above, less those at the edges.
BodyScene make_square(int pairs, bool spheres) {
  const auto side = static_cast<int>(std::lround(0.5 + std::sqrt(pairs / (4.0 * kLayers - 3))));
  return make({.width = std::max(side, 2), .depth = std::max(side, 2), .spheres = spheres});
}

}  // namespace

BodyScene make_pile(int contacts) { return make_square(contacts / 4, false); }

BodyScene make_grains(int contacts) { return make_square(contacts, true); }

BodyScene make_tray(int contacts) {
  const int side = std::max(2, static_cast<int>(std::lround(0.5 + std::sqrt(contacts / 17.0))));
  BodyScene scene = make({.width = side, .depth = side, .layers = 5, .spheres = true});
  const auto tray = static_cast<int>(scene.bodies.size());
  for (Contact<float>& contact : scene.contacts) {
    contact.b = contact.b == kGround ? tray : contact.b;
  }
  const auto width = static_cast<float>(side);
  const float light = 10.0F / static_cast<float>(tray);
  const float turn = 12 * light / (width * width);
  scene.bodies.push_back({{light, light, light},
                          {turn, turn, turn / 2},
                          {width / 2, width / 2, 0},
                          {{0, 0, -kFallSpeed}}});
  for (const float y : {0.0F, width}) {
    for (const float x : {0.0F, width}) {
      scene.contacts.push_back({tray, kGround, {x, y, 0}, {0, 0, 1}, kMu});
    }
  }
  return scene;
}

BodyScene make_wall(int contacts) {
  return make({.width = 1 + contacts / (4 * (2 * kLayers - 1))});
}

BodyScene make_worlds(int worlds) {
  BodyScene scene;
  for (int index = 0; index < worlds; ++index) {
    const Lattice lattice{.width = 2 + index % 3, .layers = 2};
    const auto first_body = static_cast<int>(scene.bodies.size());
    const auto first_contact = static_cast<int>(scene.contacts.size());
    Builder(scene, lattice).build();
    const int contacts = static_cast<int>(scene.contacts.size()) - first_contact;
    scene.worlds.push_back({{first_body, lattice.size()}, {first_contact, contacts}});
  }
  return scene;
}

}  // namespace stiction::bench
