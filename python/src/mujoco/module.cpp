// stiction._mujoco. It is a module of its own since it needs MuJoCo's library, which the package
// loads first, and only in the release that this was built for.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <vector>

#include "../gil.hpp"
#include "stiction/mujoco/stepper.hpp"

namespace stiction::python {
namespace {

namespace nb = nanobind;
using mujoco::Report;

/// MuJoCo's bindings give out their structs as addresses.
template <class Struct>
Struct* struct_at(std::uintptr_t address) {
  return reinterpret_cast<Struct*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class Work>
void run_without_gil(const Work& work) {
  try {
    const WithoutGil gil;
    work();
  } catch (const InputError& error) {
    throw nb::value_error(error.what());
  } catch (const mujoco::EngineError& error) {
    // A callback that raises leaves its exception set, and ends the step by such an error.
    if (PyErr_Occurred() == nullptr) {
      PyErr_Format(nb::module_::import_("mujoco").attr("FatalError").ptr(), "%s", error.what());
    }
    nb::raise_python_error();
  }
}

void construct(mujoco::Stepper* self, std::uintptr_t model, bool soft, double tolerance,
               int threads) {
  run_without_gil([&] {
    new (self) mujoco::Stepper(struct_at<const mjModel>(model), {soft, tolerance, threads});
  });
}

Report step_one(mujoco::Stepper& stepper, std::uintptr_t data) {
  Report report;
  run_without_gil([&] { report = stepper.step(struct_at<mjData>(data)); });
  return report;
}

std::vector<Report> step_all(mujoco::Stepper& stepper, const std::vector<std::uintptr_t>& data) {
  std::vector<mjData*> all(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) all[i] = struct_at<mjData>(data[i]);
  std::vector<Report> reports(data.size());
  run_without_gil([&] { stepper.step(all, reports); });
  return reports;
}

void bind_mujoco(nb::module_& module) {
  using nb::arg;
  nb::set_leak_warnings(false);
  nb::class_<Report>(module, "Report", "How the solve of one step fared.")
      .def_prop_ro("success", [](const Report& own) { return own.status == Status::solved; })
      .def_prop_ro("status_name", [](const Report& own) { return to_string(own.status); })
      .def_ro("error", &Report::error)
      .def_ro("nit", &Report::iterations)
      .def("__repr__", [](const Report& own) {
        return nb::str("Report({}, error={:.3g}, nit={})")
            .format(to_string(own.status), own.error, own.iterations);
      });
  nb::class_<mujoco::Stepper>(module, "Stepper")
      .def("__init__", construct, arg("model"), arg("soft"), arg("tolerance"), arg("threads"))
      .def("step", step_one, arg("data"))
      .def("step_all", step_all, arg("data"))
      .def(
          "forget",
          [](mujoco::Stepper& stepper, std::uintptr_t data) {
            stepper.forget(struct_at<mjData>(data));
          },
          arg("data"));
}

}  // namespace
}  // namespace stiction::python

NB_MODULE(_mujoco, module) { stiction::python::bind_mujoco(module); }
