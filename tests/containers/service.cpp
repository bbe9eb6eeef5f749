// `service serve WHERE` tells each client how many it has had, and makes the file `listening` once it can.
// `service ask WHERE` prints that number, or "refused". WHERE is a port on loopback or the path of a Unix socket.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>

namespace {

int act(bool serve, int family, const auto& where) {
  const auto* address = reinterpret_cast<const sockaddr*>(&where);
  const int fd = ::socket(family, SOCK_STREAM, 0);
  if (!serve) {
    int count = 0;
    const bool answered = ::connect(fd, address, sizeof where) == 0 && ::read(fd, &count, sizeof count) > 0;
    std::puts(answered ? std::to_string(count).c_str() : "refused");
    return 0;
  }
  if (::bind(fd, address, sizeof where) != 0 || ::listen(fd, 8) != 0) return 1;
  std::ofstream("listening").close();
  for (int count = 1;; ++count) {
    const int client = ::accept(fd, nullptr, nullptr);
    // As real services do, long after the call that started this one has stopped listening.
    std::fputs("a client has come\n", stderr);
    ::send(client, &count, sizeof count, MSG_NOSIGNAL);
    ::close(client);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const bool serve = argv[1] == std::string("serve");
  const std::string where = argv[2];
  if (where.starts_with('/')) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    where.copy(address.sun_path, sizeof address.sun_path - 1);
    return act(serve, AF_UNIX, address);
  }
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(where)));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return act(serve, AF_INET, address);
}
