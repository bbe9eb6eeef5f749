#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json_fwd.hpp>

namespace toolcell {

/// A JSON value whose objects keep their keys in order. Looking a key up takes time in proportion to the keys.
using Json = nlohmann::ordered_json;

struct JsonSyntax {
  /// Arrays and objects nested deeper than this are refused, since copying or printing a Json recurses.
  std::size_t max_depth = 512;
  /// Accepts comments and trailing commas, for files that people write.
  bool relaxed = false;
  /// Refuses an object that has a key twice, where keeping only the last value might drop a restriction in silence.
  bool unique_keys = false;
};

/// How toolcell reads its files of tools, rules and servers.
inline constexpr JsonSyntax hand_written{.relaxed = true, .unique_keys = true};

/// Parses in linear time, which Json::parse does not for an object with many keys. Skips a byte order mark. Of
/// repeated keys the last value wins, as in JavaScript. Throws std::invalid_argument, naming the place.
Json parse_json(std::string_view text, JsonSyntax syntax = {});

/// JSON in its text form, which is how it crosses the runtime: it is parsed only where someone needs a value.
class JsonText {
 public:
  /// No value at all, as when a script calls a tool without an argument.
  JsonText() = default;
  /// Prints `value` compactly. Bytes in its strings that are not UTF-8 become U+FFFD.
  JsonText(const Json& value);
  /// Takes `text` to be JSON already, without checking it.
  static JsonText adopt(std::string text) {
    JsonText adopted;
    adopted.text_ = std::move(text);
    return adopted;
  }

  bool empty() const { return text_.empty(); }
  const std::string& text() const { return text_; }
  std::string release() && { return std::move(text_); }
  /// The value, or null if there is none. Throws std::invalid_argument if adopted text was not JSON.
  Json parse() const;

  friend bool operator==(const JsonText&, const JsonText&) = default;

 private:
  std::string text_;
};

}  // namespace toolcell
