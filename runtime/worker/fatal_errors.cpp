#include "worker/fatal_errors.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
#include <tuple>

#include <v8-initialization.h>

#include "base/descriptor.hpp"
#include "protocol/frames.hpp"
#include "worker/confinement.hpp"

namespace toolcell::worker {
namespace {

constexpr std::size_t kept_text_bytes = 512;

/// Reserved in the template, since a dying cell has no memory to spare.
protocol::Event last_event = protocol::FatalError{};
std::string last_frame;

std::string& printed() { return std::get<protocol::FatalError>(last_event).text; }

/// Noted as it is printed, since V8's account of its last collections comes first, and can fill the text that is kept.
bool memory_was_blamed = false;

bool blames_memory(std::string_view text) {
  // A request for an impossibly large array is refused before any memory is asked for.
  constexpr std::array<std::string_view, 3> signs = {"out of memory", "invalid size", "invalid array length"};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.find(sign) != std::string_view::npos; });
}

void remember(std::string_view text) {
  memory_was_blamed = memory_was_blamed || blames_memory(text);
  printed().append(text.substr(0, kept_text_bytes - printed().size()));
}

/// V8 prints the reason for a fatal error to stderr, and a cell has no such descriptor.
void capture_stderr() {
  const cookie_io_functions_t functions{
      .read = nullptr,
      .write = [](void*, const char* bytes, std::size_t count) -> ssize_t {
        remember({bytes, count});
        return static_cast<ssize_t>(count);
      },
      .seek = nullptr,
      .close = nullptr,
  };
  stderr = ::fopencookie(nullptr, "w", functions);
  ::setvbuf(stderr, nullptr, _IONBF, 0);
}

bool ran_out_of_memory() { return errno == ENOMEM || memory_was_blamed; }

void on_fatal_signal(int signal) {
  die(ran_out_of_memory() ? protocol::exit_out_of_memory : protocol::exit_signal_base + signal, "");
}

void catch_fatal_signals() {
  // The fault may be that the ordinary stack is used up.
  static std::array<char, 1 << 16> stack;
  const stack_t alternate{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  check(::sigaltstack(&alternate, nullptr), "sigaltstack");
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    check(::sigaction(signal, &action, nullptr), "sigaction");
  }
}

}  // namespace

void report_fatal_errors_of_cells() {
  printed().reserve(kept_text_bytes);
  last_frame.reserve(2 * kept_text_bytes);
  capture_stderr();
  catch_fatal_signals();
  v8::V8::SetFatalMemoryErrorCallback(
      [](const char*, const v8::OOMDetails&) { die(protocol::exit_out_of_memory, ""); });
  std::set_terminate(
      [] { die(ran_out_of_memory() ? protocol::exit_out_of_memory : protocol::exit_internal_error, ""); });
}

void die(int exit_code, std::string_view reason) {
  remember(reason);
  std::get<protocol::FatalError>(last_event).exit_code = static_cast<std::uint8_t>(exit_code);
  protocol::append_frame(last_frame, last_event);
  std::ignore = ::write(cell_socket, last_frame.data(), last_frame.size());
  ::_exit(exit_code);
}

}  // namespace toolcell::worker
