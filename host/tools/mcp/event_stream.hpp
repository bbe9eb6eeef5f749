#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::mcp {

/// Reads server-sent events, however the bytes are divided.
class EventStream {
 public:
  /// Returns the data of each `message` event that `bytes` complete, unless that is empty.
  std::vector<std::string> read(std::string_view bytes);
  /// Drops an unfinished event, before the stream is resumed.
  void restart();

  std::size_t unfinished_bytes() const { return line_.size() + event_.data.size(); }
  /// The id of the last complete event that had one.
  const std::string& last_id() const { return last_id_; }
  /// How long to wait before resuming.
  std::chrono::milliseconds retry() const { return retry_; }

 private:
  struct Event {
    std::string type{};
    std::string data{};
    std::string id{};
  };

  void take_line(std::string_view line, std::vector<std::string>& messages);

  std::string line_;
  Event event_;
  std::string last_id_;
  std::chrono::milliseconds retry_{1000};
  bool is_first_line_ = true;
  bool after_carriage_return_ = false;
};

}  // namespace toolcell::mcp
