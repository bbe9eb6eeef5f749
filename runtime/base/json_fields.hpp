#pragma once

// Look-ups that tolerate any shape, for JSON that no one has checked.

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell {

/// The member `name` of `value`, or null if it has none or is no object.
inline const Json& field(const Json& value, std::string_view name) {
  static const Json absent;
  const auto found = value.find(name);
  return found == value.end() ? absent : *found;
}

/// The text of a string, and nothing for any other value.
inline std::string_view text_of(const Json& value) {
  return value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : std::string_view();
}

inline std::string_view text_field(const Json& value, std::string_view name) { return text_of(field(value, name)); }

/// The text of a string, and the JSON of any other value.
inline std::string plain_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : JsonText(value).release();
}

inline const Json::array_t& elements_of(const Json& value) {
  static const Json::array_t none;
  return value.is_array() ? value.get_ref<const Json::array_t&>() : none;
}

inline const Json::object_t& members_of(const Json& value) {
  static const Json::object_t none;
  return value.is_object() ? value.get_ref<const Json::object_t&>() : none;
}

}  // namespace toolcell
