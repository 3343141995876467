// What XLA calls for JAX: the solve of a batch in joint space, its time step, and its derivative.
//
// None is marked as compatible with command buffers. xla/ffi/api/api.h allows that only to a
// handler whose device memory is all in its arguments, and a solver has a workspace of its own.

#include <cfenv>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "../bindings.hpp"
#include "lease.hpp"
#include "operands.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/step/stepper.hpp"

namespace stiction::python::xla {
namespace {

/// Each call has both. `effort` is the most iterations of a solve, or the budget of a step.
struct Attributes {
  double tolerance = 0;
  double effort = 0;
};

/// XLA gives the warm start and the impulses the same buffer.
struct Solve {
  template <class T>
  static void enqueue(const Queue& queue, Operands& operands, const Attributes& attributes) {
    const JointSpaceBatch<T> batch = operands.read_batch<T>();
    const VectorView<T> impulses = operands.write<T>();
    const VectorView<T> velocities = operands.write<T>();
    if (batch.worlds == 0) return;
    Lease<ContactSolver<T>> solver(queue);
    solver->settings().tolerance = attributes.tolerance;
    solver->settings().max_iterations = static_cast<std::int64_t>(attributes.effort);
    solver->enqueue(batch, impulses, velocities, operands.write_results());
  }
};

/// JAX may trace the length of a step, and vary it by world. So it is the unit of time here, and
/// the remembered forces, which are rewritten in place, are impulses.
struct Step {
  template <class T>
  static void enqueue(const Queue& queue, Operands& operands, const Attributes& attributes) {
    const JointStepBatch<T> input{.problem = operands.read_batch<T>(),
                                  .gaps = operands.read<T>(),
                                  .ids = operands.read<int>(),
                                  .sizes = operands.read<T>()};
    const JointStepMemory<T> memory{.forces = operands.write<T>(), .ids = operands.write<int>()};
    const JointStepOutput<T> output{.velocities = operands.write<T>(),
                                    .corrections = operands.write<T>(),
                                    .impulses = operands.write<T>()};
    if (input.problem.worlds == 0) return;
    Lease<Stepper<T>> stepper(queue);
    stepper->settings().tolerance = attributes.tolerance;
    stepper->settings().budget = attributes.effort;
    stepper->enqueue_joint_space(1, input, memory, output, operands.write_results());
  }
};

struct Backward {
  template <class T>
  static void enqueue(const Queue& queue, Operands& operands, const Attributes& attributes) {
    const JointSpaceBatch<T> batch = operands.read_batch<T>();
    const VectorView<const T> impulses = operands.read<T>();
    const JointSpaceSeeds<T> seeds{.impulses = operands.read<T>(),
                                   .velocities = operands.read<T>()};
    const JointSpaceGradients<T> gradients{.mass = operands.write<T>(),
                                           .jacobian = operands.write<T>(),
                                           .velocity = operands.write<T>(),
                                           .target = operands.write<T>(),
                                           .compliance = operands.write<T>(),
                                           .mu = operands.write<T>(),
                                           .lower = operands.write<T>(),
                                           .upper = operands.write<T>()};
    if (batch.worlds == 0) return;
    Lease<JointSpaceDerivative<T>> derivative(queue);
    derivative->tolerance() = attributes.tolerance;
    derivative->enqueue(batch, impulses, seeds, gradients, operands.write_results());
  }
};

/// XLA's threads flush denormal numbers and ours do not, so a world's bits would depend on which
/// thread took it.
class StandardArithmetic {
 public:
  StandardArithmetic() {
    std::fegetenv(&outer_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;
  ~StandardArithmetic() { std::fesetenv(&outer_); }

 private:
  std::fenv_t outer_{};
};

template <class Work>
ffi::Error run(const Queue& queue, ffi::RemainingArgs arguments, ffi::RemainingRets answers,
               const Attributes& attributes) {
  const auto failure = [](ffi::ErrorCode code, const std::exception& error) {
    return ffi::Error(code, std::string("stiction: ") + error.what());
  };
  try {
    const StandardArithmetic arithmetic;
    Operands operands(arguments, answers, queue.gpu < 0 ? Memory::host : Memory::device);
    if (operands.are_double()) {
      Work::template enqueue<double>(queue, operands, attributes);
    } else {
      Work::template enqueue<float>(queue, operands, attributes);
    }
    return ffi::Error::Success();
  } catch (const InputError& error) {
    return failure(ffi::ErrorCode::kInvalidArgument, error);
  } catch (const std::bad_alloc& error) {
    return failure(ffi::ErrorCode::kResourceExhausted, error);
  } catch (const std::exception& error) {
    return failure(ffi::ErrorCode::kInternal, error);
  }
}

template <class Work>
ffi::Error run_on_cpu(ffi::RemainingArgs arguments, ffi::RemainingRets answers, double tolerance,
                      double effort) {
  return run<Work>({}, arguments, answers, {tolerance, effort});
}

template <class Work>
ffi::Error run_on_gpu(std::int32_t gpu, CUstream_st* stream, ffi::RemainingArgs arguments,
                      ffi::RemainingRets answers, double tolerance, double effort) {
  return run<Work>({gpu, stream}, arguments, answers, {tolerance, effort});
}

template <class Binding>
auto with_operands(Binding binding) {
  return std::move(binding)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<double>("tolerance")
      .template Attr<double>("effort");
}

template <class Work>
XLA_FFI_Error* cpu_handler(XLA_FFI_CallFrame* frame) {
  static const auto* handler = with_operands(ffi::Ffi::Bind()).To(run_on_cpu<Work>).release();
  return handler->Call(frame);
}

template <class Work>
XLA_FFI_Error* gpu_handler(XLA_FFI_CallFrame* frame) {
  static const auto* handler =
      with_operands(
          ffi::Ffi::Bind().Ctx<ffi::DeviceOrdinal>().Ctx<ffi::PlatformStream<CUstream_st*>>())
          .To(run_on_gpu<Work>)
          .release();
  return handler->Call(frame);
}

nb::object capsule_of(XLA_FFI_Handler* handler) {
  const void* const address = reinterpret_cast<void*>(handler);
  return nb::capsule(address);
}

template <class Work>
nb::dict handlers_of() {
  nb::dict by_platform;
  by_platform["cpu"] = capsule_of(cpu_handler<Work>);
  by_platform["CUDA"] = capsule_of(gpu_handler<Work>);
  return by_platform;
}

template <class T>
void release_solvers() {
  Lease<ContactSolver<T>>::release_idle();
  Lease<Stepper<T>>::release_idle();
  Lease<JointSpaceDerivative<T>>::release_idle();
}

}  // namespace
}  // namespace stiction::python::xla

namespace stiction::python {

void bind_xla(nb::module_& module) {
  nb::dict handlers;
  handlers["solve"] = xla::handlers_of<xla::Solve>();
  handlers["step"] = xla::handlers_of<xla::Step>();
  handlers["backward"] = xla::handlers_of<xla::Backward>();
  module.attr("XLA") = handlers;
}

void release_xla_memory() {
  xla::release_solvers<float>();
  xla::release_solvers<double>();
}

}  // namespace stiction::python
