#include "cli/line_reader.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_text_scan.hpp"
#include "base/quiet_thread.hpp"

namespace toolcell::cli {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 16;
constexpr std::size_t start_bytes = 1024;

}  // namespace

LineReader::LineReader(std::size_t max_line_bytes, Handler handler)
    : max_line_bytes_(max_line_bytes),
      handler_(std::move(handler)),
      stop_(check(::eventfd(0, EFD_CLOEXEC), "eventfd")),
      thread_(quiet_thread([this] { read_to_the_end(); })) {}

LineReader::~LineReader() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

void LineReader::read_to_the_end() {
  std::string chunk(chunk_bytes, '\0');
  while (true) {
    std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {stop_.get(), POLLIN, 0}}};
    TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1));
    if (watched[1].revents != 0) return;
    const auto count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, chunk.data(), chunk.size()));
    if (count < 0 && errno == EAGAIN) continue;
    if (count <= 0) break;
    std::string_view rest(chunk.data(), static_cast<std::size_t>(count));
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      append(rest.substr(0, end));
      end_line();
      rest.remove_prefix(end + 1);
    }
    append(rest);
    if (!lines_.empty()) handler_(std::exchange(lines_, {}), false);
  }
  end_line();
  handler_(std::move(lines_), true);
}

void LineReader::append(std::string_view bytes) {
  if (skipping_) return;
  text_ += bytes;
  if (text_.size() <= max_line_bytes_) return;
  lines_.push_back({.number = number_,
                    .fault = concat("it is over the limit of ", max_line_bytes_, " bytes"),
                    .start = std::exchange(text_, {}).substr(0, start_bytes)});
  skipping_ = true;
}

void LineReader::end_line() {
  std::string text = std::exchange(text_, {});
  Line line{.number = number_++};
  skipping_ = false;
  if (text.find_first_not_of(" \t\r") == std::string::npos) return;
  try {
    // A client that cuts a tool's output to length may cut an emoji in half.
    replace_lone_surrogate_escapes(text);
    line.object = parse_json(text);
    if (!line.object.is_object()) throw std::invalid_argument("it is not a JSON object");
  } catch (const std::invalid_argument& error) {
    // The parser goes on to quote the input, which may hold a credential.
    line.fault = error.what();
    line.fault.erase(std::min(line.fault.find("; last read"), line.fault.size()));
    line.start = text.substr(0, start_bytes);
  }
  lines_.push_back(std::move(line));
}

}  // namespace toolcell::cli
