#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "stiction/scene/scene.hpp"
#include "stiction/scene/stability.hpp"

namespace stiction::viewer {

/// Tells whether a scene stands, from a twin of it on another thread, so that it can run on.
class Judge {
 public:
  /// Makes a scene with the same bodies and joints in the same order, in any pose.
  using MakeTwin = std::function<Scene()>;

  /// A body that moves by less than `tolerance` needs no new verdict.
  explicit Judge(btScalar tolerance) : tolerance_(tolerance) {}

  /// Whether no verdict is under way, and the last one is not about the scene as it is now.
  [[nodiscard]] bool is_behind(Scene& scene);
  void start(Scene& scene, MakeTwin make_twin);
  void wait();

  /// The last one that is complete.
  [[nodiscard]] const std::optional<Stability>& verdict();

 private:
  /// All that the viewer can change of a scene.
  struct State {
    btVector3 gravity{0, 0, 0};
    std::vector<btTransform> poses{};
    std::vector<btScalar> frictions{};
    std::vector<bool> unbroken{};
    std::vector<btScalar> joint_positions{};
  };

  static State state_of(Scene& scene);
  static void impose(const State& state, Scene& twin);
  void assess(const MakeTwin& make_twin, const std::stop_token& stop);

  btScalar tolerance_;
  State judged_;
  std::optional<Stability> verdict_;
  Stability fresh_;  ///< The thread's, until it is done.
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

}  // namespace stiction::viewer
