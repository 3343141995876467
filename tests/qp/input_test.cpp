#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "kernels/backend_test.hpp"
#include "qp/program_case.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// Its optimum is x = (1, 2), with the duals (-1, 0).
ProgramCase small_bowl() {
  return {.hessian = {{2, 1}, {1, 2}},
          .cost = {-5, -6},
          .matrix = {{1, 1}, {1, -2}},
          .row_lower = {0, -9},
          .row_upper = {3, 9},
          .lower = {0, 0},
          .upper = {5, 5}};
}

/// The error for a program that is refused, which must leave the solution alone.
std::string refusal_of_program(const QuadraticProgram<double>& program) {
  Numbers x(2, 7);
  try {
    QpSolver<double>(Device::cpu()).solve(program, {x});
  } catch (const InputError& error) {
    EXPECT_THAT(x, Each(7));
    return error.what();
  }
  return "accepted";
}

std::string refusal_after(const std::function<void(PosedProgram<>&)>& spoil) {
  PosedProgram posed(small_bowl());
  spoil(posed);
  return refusal_of_program(posed.view());
}

TEST(ProgramInput, NamesTheFieldAndIndexOfABadValue) {
  using Posed = PosedProgram<>;
  const std::vector<std::pair<const char*, void (*)(Posed&)>> faults{
      {"cost[1] is nan", [](Posed& p) { p.cost[1] = std::nan(""); }},
      {"offset is inf", [](Posed& p) { p.offset = kInf; }},
      {"lower[1] is inf", [](Posed& p) { p.lower[1] = kInf; }},
      {"row_upper[0] is nan", [](Posed& p) { p.row_upper[0] = std::nan(""); }},
      {"upper has 1 entries", [](Posed& p) { p.upper.pop_back(); }},
      {"matrix.values[2] is inf", [](Posed& p) { p.matrix.values[2] = kInf; }},
      {"matrix.values has 3 entries", [](Posed& p) { p.matrix.values.pop_back(); }},
      {"matrix.indices[3] is 2", [](Posed& p) { p.matrix.indices[3] = 2; }},
      {"hessian.indices[0] is -1", [](Posed& p) { p.hessian.indices[0] = -1; }},
      {"matrix.starts[0] is 1", [](Posed& p) { p.matrix.starts[0] = 1; }},
      {"matrix.starts[1] is 9", [](Posed& p) { p.matrix.starts[1] = 9; }},
      {"matrix.starts[2] is 3", [](Posed& p) { p.matrix.starts[2] = 3; }},
      {"matrix is 2 by 3, but cost has 2", [](Posed& p) { p.matrix.columns = 3; }}};
  for (const auto& [message, spoil] : faults) EXPECT_THAT(refusal_after(spoil), HasSubstr(message));
}

TEST(ProgramInput, RefusesAHessianThatIsNotSymmetricOrNotSemidefinite) {
  const auto refusal_with = [](const Table& hessian) {
    return refusal_after([&](PosedProgram<>& p) { p.hessian = {hessian, 2}; });
  };
  EXPECT_THAT(refusal_with({{2, 1}, {0, 2}}), HasSubstr("both triangles"));
  EXPECT_THAT(refusal_with({{2, 0}, {0, -1e-30}}), HasSubstr("-1e-30 at (1, 1)"));
  EXPECT_THAT(refusal_with({{0, 1}, {1, 2}}), HasSubstr("not convex"));
  EXPECT_THAT(refusal_with({{1e8, 1.000001}, {1.000001, 1e-8}}), HasSubstr("negative eigenvalue"));
  EXPECT_EQ(refusal_with({{1e8, 1}, {1 + 1e-15, 1e-8}}), "accepted");
}

TEST(ProgramInput, RefusesWhatIsPastTheLimitOrOutOfReach) {
  const PosedProgram posed(small_bowl());
  QuadraticProgram<double> program = posed.view();
  program.linear.matrix = {.rows = kMaxProgramElements + 1, .columns = 2};
  EXPECT_THAT(refusal_of_program(program), HasSubstr("past the limit"));
  program = posed.view();
  program.linear.cost = {posed.cost.data(), 2, Memory::device};
  EXPECT_THAT(refusal_of_program(program), HasSubstr("cost is in device memory"));
  program.linear.cost = {nullptr, 2};
  EXPECT_THAT(refusal_of_program(program), HasSubstr("cost is a null pointer"));
}

TEST(ProgramInput, RefusesBadSettingsAndAnswersOfTheWrongSize) {
  PosedProgram posed(small_bowl());
  EXPECT_THROW(posed.solve({.tolerance = -1}), InputError);
  EXPECT_THROW(posed.solve({.method = Method::pgs}), InputError);
  posed.duals.pop_back();
  EXPECT_THROW(posed.solve(), InputError);
  EXPECT_THROW(optimality(posed.view(), posed.x, posed.duals), InputError);
}

TEST(ProgramInput, TakesEitherLayoutWithEntriesRepeatedAndInAnyOrder) {
  PosedProgram posed(small_bowl());
  const std::vector starts{0, 3, 6};
  const std::vector indices{1, 0, 1, 1, 0, 0};
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    // Both add up to the rows (1, 1) and (3, -2).
    const Numbers values = layout == Layout::row_major ? Numbers{0.25, 1, 0.75, -2, 5, -2}
                                                       : Numbers{0.25, 1, 2.75, -2, 3, -2};
    QuadraticProgram<double> program = posed.view();
    program.linear.matrix = {2, 2, starts, indices, values, layout};
    QpSolver<double>(Device::cpu(), {.tolerance = 1e-10}).solve(program, {posed.x});
    EXPECT_THAT(posed.x, Pointwise(DoubleNear(1e-8), {1, 2}));
  }
}

class ProgramOnDevice : public BackendTest {};

TEST_P(ProgramOnDevice, GoesThroughTheHostAndSaysSo) {
  const PosedProgram<float> posed(small_bowl());
  const Vector<float> cost(device(), posed.cost);
  const Vector<int> indices(device(), posed.matrix.indices);
  const Vector<float> values(device(), posed.hessian.values);
  QuadraticProgram<float> program = posed.view();
  program.linear.cost = cost;
  program.linear.matrix.indices = indices;
  program.hessian.values = values;
  Vector<float> x(device(), 2);
  Vector<float> duals(device(), 2);

  const Result result = QpSolver<float>(device()).solve(program, {x, duals});
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_EQ(result.backend, Backend::cpu);
  EXPECT_EQ(result.through_host, on_gpu());
  EXPECT_THAT(x.to_host(), Pointwise(FloatNear(1e-4), {1, 2}));
  EXPECT_THAT(duals.to_host(), Pointwise(FloatNear(1e-4), {-1, 0}));
  EXPECT_EQ(result.error, optimality(posed.view(), x.to_host(), duals.to_host()).error);
}

INSTANTIATE_TEST_SUITE_P(Backends, ProgramOnDevice, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
