#pragma once

#include <functional>
#include <string>

#include <toolcell/events.hpp>

#include "cli/commands.hpp"
#include "cli/output_queue.hpp"

namespace toolcell::cli {

/// The --trace file. It may be a pipe, so it is written as any other output is: without waiting for its reader.
class Trace {
 public:
  /// Throws std::system_error if the file cannot be opened.
  Trace(const boost::asio::any_io_executor& executor, const TraceFlags& flags, Warn warn);

  /// `session_name` is the client's name for the event's session, or null.
  void write(const Event& event, const Json& session_name);
  void when_written(std::function<void(bool written)> callback) { file_.when_written(std::move(callback)); }

 private:
  TraceFlags flags_;
  Warn warn_;
  OutputQueue file_;
  bool has_dropped_lines_ = false;
};

}  // namespace toolcell::cli
