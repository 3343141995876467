#include "mujoco/engine.hpp"

#include <array>
#include <csetjmp>
#include <cstdio>

#include "messages.hpp"
#include "stiction/mujoco/stepper.hpp"

namespace stiction::mujoco {
namespace {

/// Takes this thread's errors while it lives, as MuJoCo's own Python bindings do. The handler that
/// is installed by default would end the program.
class ErrorTrap {
 public:
  ErrorTrap() : replaced_(_mjPRIVATE_setTlsLogHandler(handle)) { current = this; }
  ErrorTrap(const ErrorTrap&) = delete;
  ErrorTrap& operator=(const ErrorTrap&) = delete;
  ~ErrorTrap() {
    _mjPRIVATE_setTlsLogHandler(replaced_);
    current = outer_;
  }

  std::jmp_buf landing;
  static inline thread_local std::array<char, sizeof(mjLogMessage::subject)> subject;

 private:
  static void handle(const mjLogMessage* message) {
    if (message->level == mjLOG_ERROR) {
      std::snprintf(subject.data(), subject.size(), "%s", message->subject);
      // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): an exception must not pass through C.
      std::longjmp(current->landing, 1);
    }
    const mjfLogHandler next = current->replaced_;
    (next != nullptr && next != handle ? next : _mjPRIVATE_getGlobalLogHandler())(message);
  }

  static inline thread_local ErrorTrap* current = nullptr;
  ErrorTrap* outer_ = current;
  mjfLogHandler replaced_;
};

}  // namespace

void catch_engine_errors(void (*work)(void*), void* argument) {
  ErrorTrap trap;
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
  if (setjmp(trap.landing) != 0) throw EngineError(sentence("MuJoCo: ", ErrorTrap::subject.data()));
  work(argument);
}

void require_release() {
  require_that(mj_version() == mjVERSION_HEADER, "the library is MuJoCo ", mj_versionString(),
               ", but stiction was built for MuJoCo ", mjVERSION_HEADER / 1'000'000, '.',
               mjVERSION_HEADER / 1000 % 1000, '.', mjVERSION_HEADER % 1000);
}

void require_support(const mjModel& m) {
  const auto refuse = [](bool present, const char* what) {
    require_that(!present, "stiction's MuJoCo step does not support ", what);
  };
  const int integrator = m.opt.integrator;
  refuse(integrator == mjINT_RK4, "the integrator RK4; use Euler, implicit or implicitfast");
  refuse(integrator == mjINT_DISCRETE,
         "the integrator discrete; use Euler, implicit or implicitfast");
  refuse(integrator < mjINT_EULER || integrator > mjINT_DISCRETE, "an unknown integrator");
  refuse(m.nflex > 0, "flex objects");
  refuse(m.ncap > 0, "capstan friction of tendons");
  refuse(m.flg_adhesion, "the adhesion of geoms and pairs; adhesion actuators do work");
  refuse(is_enabled(m, mjENBL_SLEEP), "the flag sleep");
  refuse(is_enabled(m, mjENBL_FWDINV), "the flag fwdinv");
  refuse(is_enabled(m, mjENBL_IPC), "the flag ipc");
  require_that(m.opt.timestep > 0 && std::isfinite(m.opt.timestep), "the model's timestep is ",
               m.opt.timestep, ", but must be finite and positive");
}

}  // namespace stiction::mujoco
