// The MuJoCo step from C++.

#include "stiction/mujoco/stepper.hpp"

#include <gmock/gmock.h>

#include <array>
#include <string>
#include <vector>

#include "kernels/allocation_count.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Model = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;
using Data = std::unique_ptr<mjData, decltype(&mj_deleteData)>;

/// On a slope: a box, a ball with rolling friction, and a loop with a limit and dry friction.
Model make_model(const std::string& options = "") {
  const std::string xml = "<mujoco><option gravity='1 0 -10' " + options + R"(/><worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 .04"><freejoint/><geom type="box" size=".05 .05 .05"/></body>
    <body pos="0 0 .3"><freejoint/><geom size=".05" condim="6" friction="1 .01 .02"/></body>
    <body pos="1 0 .1"><joint axis="0 1 0" range="-10 10" frictionloss=".01" damping=".1"/>
      <geom type="capsule" size=".02" fromto="0 0 0 .4 0 0" condim="1" priority="1"/></body>
    <body name="bob" pos="2 0 1"><freejoint/><geom size=".05"/></body>
    </worldbody><equality><connect body1="bob" anchor=".3 0 0"/></equality></mujoco>)";
  std::array<char, 200> error{};
  mjSpec* const spec = mj_parseXMLString(xml.c_str(), nullptr, error.data(), error.size());
  if (spec == nullptr) throw std::runtime_error(error.data());
  Model model(mj_compile(spec, nullptr), mj_deleteModel);
  mj_deleteSpec(spec);
  return model;
}

Data make_data(const Model& model) { return {mj_makeData(model.get()), mj_deleteData}; }

std::vector<double> positions_of(const Model& model, const Data& data) {
  return {data->qpos, data->qpos + model->nq};
}

TEST(MujocoStepper, HoldsABoxAndAllocatesNothingInARepeatedRun) {
  for (const char* options : {"", "cone='elliptic' jacobian='sparse' integrator='implicit'",
                              "jacobian='sparse' integrator='implicitfast'"}) {
    SCOPED_TRACE(options);
    const Model model = make_model(options);
    const Data data = make_data(model);
    mujoco::Stepper stepper(model.get());
    int solved = 0;
    const auto run = [&](int steps) {
      for (int i = 0; i < steps; ++i) {
        solved += stepper.step(data.get()).status == Status::solved ? 1 : 0;
      }
    };
    run(400);
    const double place = data->qpos[0];
    run(400);
    EXPECT_NEAR(data->qpos[0], place, 1e-8);
    EXPECT_NEAR(data->qpos[2], 0.05, 1e-5);
    const std::vector<double> first = positions_of(model, data);

    mj_resetData(model.get(), data.get());
    const std::int64_t before = allocation_count();
    run(800);
    EXPECT_EQ(allocation_count(), before);
    EXPECT_EQ(positions_of(model, data), first);
    EXPECT_EQ(solved, 1600);
  }
}

TEST(MujocoStepper, ThreadsChangeNoBit) {
  const Model model = make_model();
  const std::array<Data, 3> worlds{make_data(model), make_data(model), make_data(model)};
  const std::array<mjData*, 2> list{worlds[0].get(), worlds[1].get()};
  worlds[0]->qvel[0] = 1;
  mujoco::Stepper together(model.get(), {.threads = 2});
  mujoco::Stepper alone(model.get());
  std::array<mujoco::Report, 2> reports{};
  for (int i = 0; i < 200; ++i) {
    together.step(list, reports);
    ASSERT_EQ(alone.step(worlds[2].get()).error, reports[1].error);
  }
  EXPECT_EQ(positions_of(model, worlds[1]), positions_of(model, worlds[2]));
  EXPECT_NE(positions_of(model, worlds[0]), positions_of(model, worlds[2]));
}

TEST(MujocoStepper, AnErrorOfMujocosIsThrownAndTheDataStaysUsable) {
  const Model model = make_model();
  const Data data = make_data(model);
  mujoco::Stepper stepper(model.get());
  mjcb_control = [](const mjModel* /*m*/, mjData* /*d*/) { mju_error("no controller"); };
  EXPECT_THAT([&] { stepper.step(data.get()); },
              ThrowsMessage<mujoco::EngineError>(HasSubstr("no controller")));
  mjcb_control = nullptr;
  EXPECT_EQ(data->time, 0);
  EXPECT_EQ(stepper.step(data.get()).status, Status::solved);
}

TEST(MujocoStepper, BadArgumentsAreNamed) {
  const Model model = make_model();
  const Data data = make_data(model);
  mujoco::Stepper stepper(model.get());
  const std::array<mjData*, 1> list{data.get()};
  std::array<mujoco::Report, 2> reports{};
  EXPECT_THAT([] { mujoco::Stepper(nullptr).forget(nullptr); },
              ThrowsMessage<InputError>(HasSubstr("model is a null pointer")));
  EXPECT_THAT([&] { stepper.step(nullptr); },
              ThrowsMessage<InputError>(HasSubstr("data is a null pointer")));
  EXPECT_THAT([&] { stepper.step(list, reports); },
              ThrowsMessage<InputError>(HasSubstr("2 reports for 1 data")));
  EXPECT_EQ(data->time, 0);
}

}  // namespace
}  // namespace stiction::testing
