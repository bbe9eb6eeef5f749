#include "async/event_thread.hpp"

#include "async/diagnostics.hpp"
#include "async/spin.hpp"
#include "base/concat.hpp"
#include "base/quiet_thread.hpp"

namespace toolcell {
namespace {

/// As `context.run()`, but spins before each sleep. Handlers come in bursts: a call is followed by its answer, and that
/// by the next call.
void run_spinning(boost::asio::io_context& context) {
  while (!context.stopped()) {
    if (!spin_until(std::chrono::microseconds(300), [&] { return context.poll() > 0 || context.stopped(); }))
      context.run_one();
  }
}

}  // namespace

void run_reporting_exceptions(boost::asio::io_context& context, WhenIdle when_idle,
                              const DiagnosticHandler& on_diagnostic) {
  while (!context.stopped()) {
    try {
      if (when_idle == WhenIdle::spin_first) {
        run_spinning(context);
      } else {
        context.run();
      }
    } catch (...) {
      on_diagnostic({concat("a handler threw an exception: ", message_of(std::current_exception()))});
    }
  }
}

EventThread::EventThread(DiagnosticHandler on_diagnostic)
    : thread_(quiet_thread([context = context_, on_diagnostic = std::move(on_diagnostic)] {
        run_reporting_exceptions(*context, WhenIdle::spin_first, on_diagnostic);
      })) {}

EventThread::~EventThread() {
  work_.reset();
  if (thread_.get_id() == std::this_thread::get_id()) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

}  // namespace toolcell
