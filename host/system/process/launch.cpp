#include "process/launch.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <tuple>

#include "base/spawn.hpp"

namespace toolcell::process {
namespace {

void open_pipe(Descriptor& read_end, Descriptor& write_end) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  read_end.reset(ends[0]);
  write_end.reset(ends[1]);
}

void open_terminal(Descriptor& ours, Descriptor& theirs) {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  constexpr const char* failure = "cannot open a terminal";
  constexpr winsize size{.ws_row = 24, .ws_col = 80, .ws_xpixel = 0, .ws_ypixel = 0};
  ours.reset(check(::posix_openpt(flags), failure));
  check(::unlockpt(ours.get()), failure);
  check(::ioctl(ours.get(), TIOCSWINSZ, &size), failure);
  theirs.reset(check(::ioctl(ours.get(), TIOCGPTPEER, flags), failure));
}

struct ProgramStreams {
  Descriptor input;
  Descriptor output;
  Descriptor errors;
};

ProgramStreams open_streams(Streams streams, Launched& ours) {
  ProgramStreams theirs;
  if (streams == Streams::terminal) {
    open_terminal(ours.output, theirs.output);
    ours.input = duplicate(ours.output.get());
    ours.input_peer = duplicate(theirs.output.get());
  } else {
    open_pipe(ours.output, theirs.output);
  }
  if (streams == Streams::piped) open_pipe(ours.input_peer, ours.input);
  theirs.input = ours.input_peer ? duplicate(ours.input_peer.get())
                                 : Descriptor(check(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));
  if (streams == Streams::separate || streams == Streams::piped) {
    open_pipe(ours.errors, theirs.errors);
  } else {
    theirs.errors = duplicate(theirs.output.get());
  }
  return theirs;
}

}  // namespace

Launched launch_supervisor(const Launch& launch, const std::filesystem::path& toolcell_spawn) {
  Launched ours;
  {
    Descriptor control;
    std::tie(ours.control, control) = socket_pair(SOCK_STREAM);
    const ProgramStreams theirs = open_streams(launch.streams, ours);
    std::vector<int> descriptors(first_wrapper_fd, control.get());
    // Otherwise that user could not open /dev/stdout. A failure costs no more than that.
    if (const auto& switches = launch.plan.switches; switches.terminal && switches.user != 0)
      std::ignore = ::fchown(theirs.output.get(), switches.user, switches.group);
    descriptors[input_fd] = (launch.input ? launch.input : theirs.input).get();
    descriptors[output_fd] = theirs.output.get();
    descriptors[error_fd] = theirs.errors.get();
    if (launch.container_socket) {
      send_descriptors(*launch.container_socket, descriptors);
      return ours;
    }
    for (const auto& extra : launch.wrapper_descriptors) descriptors.push_back(extra.get());
    ours.pid =
        spawn_program(launch.wrapper.empty() ? std::vector{toolcell_spawn.string()} : launch.wrapper, descriptors);
  }

  constexpr long pidfd_open = 434;
  ours.pidfd.reset(static_cast<int>(::syscall(pidfd_open, ours.pid, 0)));
  return ours;
}

}  // namespace toolcell::process
