#include "engine/attendant.hpp"

#include "base/error.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

constexpr auto kTick = std::chrono::milliseconds(100);

void watch(Runtime& runtime, const Control& control, const os::Event& done) {
  try {
    serve_control(
        control, done, [&] { runtime.check_output(); }, [&] { return runtime.progress(); });
  } catch (...) {
    runtime.abort(std::current_exception());
  }
}

}  // namespace

void throw_if_cancelled(const Control& control) {
  if (control.cancel != nullptr && *control.cancel) {
    throw Error("the job was cancelled", Error::Kind::cancelled);
  }
}

void serve_control(const Control& control, const os::Event& done,
                   const std::function<void()>& check, const std::function<Progress()>& progress) {
  // A signal cuts the wait short, so that cancelling is prompt; progress keeps to its pace.
  for (auto due = WorkClock::Clock::now() + kTick; !done.wait(kTick);) {
    throw_if_cancelled(control);
    check();
    if (!control.progress || WorkClock::Clock::now() < due) continue;
    control.progress(progress());
    due = WorkClock::Clock::now() + kTick;
  }
}

void run_attended(Runtime& runtime, const Control& control, const std::function<void()>& action) {
  const auto act = [&] {
    try {
      throw_if_cancelled(control);
      action();
    } catch (...) {
      runtime.abort(std::current_exception());
    }
  };
  if (Attendant* const attendant = Attendant::of_this_thread()) {
    attendant->attend(runtime, act);
  } else {
    const os::Event done;
    std::thread leader = os::start_thread([&] {
      act();
      done.set();
    });
    watch(runtime, control, done);
    leader.join();
  }

  // Ctrl-C also kills the process that feeds us, which looks like the end of the input. The
  // handler runs on this thread, so by now it has set the flag, and the cut output is not
  // published.
  throw_if_cancelled(control);
  runtime.throw_if_failed();
}

}  // namespace linemill
