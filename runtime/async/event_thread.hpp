#pragma once

#include <memory>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include <toolcell/diagnostic.hpp>

namespace toolcell {

/// What a loop does when it has no work. Spinning saves waking a core, but takes one from a client in another process.
enum class WhenIdle : bool { sleep, spin_first };

/// Runs the loop on this thread until it is stopped or out of work. An exception that leaves one of its handlers is
/// reported, and the loop goes on.
void run_reporting_exceptions(boost::asio::io_context& context, WhenIdle when_idle,
                              const DiagnosticHandler& on_diagnostic);

/// A thread that calls run_reporting_exceptions with `spin_first`, and has every signal blocked.
class EventThread {
 public:
  explicit EventThread(DiagnosticHandler on_diagnostic);
  EventThread(const EventThread&) = delete;
  EventThread& operator=(const EventThread&) = delete;
  /// Waits until the loop has run out of work or been stopped. Called on the thread itself, it detaches the thread.
  ~EventThread();

  /// Shared, for whatever may post to the loop or hold its timers after this object has gone.
  const std::shared_ptr<boost::asio::io_context>& context() const { return context_; }
  boost::asio::io_context::executor_type get_executor() const { return context_->get_executor(); }

 private:
  std::shared_ptr<boost::asio::io_context> context_ = std::make_shared<boost::asio::io_context>(1);
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_{get_executor()};
  std::thread thread_;
};

}  // namespace toolcell
