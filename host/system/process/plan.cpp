#include "process/plan.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace toolcell::process {
namespace {

/// Comes before the texts, each of which has a tag before it and a NUL after.
struct Header {
  std::uint32_t text_bytes = 0;
  Plan::Switches switches{};
};

void for_each_field(auto& plan, auto visit) {
  visit('a', plan.arguments);
  visit('v', plan.variables);
  visit('d', plan.directory);
  visit('r', plan.readable);
  visit('w', plan.writable);
  visit('o', plan.owned_folder);
}

void append(std::string& bytes, char tag, const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    throw std::invalid_argument("a program's arguments, variables and folder cannot contain a NUL character");
  }
  bytes.append(1, tag).append(text).append(1, '\0');
}

void append(std::string& bytes, char tag, const std::vector<std::string>& texts) {
  for (const auto& text : texts) append(bytes, tag, text);
}

void store(std::string& field, const char* text) { field = text; }
void store(std::vector<std::string>& field, const char* text) { field.emplace_back(text); }

void receive(int fd, void* into, std::size_t size) {
  if (std::cmp_not_equal(check(::recv(fd, into, size, MSG_WAITALL), "toolcell-spawn is not for use by hand"), size)) {
    throw std::runtime_error("it was stopped before it started");
  }
}

/// One byte, since descriptors cannot travel alone, and room for them.
struct Envelope {
  Envelope() {
    message.msg_iov = &payload;
    message.msg_iovlen = 1;
    message.msg_control = room.data();
    message.msg_controllen = room.size();
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  char byte = 0;
  iovec payload{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(first_wrapper_fd * sizeof(int))> room{};
  msghdr message{};
};

}  // namespace

std::string encode(const Plan& plan) {
  std::string bytes(sizeof(Header), '\0');
  for_each_field(plan, [&](char tag, const auto& field) { append(bytes, tag, field); });
  const Header header{static_cast<std::uint32_t>(bytes.size() - sizeof(Header)), plan.switches};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

Plan read_plan(int fd) {
  Header header;
  receive(fd, &header, sizeof header);
  std::string texts(header.text_bytes, '\0');
  receive(fd, texts.data(), texts.size());

  Plan plan{.switches = header.switches};
  for (std::size_t at = 0; at < texts.size(); at += std::strlen(&texts[at]) + 1) {
    for_each_field(plan, [&](char tag, auto& field) {
      if (tag == texts[at]) store(field, &texts[at + 1]);
    });
  }
  return plan;
}

Descriptor open_without_links(const std::filesystem::path& path) {
  // The C library that we build against is older than openat2.
  constexpr long openat2 = 437;
  constexpr std::uint64_t resolve_no_symlinks = 0x04;
  const struct {
    std::uint64_t flags, mode, resolve;
  } how{O_PATH | O_CLOEXEC, 0, resolve_no_symlinks};

  Descriptor opened(static_cast<int>(::syscall(openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
  if (opened || errno == ENOENT) return opened;
  throw_errno(path.string() + (errno == ELOOP ? " has been replaced by a link" : " cannot be opened"));
}

void send_descriptors(int socket, std::span<const int> descriptors) {
  Envelope envelope;
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  envelope.message.msg_controllen = header->cmsg_len;
  check(::sendmsg(socket, &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT), "cannot reach the container");
}

std::vector<Descriptor> receive_descriptors(int socket) {
  Envelope envelope;
  std::vector<Descriptor> received;
  if (::recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0) return received;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message)) {
    std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
    for (const int fd : numbers) received.emplace_back(fd);
  }
  return received;
}

}  // namespace toolcell::process
