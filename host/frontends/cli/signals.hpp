#pragma once

#include <functional>

#include <boost/asio/posix/stream_descriptor.hpp>

namespace toolcell::cli {

/// Takes over SIGINT, SIGTERM and SIGHUP, so that the program can end what it has started, and ignores SIGPIPE. Make it
/// before any thread.
class Signals {
 public:
  explicit Signals(const boost::asio::any_io_executor& executor);

  /// Calls back with the number of the first signal. A second one ends the program at once.
  void on_first(std::function<void(int signal)> callback);

  /// Is readable while a signal waits to be taken.
  int descriptor() { return signals_.native_handle(); }

 private:
  boost::asio::posix::stream_descriptor signals_;
};

}  // namespace toolcell::cli
