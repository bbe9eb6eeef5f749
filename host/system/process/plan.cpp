#include "process/plan.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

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
  visit('h', plan.hidden);
  visit('m', plan.read_only);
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
struct DescriptorMessage {
  DescriptorMessage() {
    message.msg_iov = &payload;
    message.msg_iovlen = 1;
    message.msg_control = room.data();
    message.msg_controllen = room.size();
  }
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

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

long landlock_version() {
  constexpr unsigned ask_version = 1;
  return ::syscall(landlock_create_ruleset, nullptr, 0, ask_version);
}

bool can_change_user() {
  constexpr std::uint32_t needed =
      CAP_TO_MASK(CAP_SETUID) | CAP_TO_MASK(CAP_SETGID) | CAP_TO_MASK(CAP_SETPCAP) | CAP_TO_MASK(CAP_DAC_OVERRIDE);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 && (sets[0].effective & needed) == needed;
}

Descriptor open_without_links(const std::filesystem::path& path) {
  // A name at a time, since gVisor and older containers have no openat2. The first is "/", which needs no parent.
  Descriptor opened;
  for (const std::filesystem::path& name : path) {
    if (name.empty()) continue;
    const int next = ::openat(opened.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (next < 0 && errno == ENOENT) return {};
    if (next < 0) throw_errno(path.string() + " cannot be opened");
    opened.reset(next);
    if (struct stat status{}; ::fstat(next, &status) == 0 && S_ISLNK(status.st_mode))
      throw std::system_error(ELOOP, std::generic_category(), path.string() + " has been replaced by a link");
  }
  return opened;
}

void send_descriptors(int socket, std::span<const int> descriptors) {
  DescriptorMessage packet;
  cmsghdr* header = CMSG_FIRSTHDR(&packet.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  packet.message.msg_controllen = header->cmsg_len;
  check(::sendmsg(socket, &packet.message, MSG_NOSIGNAL | MSG_DONTWAIT), "cannot reach the container");
}

std::vector<Descriptor> receive_descriptors(int socket) {
  DescriptorMessage packet;
  std::vector<Descriptor> received;
  if (::recvmsg(socket, &packet.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0) return received;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&packet.message)) {
    std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
    for (const int fd : numbers) received.emplace_back(fd);
  }
  return received;
}

}  // namespace toolcell::process
