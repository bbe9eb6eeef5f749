#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/call.hpp>
#include <toolcell/limits.hpp>

#include "base/charge.hpp"

namespace toolcell::lines {

/// A line of input that is not blank, or the end of the input.
struct InputLine {
  /// Counts from 1.
  std::size_t number = 0;
  /// Of a line with a `fault`, only what could be made out of `type`, `session`, `request` and `call_id`.
  Json fields = Json::object();
  /// The `value` of a `toolcell.result`, or the `store` to import or open with. It has been checked to be JSON, and
  /// `fields` has null or an empty object in its place.
  JsonText value{};
  /// Why the line is refused.
  std::optional<ToolError> fault{};
  /// It is a program's checkpoint or, if it has a fault, may have been one.
  bool is_checkpoint = false;
  bool is_end = false;
  /// Counts the line against InputLimits::queued_bytes for as long as it exists.
  std::unique_ptr<Charge> charge{};
};

struct InputLimits {
  std::size_t line_bytes = 256 * mebibyte;
  /// The memory of the lines that have been read and not yet taken, once they are parsed.
  std::size_t queued_bytes = 1024 * mebibyte;
};

/// Cuts a stream of bytes into lines, and parses them. That takes time in proportion to the input, so it is meant for a
/// thread other than the host's.
///
/// It never refuses bytes, since a client that writes before it reads would then deadlock with us. Past a limit it
/// keeps a short refusal in place of the line. If refusals alone fill the queue again, the input counts as ended.
class LineSplitter {
 public:
  explicit LineSplitter(InputLimits limits) : limits_(limits) {}

  /// Returns the lines that `bytes` complete.
  std::vector<InputLine> feed(std::string_view bytes);
  /// Returns the last line if it had no newline, and then the end.
  std::vector<InputLine> finish();

 private:
  void append(std::string_view bytes);
  void end_line();
  void parse(std::string text);
  void refuse(std::string_view text, ToolError fault);

  InputLimits limits_;
  Meter queued_ = make_meter();
  std::string text_;
  /// The line has been refused for its length, and the rest of it is skipped.
  bool skipping_ = false;
  bool ended_ = false;
  std::size_t number_ = 1;
  std::vector<InputLine> lines_;
};

}  // namespace toolcell::lines
