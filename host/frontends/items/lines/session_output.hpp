#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "lines/line_output.hpp"

namespace toolcell::lines {

/// A JSON object as one line of text. Members that are JSON text already join it without being parsed.
class LineText {
 public:
  /// `object` must have a member.
  LineText(const Json& object) : LineText(JsonText(object)) {}
  explicit LineText(JsonText object);

  /// `name` must need no escapes. No value stands for null.
  LineText& add(std::string_view name, const JsonText& value);
  /// The object, and a newline.
  std::string finish() &&;

 private:
  /// Without its closing brace.
  std::string text_;
};

/// Writes the lines about one session, each with the session's name. Copies share their count of dropped lines.
class SessionOutput {
 public:
  /// `name` is null for the default session.
  SessionOutput(LineOutput& output, const Json& name);

  void write(LineText line) const;
  /// For lines that need no answer, and that a script could make without end. While the output is full they are
  /// dropped, and the client is told how many once it has caught up.
  void write_unless_full(LineText line) const;
  /// Writes the last line for a request. `request` is its id, or null if it has none.
  void reply(const Json& request, LineText line, const std::vector<std::string>& warnings = {}) const;

  LineOutput& stream() const { return *output_; }

 private:
  LineOutput* output_;
  JsonText name_;
  std::shared_ptr<std::size_t> dropped_ = std::make_shared<std::size_t>(0);
};

/// A `toolcell.diagnostic` line. `level` is "warning" or "error".
Json diagnostic_line(std::string_view level, std::string_view message);

}  // namespace toolcell::lines
