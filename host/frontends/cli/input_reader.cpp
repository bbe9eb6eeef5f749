#include "cli/input_reader.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

#include "base/quiet_thread.hpp"

namespace toolcell::cli {

InputReader::InputReader(lines::InputLimits limits, Handler handler)
    : splitter_(limits),
      handler_(std::move(handler)),
      stop_(check(::eventfd(0, EFD_CLOEXEC), "eventfd")),
      thread_(quiet_thread([this] { read_to_the_end(); })) {}

InputReader::~InputReader() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

void InputReader::read_to_the_end() {
  constexpr std::size_t chunk_bytes = std::size_t{1} << 18U;
  std::string chunk(chunk_bytes, '\0');
  while (true) {
    std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
    TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1));
    if (watched[1].revents != 0) return;
    const auto count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, chunk.data(), chunk.size()));
    if (count < 0 && errno == EAGAIN) continue;
    if (count <= 0) break;
    std::vector<lines::InputLine> lines = splitter_.feed({chunk.data(), static_cast<std::size_t>(count)});
    if (!lines.empty()) handler_(std::move(lines));
  }
  handler_(splitter_.finish());
}

}  // namespace toolcell::cli
