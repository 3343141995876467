// The stepper. Its elements arrive as those of bodies.cpp do, but always in host memory.

#include "stiction/step/stepper.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <tuple>
#include <variant>

#include "bindings.hpp"
#include "joint_space.hpp"
#include "record.hpp"

namespace stiction::python {
namespace {

/// Bodies, contacts and rows.
using StepElements = std::tuple<Input, std::optional<Input>, std::optional<Input>>;

/// Velocities, corrections, contact forces, row forces and each body's island.
using StepAnswers = std::tuple<Output, Output, Output, Output, Output>;

/// In joint space: gaps and ids; and velocities, corrections and impulses.
using JointNames = std::tuple<Input, std::optional<Input>>;
using JointAnswers = std::tuple<Output, Output, Output>;

nb::tuple summary_of_step(const StepResult& result) {
  nb::list islands;
  for (const IslandReport& island : result.islands) {
    islands.append(nb::make_tuple(to_string(island.status), to_string(island.method), island.yields,
                                  island.error, island.body, island.constraints));
  }
  return nb::make_tuple(static_cast<int>(result.status), result.iterations, result.error,
                        to_string(result.backend), result.factorisations, result.work,
                        result.device_failure, islands);
}

/// A Stepper in either precision. The package lets only one thread at a time use it.
class AnyStepper {
 public:
  AnyStepper(bool single, double tolerance, double budget, const nb::dict& options)
      : stepper_(make(single, read_options(options, {-1, 0}, {}).device,
                      {.tolerance = tolerance, .budget = budget})) {}

  nb::tuple step(double seconds, const StepElements& elements, const StepAnswers& answers,
                 double tolerance, double budget) {
    const auto run = [&]<class T>(Stepper<T>& stepper) {
      const auto& [bodies, contacts, rows] = elements;
      const auto& [velocities, corrections, contact_forces, row_forces, islands] = answers;
      stepper.settings().tolerance = tolerance;
      stepper.settings().budget = budget;
      const WithoutGil gil;
      return stepper.step(seconds,
                          {.bodies = view_of<T, StepBody<T>>(bodies),
                           .contacts = view_of<T, StepContact<T>>(contacts),
                           .rows = view_of<T, StepRow<T>>(rows)},
                          {.velocities = view_of<T, Twist<T>>(velocities),
                           .corrections = view_of<T, Twist<T>>(corrections),
                           .contact_forces = view_of<T, Vector3<T>>(contact_forces),
                           .row_forces = view_of<T>(row_forces),
                           .islands = view_of<int>(islands)});
    };
    return summary_of_step(std::visit(run, stepper_));
  }

  nb::tuple step_joint_space(double seconds, const JointArrays& problem, const JointNames& names,
                             double size, const JointAnswers& answers, double tolerance,
                             double budget) {
    const auto run = [&]<class T>(Stepper<T>& stepper) {
      const auto& [gaps, ids] = names;
      const auto& [velocities, corrections, impulses] = answers;
      stepper.settings().tolerance = tolerance;
      stepper.settings().budget = budget;
      const WithoutGil gil;
      return stepper.step_joint_space(
          seconds,
          {joint_problem_of<T>(problem), view_of<T>(gaps),
           view_of<std::int64_t, std::uint64_t>(ids), size},
          {view_of<T>(velocities), view_of<T>(corrections), view_of<T>(impulses)});
    };
    return summary_of_step(std::visit(run, stepper_));
  }

  [[nodiscard]] StepState state() const {
    return std::visit([](const auto& stepper) { return stepper.state(); }, stepper_);
  }

  void restore(const StepState& state) {
    std::visit([&](auto& stepper) { stepper.restore(state); }, stepper_);
  }

 private:
  using Either = std::variant<Stepper<float>, Stepper<double>>;

  static Either make(bool single, const Device& device, const StepSettings& settings) {
    if (single) return Stepper<float>(device, settings);
    return Stepper<double>(device, settings);
  }

  Either stepper_;
};

template <class T>
void add_step_layouts(const nb::module_& module) {
  const nb::object layouts = module.attr("LAYOUTS")[nb::int_(sizeof(T))];
  layouts["StepBodies"] = Record<StepBody<T>>()
                              .with("inverse_mass", &StepBody<T>::inverse_mass)
                              .with("inverse_inertia", &StepBody<T>::inverse_inertia)
                              .with("centre", &StepBody<T>::centre)
                              .with("velocity", &StepBody<T>::velocity)
                              .with("acceleration", &StepBody<T>::acceleration)
                              .with("size", &StepBody<T>::size)
                              .layout();
  layouts["StepContacts"] = Record<StepContact<T>>()
                                .with("a", &StepContact<T>::a)
                                .with("b", &StepContact<T>::b)
                                .with("point", &StepContact<T>::point)
                                .with("normal", &StepContact<T>::normal)
                                .with("gap", &StepContact<T>::gap)
                                .with("mu", &StepContact<T>::mu)
                                .with("restitution", &StepContact<T>::restitution)
                                .with("stiffness", &StepContact<T>::stiffness)
                                .with("damping", &StepContact<T>::damping)
                                .with("id", &StepContact<T>::id)
                                .with("erp", &StepContact<T>::erp)
                                .layout();
  layouts["StepRows"] = Record<StepRow<T>>()
                            .with("a", &StepRow<T>::a)
                            .with("b", &StepRow<T>::b)
                            .with("jacobian_a", &StepRow<T>::jacobian_a)
                            .with("jacobian_b", &StepRow<T>::jacobian_b)
                            .with("error", &StepRow<T>::error)
                            .with("target", &StepRow<T>::target)
                            .with("compliance", &StepRow<T>::compliance)
                            .with("lower", &StepRow<T>::lower)
                            .with("upper", &StepRow<T>::upper)
                            .with("scaled_by", &StepRow<T>::scaled_by)
                            .with("id", &StepRow<T>::id)
                            .with("erp", &StepRow<T>::erp)
                            .layout();
}

}  // namespace

void bind_stepper(nb::module_& module) {
  using nb::arg;
  add_step_layouts<float>(module);
  add_step_layouts<double>(module);
  nb::class_<StepState>(module, "StepState",
                        "All that a Stepper remembers. StepState() is that of a new one.")
      .def(nb::init<>());
  nb::class_<AnyStepper>(module, "Stepper")
      .def(nb::init<bool, double, double, const nb::dict&>(), arg("single"), arg("tolerance"),
           arg("budget"), arg("options"))
      .def("step", &AnyStepper::step, arg("seconds"), arg("elements"), arg("answers"),
           arg("tolerance"), arg("budget"))
      .def("step_joint_space", &AnyStepper::step_joint_space, arg("seconds"), arg("problem"),
           arg("names"), arg("size"), arg("answers"), arg("tolerance"), arg("budget"))
      .def("state", &AnyStepper::state)
      .def("restore", &AnyStepper::restore, arg("state"));
}

}  // namespace stiction::python
