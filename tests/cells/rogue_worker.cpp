// A template whose cells have been taken over: each writes its "script" to the host as raw bytes, and then lingers.

#include <csignal>

#include "base/file.hpp"
#include "protocol/frames.hpp"
#include "protocol/packet.hpp"

namespace toolcell::protocol {
namespace {

[[noreturn]] void be_a_cell(const Descriptor& socket) {
  ::close(control_descriptor);
  FrameReader reader(1 << 24);
  while (true) {
    const std::span<char> space = reader.space();
    const auto count = ::read(socket.get(), space.data(), space.size());
    if (count <= 0) ::_exit(0);
    reader.received(static_cast<std::size_t>(count));
    while (const auto command = reader.next<Command>()) {
      if (const auto* start = std::get_if<Start>(&*command)) write_all(socket.get(), start->source);
    }
  }
}

void serve(std::string_view claimed_version) {
  std::signal(SIGCHLD, SIG_IGN);
  send_packet(control_descriptor, {.frame = to_frame<Report>(Ready{std::string(claimed_version)})});
  for (Packet packet; receive_packet(control_descriptor, packet) == 0; packet.attached.reset()) {
    if (packet.attached && ::fork() == 0) be_a_cell(packet.attached);
  }
}

}  // namespace
}  // namespace toolcell::protocol

int main(int count, char** arguments) {
  toolcell::protocol::serve(count > 1 ? arguments[1] : toolcell::protocol::version);
}
