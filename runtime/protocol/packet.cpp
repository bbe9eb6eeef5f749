#include "protocol/packet.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace toolcell::protocol {
namespace {

/// The arguments of sendmsg or recvmsg for one buffer and one descriptor.
class MessageHeader {
 public:
  MessageHeader(char* data, std::size_t size) : bytes_{.iov_base = data, .iov_len = size} {
    header_.msg_iov = &bytes_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = control_.size();
  }
  MessageHeader(const MessageHeader&) = delete;
  MessageHeader& operator=(const MessageHeader&) = delete;

  msghdr* header() { return &header_; }

  void attach(const Descriptor& descriptor) {
    if (!descriptor) {
      header_.msg_controllen = 0;
      return;
    }
    const int fd = descriptor.get();
    cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  }

  Descriptor detach() {
    int fd = -1;
    if (cmsghdr* rights = CMSG_FIRSTHDR(&header_)) std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    return Descriptor(fd);
  }

 private:
  iovec bytes_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{};
};

}  // namespace

int send_packet(int socket, const Packet& packet) {
  MessageHeader message(const_cast<char*>(packet.frame.data()), packet.frame.size());
  message.attach(packet.attached);
  return TEMP_FAILURE_RETRY(::sendmsg(socket, message.header(), MSG_NOSIGNAL)) < 0 ? errno : 0;
}

int receive_packet(int socket, Packet& packet) {
  std::array<char, max_packet_bytes> bytes;
  MessageHeader message(bytes.data(), bytes.size());
  const auto count = TEMP_FAILURE_RETRY(::recvmsg(socket, message.header(), MSG_CMSG_CLOEXEC));
  if (count <= 0) return count == 0 ? EPIPE : errno;
  packet.frame.assign(bytes.data(), static_cast<std::size_t>(count));
  packet.attached = message.detach();
  return 0;
}

}  // namespace toolcell::protocol
