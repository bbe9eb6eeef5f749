#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::http {

struct ServerSentEvent {
  /// `message`, unless the server names another.
  std::string type{};
  std::string data{};

  friend bool operator==(const ServerSentEvent&, const ServerSentEvent&) = default;
};

/// Reads server-sent events, however the bytes are divided.
class EventStream {
 public:
  /// Returns the events that `bytes` complete, except those with empty data.
  std::vector<ServerSentEvent> read(std::string_view bytes);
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

  void take_line(std::string_view line, std::vector<ServerSentEvent>& events);

  std::string line_;
  Event event_;
  std::string last_id_;
  std::chrono::milliseconds retry_{1000};
  bool is_first_line_ = true;
  bool after_carriage_return_ = false;
};

}  // namespace toolcell::http
