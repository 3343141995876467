#include <gmock/gmock.h>

#include "stiction/lcp/assembly.hpp"
#include "support/body_case.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using FloatBodies = BodyCase<float>;

template <class Call>
void expect_refusal(const char* message, Call call) {
  EXPECT_THAT(call, ThrowsMessage<InputError>(HasSubstr(message)));
}

class BadBodies : public VariantTest {
 protected:
  static void expect(const char* message, void (*spoil)(FloatBodies&)) {
    FloatBodies problem = tangle<float>({.rows = true});
    problem.impulses.assign(problem.problem().impulse_count(), 1);
    spoil(problem);
    const std::vector<float> before = problem.impulses;
    expect_refusal(message, [&] { problem.solve(solver<float>()); });
    EXPECT_EQ(problem.impulses, before) << message;
    EXPECT_EQ(problem.velocities, std::vector<Twist<float>>(problem.bodies.size())) << message;
  }
};

TEST_P(BadBodies, NamesTheBody) {
  expect("bodies[3].inverse_mass", [](FloatBodies& c) { c.bodies[3].inverse_mass[1] = -1; });
  expect("bodies[3].inverse_inertia", [](FloatBodies& c) { c.bodies[3].inverse_inertia[5] = 9; });
  expect("bodies[3].inverse_inertia", [](FloatBodies& c) { c.bodies[3].inverse_inertia[3] = NAN; });
  expect("bodies[4] must have a finite",
         [](FloatBodies& c) { c.bodies[4].velocity.angular[2] = NAN; });
}

TEST_P(BadBodies, NamesTheContact) {
  expect("contacts[5] joins bodies 12", [](FloatBodies& c) { c.contacts[5].a = 12; });
  expect("contacts[5] joins bodies -2", [](FloatBodies& c) { c.contacts[5].a = -2; });
  expect("contacts[5] joins", [](FloatBodies& c) { c.contacts[5].b = c.contacts[5].a; });
  expect("contacts[6].normal", [](FloatBodies& c) { c.contacts[6].normal = {}; });
  expect("contacts[6] must have a finite",
         [](FloatBodies& c) { c.contacts[6].point[0] = INFINITY; });
  expect("contacts[7] has mu -1", [](FloatBodies& c) { c.contacts[9].mu = c.contacts[7].mu = -1; });
  expect("warm start of contacts[2]", [](FloatBodies& c) { c.impulses[7] = INFINITY; });
}

TEST_P(BadBodies, NamesTheRow) {
  expect("rows[1] joins", [](FloatBodies& c) { c.rows[1].b = 1 << 30; });
  expect("rows[1] must have finite", [](FloatBodies& c) { c.rows[1].jacobian_b.linear[0] = NAN; });
  expect("rows[1].compliance is -1", [](FloatBodies& c) { c.rows[1].compliance = -1; });
  expect("rows[1] has the bounds 1", [](FloatBodies& c) { c.rows[1].lower = 1; });
  expect("rows[2].scaled_by is 9999", [](FloatBodies& c) { c.rows[2].scaled_by = 9999; });
  expect("rows[5].scaled_by is 0", [](FloatBodies& c) { c.rows[5].scaled_by = 0; });
  expect("warm start of rows[29]", [](FloatBodies& c) { c.impulses.back() = INFINITY; });
}

TEST_P(BadBodies, NamesTheWorld) {
  expect("worlds[0]", [](FloatBodies& c) { c.worlds = {{.bodies = {1, 12}}}; });
  expect("a batch goes through enqueue", [](FloatBodies& c) { c.worlds.resize(2); });
}

INSTANTIATE_TEST_SUITE_P(, BadBodies, every_body_variant(), variant_label);

TEST(BadBodySizes, AreNamed) {
  FloatBodies c = tangle<float>({});
  ContactSolver<float> solver(Device::cpu());
  c.make_room();
  Result result;
  expect_refusal("impulses has 0", [&] { solver.solve(c.problem(), {}, c.velocities); });
  expect_refusal("velocities has 0", [&] { solver.solve(c.problem(), c.impulses, {}); });
  expect_refusal("bodies is a null", [&] { solver.solve({{nullptr, 1}}, {}, {}); });
  const BodyProblem<float> vast{{c.bodies.data(), std::size_t{1} << 50}};
  expect_refusal("past the limit", [&] { solution_error(vast, {}); });
  expect_refusal("past the limit", [&] { assemble(vast); });
  c.worlds.resize(2);
  expect_refusal("results has 1", [&] {
    solver.enqueue(c.problem(), c.impulses, c.velocities, {&result, 1});
  });
}

TEST(BadBodyVariants, AreNamed) {
  FloatBodies c = tangle<float>({});
  const auto with = [](Variant variant) {
    return ContactSolver<float>(Device::cpu(), {.variant = variant});
  };
  expect_refusal("for dense problems", [&] { c.solve(with(Variant::per_row)); });
  expect_refusal("runs on cuda", [&] { c.solve(with(Variant::per_colour)); });
  expect_refusal("of bodies only", [&] { with(Variant::per_colour).solve(Lcp<float>{}, {}); });
  c.worlds.resize(2);
  std::vector<Result> results(2);
  expect_refusal("cannot solve a batch", [&] {
    with(Variant::per_colour).enqueue(c.problem(), c.impulses, c.velocities, results);
  });
}

}  // namespace
}  // namespace stiction::testing
