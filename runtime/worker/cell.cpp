#include "worker/cell.hpp"

#include <poll.h>

#include <cerrno>
#include <ctime>
#include <deque>
#include <limits>
#include <stdexcept>

#include "protocol/frames.hpp"
#include "worker/fatal_errors.hpp"

namespace toolcell::worker {
namespace {

std::uint64_t cpu_microseconds() {
  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return static_cast<std::uint64_t>(used.tv_sec * 1'000'000 + used.tv_nsec / 1000);
}

/// The host, as seen through a blocking socket. The process exits when the host has no more use for it.
class HostConnection final : public bindings::Port {
 public:
  protocol::Command next_command() {
    // ENOMEM is taken for the reason of a failure, so it must not be left over from earlier.
    errno = 0;
    if (postponed_.empty()) return receive();
    protocol::Command command = std::move(postponed_.front());
    postponed_.pop_front();
    return command;
  }

  /// Written at once, so that a kill loses nothing that the script has already done.
  void emit(const protocol::Event& event) override {
    if (const auto* finished = std::get_if<protocol::Finished>(&event)) finish(*finished);
    protocol::write_frame(cell_socket, event);
  }

  protocol::Answer ask(protocol::Question question) override {
    emit(std::move(question));
    while (true) {
      protocol::Command command = receive();
      if (auto* answer = std::get_if<protocol::Answer>(&command)) return std::move(*answer);
      postponed_.push_back(std::move(command));
    }
  }

 private:
  protocol::Command receive() {
    while (true) {
      if (auto command = reader_.next<protocol::Command>()) return std::move(*command);
      const std::span<char> space = reader_.space();
      const auto count = TEMP_FAILURE_RETRY(::read(cell_socket, space.data(), space.size()));
      if (count <= 0) ::_exit(0);
      reader_.received(static_cast<std::size_t>(count));
    }
  }

  [[noreturn]] void finish(protocol::Finished finished) {
    finished.cpu_microseconds = cpu_microseconds();
    protocol::write_frame(cell_socket, std::move(finished));
    // Exiting takes longer than most scripts, and would keep a core from the host just as it hands the result on.
    while (true) receive();
  }

  protocol::FrameReader reader_{std::numeric_limits<std::uint32_t>::max()};
  /// Results and timers that came while the script was waiting for an answer.
  std::deque<protocol::Command> postponed_;
};

/// When the host is busy a script comes this soon, and warming up for it would only double the work.
bool script_comes_soon(const Descriptor& socket) {
  constexpr int soon_ms = 3;
  pollfd input{socket.get(), POLLIN, 0};
  return ::poll(&input, 1, soon_ms) > 0;
}

void configure(engine::Engine& engine, const protocol::CellProfile& profile) try {
  engine.configure(profile);
} catch (const std::invalid_argument& error) {
  die(protocol::exit_bad_profile, error.what());
}

}  // namespace

void run_cell(engine::Engine& engine, Confinement& confinement, const protocol::CellProfile& profile,
              Descriptor socket) {
  try {
    const bool script_came_soon = script_comes_soon(socket);
    confinement.apply(std::move(socket), profile);
    configure(engine, profile);
    // A fork faults in each page that it touches. A spare does that now, before anyone is waiting.
    if (!script_came_soon) engine.warm_up();

    HostConnection host;
    engine.start(std::get<protocol::Start>(host.next_command()), host);
    while (true) engine.deliver(host.next_command());
  } catch (const std::bad_alloc&) {
    die(protocol::exit_out_of_memory, "");
  } catch (const std::exception& error) {
    die(protocol::exit_internal_error, error.what());
  }
}

}  // namespace toolcell::worker
