#pragma once

#include <Python.h>
#include <unistd.h>

namespace stiction::python {

/// Lets other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() { release(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { acquire(); }

  void release() { state_ = PyEval_SaveThread(); }

  // At exit, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its stack,
  // which would abort the process in the first noexcept frame. So it sleeps, as in later versions.
  void acquire() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = nullptr;
};

}  // namespace stiction::python
