#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/body_batch.hpp"
#include "cpu/range.hpp"
#include "cpu/team.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cpu {

/// Sweeps one world colour by colour. A team shares out each colour's batches of contacts, and its
/// runs of bounded rows, which are updated one at a time.
template <class T>
class ColouredSweep {
 public:
  explicit ColouredSweep(const Device& device) : lanes_(device) {}

  /// Colours a packed world and lays out its batches. All allocation happens here.
  void plan(const math::BodyState<T>& state);

  /// Fills the batches, which then hold the current impulses of their contacts.
  void fill(Team& team);

  /// Returns the sweep's step.
  double sweep(Team& team, T scale);

  /// Brings the impulses in the state's blocks up to date.
  void publish(Team& team);

 private:
  /// Indices of batches, and of the runs that are in none.
  struct Colour {
    Range batches;
    Range singles;
  };

  void colour_runs();
  void sort_runs();
  void lay_out();
  void update(const Colour& colour, int member, int members, T scale);
  void for_each_batch(Team& team, void (*kernel)(const math::BodyState<T>&, const Batch<T>&));

  /// Runs sort by colour, and then by class: contacts from the longest run down, and last rows.
  static constexpr int kClasses = 2 * math::kRunGrain;
  static constexpr int kRowClass = kClasses - 1;

  math::BodyState<T> state_;
  BatchKernels<T> kernels_;
  /// Whether any row reads the impulse of a contact, which must then be published at once.
  bool anchored_ = false;
  std::vector<math::ColourSet> taken_;
  std::vector<math::Run> runs_;
  std::vector<std::uint16_t> keys_;
  std::array<int, math::kColourCount * kClasses + 1> key_starts_{};
  std::vector<math::Run> sorted_;
  std::vector<Colour> colours_;
  std::vector<Batch<T>> batches_;
  Vector<T> lanes_;
  /// Squared steps, kept apart so that they are summed in one order at any number of threads.
  std::vector<T> batch_steps_;
  std::vector<T> single_steps_;
};

}  // namespace stiction::kernels::cpu
