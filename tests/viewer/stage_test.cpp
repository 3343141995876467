// The simulations behind the window, driven as the keys, the pointer and the panel drive them.

#include "stage/stage.hpp"

#include "stage/programme.hpp"
#include "ui/input.hpp"
#include "viewer/viewer_test.hpp"

namespace stiction::viewer {
namespace {

using ::testing::HasSubstr;

class ViewerStage : public testing::FileTest {
 protected:
  static constexpr vec2 kWindow{800, 600};

  void open(Options options) {
    options.device = "cpu";
    session = {.orders = {options}, .shows_panel = false};
    stage = std::make_unique<Stage>(options, Stage::Pace::recorded);
    advance(0);
  }

  void advance(int steps) {
    session.orders.events.steps += steps;
    session.orders.events.list_poses = true;
    stage->perform(session.orders, session.snapshot);
    session.orders.events = {};
    session.adopt_snapshot();
    session.lay_out(kWindow, /*em=*/0);
  }

  [[nodiscard]] vec3 centre_of(int body) const {
    return testing::centres_in(session.snapshot.poses.value_or("")).at(body);
  }

  [[nodiscard]] std::span<const Instance> drawn(int side, ModelId model) const {
    return session.snapshot.sides.at(side).list.batches()[model].instances;
  }

  [[nodiscard]] std::ptrdiff_t dots_in(Colour colour) const {
    return std::ranges::count(drawn(0, dot_model), colour, &Instance::colour);
  }

  void point_at(int side, const vec3& point) {
    const vec4 clip = session.camera.world_to_clip() * vec4(point, 1);
    const Rectangle& view = session.layout.views.at(side);
    input.move_to(view.corner + view.size * (vec2(clip.x, -clip.y) / clip.w + 1.0F) / 2.0F);
  }

  std::unique_ptr<Stage> stage;
  Session session;
  Input input{session};
};

TEST_F(ViewerStage, ShowsEverySceneBesideItsRivalWithEveryOverlay) {
  open({.scene = std::string(programme().back().name), .solver = "both"});
  for (const char key : {'1', '2', '3', '4'}) input.type(key);
  for (const Act& act : programme()) {
    SCOPED_TRACE(act.name);
    input.type(']');
    advance(2);
    EXPECT_EQ(session.snapshot.options.scene, act.name);
    EXPECT_EQ(session.snapshot.steps, 2);
    EXPECT_GT(session.snapshot.shown().back().history.aged(0).seconds, 0);
    if (act.name == kDeviceBoxesScene) continue;
    ASSERT_EQ(session.snapshot.side_count, 2);
    EXPECT_EQ(session.snapshot.sides[0].title, act.name == kElasticScene ? "reference" : "Bullet");
  }
}

TEST_F(ViewerStage, TheWallOfBricksRunsAloneAndTakesABall) {
  open({.scene = std::string(kDeviceBoxesScene), .size = 40, .solver = "both"});
  ASSERT_EQ(session.snapshot.side_count, 1);
  const Side& side = session.snapshot.sides[0];
  advance(2);
  EXPECT_EQ(drawn(0, box_model).size(), 39);
  const float at_rest = side.history.aged(0).energy.value_or(NAN);
  session.orders.events.ball = PointerRay{0, session.camera.ray_through(vec2(0.5), Rectangle{})};
  advance(1);
  EXPECT_GT(side.history.aged(0).energy, 1.01F * at_rest);
}

TEST_F(ViewerStage, ASceneStartsAtTheSizeThatItLists) {
  open({.scene = "pile", .size = act_named("pile")->default_size});
  const auto poses = session.snapshot.poses;
  ASSERT_TRUE(poses.has_value());
  open({.scene = "pile"});
  EXPECT_EQ(session.snapshot.poses, poses);
}

TEST_F(ViewerStage, EachViewTellsItsEnergy) {
  const auto energy = [this](int side) {
    return session.snapshot.sides.at(side).history.aged(0).energy.value_or(NAN);
  };
  open({.scene = "tower", .size = 2, .solver = "both"});
  advance(10);
  for (const int side : {0, 1}) EXPECT_NEAR(energy(side), 9.81 * (0.5 + 1.5), 0.01);

  // Free fall turns 5.6 J of potential energy into motion, less 1/20 that the integrator loses.
  open({.scene = "tower", .size = 1, .tilt = 180});
  advance(1);
  const float start = energy(0);
  advance(19);
  EXPECT_NEAR(energy(0), start, 0.3);
}

TEST_F(ViewerStage, ADragInEitherViewLiftsTheSameBodyInBoth) {
  for (const int side : {0, 1}) {
    open({.scene = "tower", .size = 2, .solver = "both"});
    const vec3 start = centre_of(2);
    point_at(side, start);
    input.press(Input::Drag::pull);
    advance(1);
    EXPECT_EQ(session.snapshot.held, 2);
    point_at(side, start + vec3(0, 1, 0));
    advance(60);
    for (const int view : {0, 1}) EXPECT_NEAR(drawn(view, box_model)[1].origin.y, start.y + 1, 0.6);
    EXPECT_NEAR(centre_of(1).y, 0.5, 0.01);

    input.release();
    advance(1);
    EXPECT_EQ(session.snapshot.held, std::nullopt);
  }
}

TEST_F(ViewerStage, ABallKnocksATowerOverAndAResetPutsItBack) {
  open({.scene = "tower", .size = 4});
  const vec3 top = centre_of(4);
  point_at(0, top);
  input.type('b');
  advance(120);
  EXPECT_EQ(drawn(0, sphere_model).size(), 1);
  EXPECT_GT(glm::distance(centre_of(4), top), 1);

  input.type('r');
  advance(0);
  EXPECT_EQ(session.snapshot.steps, 0);
  EXPECT_EQ(centre_of(4), top);
  EXPECT_TRUE(drawn(0, sphere_model).empty());
}

// tan 20° = 0.364
TEST_F(ViewerStage, SlidersActOnTheRunningSceneAndTheOverlaysFollow) {
  open({.scene = "incline", .friction = 0.38, .tilt = 20});
  session.orders.overlays = {.slip = true, .stability = true};
  advance(60);
  EXPECT_EQ(dots_in(palette::kSticks), 4);
  const Opinion holding = session.snapshot.sides[0].opinion.value_or(Opinion{});
  EXPECT_EQ(holding.stands, true);
  EXPECT_LT(holding.margin_degrees.value_or(NAN), 1);

  session.orders.options.friction = 0.3;
  advance(60);
  EXPECT_EQ(session.snapshot.steps, 120);
  EXPECT_EQ(dots_in(palette::kSlips), 4);
  EXPECT_EQ(session.snapshot.sides[0].opinion.value_or(Opinion{}).stands, false);

  session.orders.options.tilt = 0;
  advance(60);
  EXPECT_EQ(dots_in(palette::kSticks), 4);
}

TEST_F(ViewerStage, ABadDroppedFileLeavesTheSceneRunning) {
  open({.scene = "tower", .size = 3});
  std::int64_t steps = 0;
  for (const std::string& file : {write("notes.bullet", "not a scene"), write("empty.bullet", ""),
                                  path("missing.bullet"), path("")}) {
    session.open(file);
    advance(5);
    EXPECT_EQ(session.snapshot.steps, steps += 5);
    EXPECT_EQ(session.orders.options.scene, "tower");
    EXPECT_EQ(session.orders.options.size, 3);
    EXPECT_TRUE(session.message.is_error);
    EXPECT_THAT(session.message.text, HasSubstr(file));
  }
}

TEST_F(ViewerStage, AGoodDroppedFileTakesOver) {
  open({.scene = "tower", .size = 3});
  const std::string file = STICTION_FUZZ_SEEDS "/bullet/shapes_float";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << "the checkout is not at hand";
  session.open(file);
  advance(5);
  EXPECT_EQ(session.message.text, "");
  EXPECT_EQ(session.snapshot.options.scene, file);
  EXPECT_EQ(session.snapshot.steps, 5);
}

}  // namespace
}  // namespace stiction::viewer
