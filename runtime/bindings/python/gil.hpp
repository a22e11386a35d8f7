#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace kernkeep::inline v1::python {

/// Calls `take`, which takes the GIL. Once the interpreter is shutting down, Python before 3.14
/// ends a daemon thread there by unwinding its stack, which C++ turns into an abort. Such a thread
/// sleeps until the process ends instead, as it does from 3.14 on.
template <class Take>
void take_gil(Take take) noexcept {
  struct Sleeper {
    bool unwinding = true;
    ~Sleeper() {
      while (unwinding) ::pause();
    }
  };
  const auto guarded = [&] {
    Sleeper sleeper;
    take();
    sleeper.unwinding = false;
  };
  // Through a pointer: inlined into a noexcept function, its cleanup could be left out.
  void (*volatile call)(const decltype(guarded)&) = [](const auto& function) { function(); };
  call(guarded);
}

/// Lets other Python threads run during its lifetime.
class WithoutGil {
 public:
  WithoutGil() noexcept : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    take_gil([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

/// For binding a function that touches no Python object.
inline constexpr nanobind::call_guard<WithoutGil> releasing_gil;

template <class Work>
auto without_gil(Work work) {
  const WithoutGil released;
  return work();
}

/// Holds the GIL during its lifetime.
class WithGil {
 public:
  WithGil() noexcept {
    take_gil([this] { state_ = PyGILState_Ensure(); });
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

/// For `Settings::interrupted`. Runs Python's signal handlers, and says whether one has raised an
/// exception, which stays set for the call to return with.
inline bool signal_raised() noexcept {
  // A daemon thread may still be waiting when there is no interpreter left to ask.
  if (Py_IsInitialized() == 0) return false;
  const WithGil held;
  return PyErr_Occurred() != nullptr || PyErr_CheckSignals() < 0;
}

}  // namespace kernkeep::inline v1::python
