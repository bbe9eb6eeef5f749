#include "cli/signals.hpp"

#include <sys/signalfd.h>

#include "base/descriptor.hpp"

namespace toolcell::cli {
namespace {

sigset_t ending_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup has us ignore SIGHUP, and blocking it would undo that.
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) ::sigaddset(&signals, signal);
  }
  return signals;
}

}  // namespace

Signals::Signals(const boost::asio::any_io_executor& executor) : signals_(executor) {
  std::signal(SIGPIPE, SIG_IGN);
  const sigset_t signals = ending_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  signals_.assign(check(::signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

void Signals::on_first(std::function<void(int)> callback) {
  signals_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                      [this, callback = std::move(callback)](const auto& cancelled) {
                        signalfd_siginfo taken{};
                        if (cancelled || ::read(descriptor(), &taken, sizeof taken) < 0) return;
                        const sigset_t signals = ending_signals();
                        ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
                        callback(static_cast<int>(taken.ssi_signo));
                      });
}

DefaultSignals::DefaultSignals() {
  const sigset_t signals = ending_signals();
  ::pthread_sigmask(SIG_UNBLOCK, &signals, &before_);
}

DefaultSignals::~DefaultSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

HeldSignals::HeldSignals() : held_(ending_signals()) { ::pthread_sigmask(SIG_BLOCK, &held_, &before_); }

HeldSignals::~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void HeldSignals::end_if_signalled(const std::function<void()>& finish) const {
  const timespec no_time{};
  const int signal = ::sigtimedwait(&held_, nullptr, &no_time);
  if (signal < 0) return;
  const DefaultSignals interruptible;
  finish();
  // A shell has its background jobs ignore SIGINT.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace toolcell::cli
