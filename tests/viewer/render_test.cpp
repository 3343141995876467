// What a frame costs in calls and allocations.

#include <imgui.h>

#include "kernels/allocation_count.hpp"
#include "render/offscreen_context.hpp"
#include "stage/stage.hpp"
#include "ui/screen.hpp"
#include "viewer/viewer_test.hpp"

namespace stiction::viewer {
namespace {

using ::testing::ElementsAre;

/// Takes the place of OpenGL's call for as long as it lives, and notes the instances of each.
class DrawCalls {
 public:
  DrawCalls() : real_(std::exchange(epoxy_glDrawElementsInstanced, note)) {
    instances().clear();
    instances().reserve(100);
  }
  DrawCalls(const DrawCalls&) = delete;
  DrawCalls& operator=(const DrawCalls&) = delete;
  ~DrawCalls() { epoxy_glDrawElementsInstanced = real_; }

  static std::vector<int>& instances() {
    static std::vector<int> noted;
    return noted;
  }

 private:
  static void note(GLenum /*mode*/, GLsizei /*count*/, GLenum /*type*/, const void* /*indices*/,
                   GLsizei count) {
    instances().push_back(count);
  }

  PFNGLDRAWELEMENTSINSTANCEDPROC real_;
};

class ViewerFrame : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      context_.emplace();
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
    ImGui::SetAllocatorFunctions([](std::size_t bytes, void*) { return operator new(bytes); },
                                 [](void* data, void*) { operator delete(data); });
    screen_ = std::make_unique<Screen>(/*samples=*/1);
  }

  /// All that a frame does but to step the simulation.
  void show(Stage& stage) {
    constexpr glm::ivec2 kSize(640, 480);
    stage.perform(session.orders, session.snapshot);
    session.adopt_snapshot();
    screen_->draw(session, kSize, kSize);
  }

  void expect_no_allocation(Stage& stage) {
    for (int frame = 0; frame < 3; ++frame) show(stage);
    const std::int64_t before = testing::allocation_count();
    for (int frame = 0; frame < 3; ++frame) show(stage);
    EXPECT_EQ(testing::allocation_count(), before);
  }

  Session session;

 private:
  std::optional<OffscreenContext> context_;
  std::unique_ptr<Screen> screen_;
};

TEST_F(ViewerFrame, ThirtyThousandBodiesTakeOneCallInEachPassAndNoAllocation) {
  session.orders.options = {.scene = "dominoes", .size = 30'000, .device = "cpu"};
  Stage stage(session.orders.options, Stage::Pace::recorded);
  const DrawCalls calls;
  show(stage);
  // Their shadows, the bodies, and the ground.
  EXPECT_THAT(DrawCalls::instances(), ElementsAre(30'000, 30'000, 1));
  expect_no_allocation(stage);
}

TEST_F(ViewerFrame, MoreBodiesOfTheSameShapesTakeNoMoreCalls) {
  const auto calls_for = [&](int layers) {
    session.orders.options = {.scene = "shapes", .size = layers, .device = "cpu"};
    Stage stage(session.orders.options, Stage::Pace::recorded);
    const DrawCalls calls;
    show(stage);
    return DrawCalls::instances().size();
  };
  EXPECT_EQ(calls_for(50), calls_for(1));
}

TEST_F(ViewerFrame, TwoViewsWithOverlaysAndPlotsAllocateNothing) {
  for (const char* scene : {"arch", "elastic"}) {
    SCOPED_TRACE(scene);
    session.orders = {.options = {.scene = scene, .solver = "both", .device = "cpu"},
                      .overlays = {.forces = true, .slip = true, .cones = true}};
    Stage stage(session.orders.options, Stage::Pace::recorded);
    stage.perform({session.orders.options, {}, {.steps = 30}}, session.snapshot);
    session.adopt_snapshot();
    expect_no_allocation(stage);
  }
}

}  // namespace
}  // namespace stiction::viewer
