#pragma once

// The template's socket keeps message boundaries, and can carry a descriptor with each message.

#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace toolcell::protocol {

/// No Order or Report is longer.
inline constexpr std::size_t max_packet_bytes = 1024;

struct Packet {
  std::string frame{};
  Descriptor attached{};
};

/// Returns 0 or an errno value. Never raises SIGPIPE.
int send_packet(int socket, const Packet& packet);

/// Returns 0 or an errno value, which is EPIPE once the other end has closed.
int receive_packet(int socket, Packet& packet);

}  // namespace toolcell::protocol
