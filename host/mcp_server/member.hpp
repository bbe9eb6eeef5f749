#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell::mcp_server {

/// The member `key` of what a client sent, or null if that lacks it or is no object.
inline const Json& member(const Json& value, std::string_view key) {
  static const Json absent;
  const auto found = value.find(key);
  return found == value.end() ? absent : *found;
}

/// The same as text, which is empty unless the member is a string.
inline std::string_view text_member(const Json& value, std::string_view key) {
  const auto* text = member(value, key).get_ptr<const std::string*>();
  return text != nullptr ? *text : std::string_view();
}

}  // namespace toolcell::mcp_server
