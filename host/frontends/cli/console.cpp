#include "cli/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <utility>

#include <boost/algorithm/hex.hpp>

#include "base/concat.hpp"
#include "base/utf8.hpp"
#include "cli/commands.hpp"

namespace toolcell::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// Without wrapping, a line that is too long stays one line, and can be erased.
constexpr std::string_view dim_and_unwrapped = "\x1b[2m\x1b[?7l";
constexpr std::string_view normal_again = "\x1b[?7h\x1b[0m";

bool is_capable_terminal(int fd) {
  const char* kind = std::getenv("TERM");
  return ::isatty(fd) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

/// The C0 and C1 controls, and the marks that change the direction of text.
bool is_control(std::string_view character) {
  const bool sets_direction =
      character.size() == 3 &&
      ((character.starts_with("\xE2\x80") && character[2] >= '\xAA' && character[2] <= '\xAE') ||
       (character.starts_with("\xE2\x81") && character[2] >= '\xA6' && character[2] <= '\xA9'));
  return sets_direction || character < " " || (character >= "\x7f" && character <= "\u009f");
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < text.size() && is_utf8_continuation(text[size])) ++size;
    const std::string_view character = text.substr(0, size);
    text.remove_prefix(size);
    if (character == "\n") {
      shown += "\\n";
    } else if (is_control(character)) {
      boost::algorithm::hex_lower(character, std::back_inserter(shown += "\\x"));
    } else {
      shown += character;
    }
  }
  return shown;
}

int exit_code_for_output_error(int error) {
  if (error == EPIPE) return exit_signal_base + SIGPIPE;
  std::cerr << "toolcell: cannot write the output: " << std::strerror(error) << '\n';
  return exit_bad_usage;
}

Console::Console(int interruption) : interruption_(interruption), shows_status_(is_capable_terminal(STDERR_FILENO)) {}

int Console::write(int fd, std::string_view text) const {
  while (!text.empty()) {
    std::array<pollfd, 2> ready{{{fd, POLLOUT, 0}, {interruption_, POLLIN, 0}}};
    if (TEMP_FAILURE_RETRY(::poll(ready.data(), ready.size(), -1)) < 0) return errno;
    if (ready[0].revents == 0) return EINTR;
    // A pipe that is ready takes this much without blocking.
    const auto count = ::write(fd, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (count < 0 && errno != EAGAIN && errno != EINTR) return errno;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
  return 0;
}

void Console::out(std::string_view text) {
  clear_status();
  if (output_error_ == 0) output_error_ = write(STDOUT_FILENO, text);
}

void Console::err(std::string_view text) {
  clear_status();
  write(STDERR_FILENO, text);
}

void Console::set_status(std::string_view line) {
  write(STDERR_FILENO, concat(erase_line, dim_and_unwrapped, line, normal_again));
  status_is_shown_ = true;
}

void Console::clear_status() {
  if (std::exchange(status_is_shown_, false)) write(STDERR_FILENO, erase_line);
}

}  // namespace toolcell::cli
