#pragma once

#include <csignal>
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

/// While one of these lives, the three signals end the program at once. It is for waits before the executor runs, when
/// Signals cannot call back.
class DefaultSignals {
 public:
  DefaultSignals();
  DefaultSignals(const DefaultSignals&) = delete;
  DefaultSignals& operator=(const DefaultSignals&) = delete;
  ~DefaultSignals();

 private:
  sigset_t before_{};
};

/// While one of these lives, the three signals are blocked. It is for a wait before the executor runs, if something
/// must be finished before the program ends.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  /// If a signal has come, calls `finish` and lets the signal end the program. A second one ends it at once.
  void end_if_signalled(const std::function<void()>& finish) const;

 private:
  sigset_t held_;
  sigset_t before_{};
};

}  // namespace toolcell::cli
