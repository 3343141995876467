#pragma once

// A soft pad, held by its top face, is pressed on rough ground and dragged over it. A force at one
// point of its sole moves every other, so W is dense. Units are SI, and y is up.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "stiction/kernels/device.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::elastic {

using Point = std::array<float, 3>;

struct Mesh {
  std::vector<Point> positions{};
  std::vector<Point> normals{};                           ///< Of unit length, for each position.
  std::vector<std::array<std::uint32_t, 3>> triangles{};  ///< Anticlockwise from outside.
};

enum class Touch : std::uint8_t { apart, stick, slip };

/// A node of the sole. Its normal is y.
struct SoleContact {
  Point position{};
  Point force{};  ///< On the pad.
  Touch touch = Touch::apart;
};

/// What there is to see. Its sizes and triangles never change.
struct Frame {
  Mesh surface{};
  std::vector<float> stress{};  ///< Von Mises's, for each position of the surface.
  std::vector<SoleContact> contacts{};
  Point grip{};     ///< The centre of the top face.
  double time = 0;  ///< Since the last reset.
  Result result{};  ///< Of the last step's friction problem, with its seconds and error.
};

class Pad {
 public:
  static constexpr double kTimeStep = 1.0 / 60;
  static constexpr Point kExtent{1.2F, 0.8F, 0.8F};  ///< At rest.
  static constexpr float kHighStress = 3e4F;         ///< For the top of a colour scale.
  static constexpr double kDefaultFriction = 0.7;

  /// Cells along x. 12 gives 117 contacts, and runs in real time on one core. 48 gives 1,617, with
  /// a matrix of 3 GB to factorise, and is for a GPU.
  static constexpr int kDefaultCells = 12;
  static constexpr int kFewestCells = 3;
  static constexpr int kMostCells = 48;

  /// Gauss-Seidel, with a limit that keeps a frame short.
  static Settings default_settings();

  /// Factorises the pad's matrix on `device`, which also solves the contacts until set_solver().
  /// Throws InputError for a size out of range.
  explicit Pad(const Device& device = Device::best(), int cells = kDefaultCells);
  Pad(Pad&& other) noexcept;
  Pad& operator=(Pad&& other) noexcept;
  ~Pad();

  /// Changes where and how contacts are solved, and keeps the motion. Throws InputError, and
  /// changes nothing, for a method or variant that does not suit the device or the problem.
  void set_solver(const Device& device, const Settings& settings);

  /// The static coefficient. It falls as a contact gains speed, which makes the pad judder.
  /// Throws InputError unless it is finite and not negative.
  void set_friction(double mu);

  /// Advances by kTimeStep. The grip heads for `target` at a limited speed, and stays where the pad
  /// is over the ground and not crushed. Without a target, it presses and drags to and fro.
  void step(std::optional<Point> target = std::nullopt);

  /// Back to the start, with the same solver and friction.
  void reset();

  [[nodiscard]] const Frame& frame() const;
  [[nodiscard]] const Mesh& ground() const;

 private:
  class Simulation;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace stiction::elastic
