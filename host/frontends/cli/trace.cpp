#include "cli/trace.hpp"

#include <fcntl.h>

#include <cstring>

#include "base/concat.hpp"
#include "lines/observation_json.hpp"
#include "lines/session_output.hpp"

namespace toolcell::cli {
namespace {

constexpr std::size_t unread_trace_bytes = 64 * mebibyte;

Descriptor open_trace(const std::filesystem::path& path) {
  // A trace holds scripts and arguments, which are for their owner alone.
  return Descriptor(check(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), path.c_str()));
}

}  // namespace

Trace::Trace(const boost::asio::any_io_executor& executor, const TraceFlags& flags, Warn warn)
    : flags_(flags),
      warn_(std::move(warn)),
      file_(executor, open_trace(flags.file), unread_trace_bytes, [this](int error) {
        warn_(concat("the trace ", flags_.file.native(), " stops here: ", std::strerror(error)));
      }) {}

void Trace::write(const Event& event, const Json& session_name) {
  if (file_.is_full()) {
    if (!std::exchange(has_dropped_lines_, true))
      warn_(concat("the trace ", flags_.file.native(), " is not being read, so it will lack some events"));
    return;
  }
  lines::LineText line(lines::event_json(event, flags_.content));
  if (!session_name.is_null()) line.add("session", session_name);
  file_.write(std::move(line).finish());
  // An event is in the file before anything that follows from it reaches the client.
  file_.flush();
}

}  // namespace toolcell::cli
