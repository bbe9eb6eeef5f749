#include "http_client/event_stream.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/text.hpp"

namespace toolcell::http {

std::vector<ServerSentEvent> EventStream::read(std::string_view bytes) {
  std::vector<ServerSentEvent> events;
  while (!bytes.empty()) {
    if (std::exchange(after_carriage_return_, false) && bytes.starts_with('\n')) bytes.remove_prefix(1);
    const auto* const end = std::ranges::find_if(bytes, [](char each) { return each == '\r' || each == '\n'; });
    line_.append(bytes.begin(), end);
    if (end == bytes.end()) break;
    after_carriage_return_ = *end == '\r';
    bytes = {end + 1, bytes.end()};
    take_line(std::exchange(line_, {}), events);
  }
  return events;
}

void EventStream::restart() {
  line_.clear();
  event_ = {.id = last_id_};
  is_first_line_ = true;
  after_carriage_return_ = false;
}

void EventStream::take_line(std::string_view line, std::vector<ServerSentEvent>& events) {
  if (std::exchange(is_first_line_, false)) line = without_bom(line);
  if (line.empty()) {
    last_id_ = event_.id;
    Event event = std::exchange(event_, {.id = last_id_});
    if (event.data.find_first_not_of('\n') != std::string::npos) {
      event.data.pop_back();
      events.push_back({event.type.empty() ? "message" : event.type, std::move(event.data)});
    }
    return;
  }
  const std::string_view name = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (name == "data") {
    event_.data.append(value).push_back('\n');
  } else if (name == "event") {
    event_.type = value;
  } else if (name == "id" && value.find('\0') == std::string_view::npos) {
    event_.id = value;
  } else if (name == "retry") {
    std::uint32_t milliseconds = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), milliseconds);
    if (error == std::errc() && end == value.data() + value.size()) retry_ = std::chrono::milliseconds(milliseconds);
  }
}

}  // namespace toolcell::http
