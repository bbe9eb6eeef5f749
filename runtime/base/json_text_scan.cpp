#include "base/json_text_scan.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace toolcell {
namespace {

constexpr auto npos = std::string_view::npos;

/// The position of the quote that closes the string opened at `at`, or the end of the text.
std::size_t closing_quote(std::string_view json, std::size_t at) {
  while ((at = json.find('"', at + 1)) != npos) {
    const std::size_t backslashes = at - 1 - json.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at;
  }
  return json.size();
}

/// The position of the comma or bracket that follows the value which starts at `at`, or the end of the text.
std::size_t value_end(std::string_view json, std::size_t at) {
  for (std::size_t depth = 0; at < json.size(); ++at) {
    const char character = json[at];
    const bool closes = character == ']' || character == '}';
    if (depth == 0 && (closes || character == ',')) return at;
    if (character == '"') at = closing_quote(json, at);
    if (character == '[' || character == '{') ++depth;
    if (closes) --depth;
  }
  return json.size();
}

/// The position of the last character of the comment that opens at `at`, or the end of the text.
std::size_t comment_end(std::string_view json, std::size_t at) {
  if (!json.substr(at).starts_with("/*")) return std::min(json.find_first_of("\r\n", at), json.size());
  return std::min(json.find("*/", at + 2), json.size()) + 1;
}

/// Whether `text` starts with an escape \uDx.., where x is one of `digits`.
bool starts_with_surrogate(std::string_view text, std::string_view digits) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) && digits.find(text[3]) != npos;
}

}  // namespace

bool is_nested_deeper_than(std::string_view json, std::size_t levels) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char character = json[at];
    if (character == '"') {
      at = closing_quote(json, at);
    } else if (character == '[' || character == '{') {
      if (++depth > levels) return true;
    } else if ((character == ']' || character == '}') && depth > 0) {
      --depth;
    }
  }
  return false;
}

std::size_t count_values(std::string_view json) {
  std::size_t count = 1;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') at = closing_quote(json, at);
    if (at < json.size() && (json[at] == ',' || json[at] == '[' || json[at] == '{')) ++count;
  }
  return count;
}

std::string_view member_text(std::string_view object, std::string_view name) {
  for (std::size_t key = object.find('"'); key != npos;) {
    const std::size_t key_end = closing_quote(object, key);
    const std::size_t colon = object.find(':', key_end);
    const std::size_t end = colon == npos ? object.size() : value_end(object, colon + 1);
    if (end == object.size()) break;
    if (object.substr(key + 1, key_end - key - 1) == name) return trimmed(object.substr(colon + 1, end - colon - 1));
    key = object[end] == ',' ? object.find('"', end) : npos;
  }
  return {};
}

void replace_lone_surrogate_escapes(std::string& json) {
  for (std::size_t at = 0; (at = json.find('\\', at)) != npos; at += 2) {
    const std::string_view rest = std::string_view(json).substr(at);
    if (starts_with_surrogate(rest, "89abAB") && starts_with_surrogate(rest.substr(6), "cdefCDEF")) {
      at += 6;
    } else if (starts_with_surrogate(rest, "89abcdefABCDEF")) {
      json.replace(at, 6, "\\ufffd");
    }
  }
}

std::string blank_trailing_commas(std::string_view json_with_comments) {
  std::string json(json_with_comments);
  std::size_t previous = npos;
  bool comma_follows_value = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char character = json[at];
    if (character == '/') {
      at = comment_end(json, at);
    } else if (static_cast<unsigned char>(character) > ' ') {
      if ((character == ']' || character == '}') && comma_follows_value) json[previous] = ' ';
      comma_follows_value = character == ',' && previous != npos && json[previous] != '[' && json[previous] != '{';
      if (character == '"') at = closing_quote(json, at);
      previous = at;
    }
  }
  return json;
}

}  // namespace toolcell
