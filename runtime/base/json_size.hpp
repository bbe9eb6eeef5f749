#pragma once

// How much memory JSON takes as a value and as text, found without making either.

#include <cstddef>
#include <string_view>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell {

/// What a parsed value takes beside its text. `[[],[],…]` is twenty times as large as a tree.
inline constexpr std::size_t bytes_per_parsed_value = 64;

// Building, checking, printing or freeing a tree of this size takes a few milliseconds, which is the longest that one
// session may hold up the others.
inline constexpr std::size_t large_tree_bytes = std::size_t{2} << 20U;
inline constexpr std::size_t large_tree_values = 50'000;

/// No more than the size of `text` as a JSON string, in which a control character takes up to six bytes.
inline std::size_t least_quoted_bytes(std::string_view text) {
  std::size_t bytes = text.size() + 2;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    bytes += code < '\b' || (code > '\r' && code < ' ') ? 5 : 0;
  }
  return bytes;
}

/// No more than the size of `value` as JSON text.
inline std::size_t least_printed_bytes(const Json& value) {
  if (const auto* text = value.get_ptr<const Json::string_t*>()) return least_quoted_bytes(*text);
  std::size_t bytes = 1;
  if (const auto* elements = value.get_ptr<const Json::array_t*>()) {
    for (const Json& element : *elements) bytes += least_printed_bytes(element) + 1;
  } else if (const auto* members = value.get_ptr<const Json::object_t*>()) {
    for (const auto& [name, member] : *members) bytes += name.size() + least_printed_bytes(member) + 4;
  }
  return bytes;
}

/// About the memory that `value` takes. It stops counting once that is more than `enough`.
inline std::size_t tree_bytes(const Json& value, std::size_t enough) {
  std::size_t bytes = bytes_per_parsed_value;
  if (const auto* text = value.get_ptr<const Json::string_t*>()) {
    bytes += text->size();
  } else if (const auto* elements = value.get_ptr<const Json::array_t*>()) {
    for (auto next = elements->begin(); next != elements->end() && bytes <= enough; ++next)
      bytes += tree_bytes(*next, enough - bytes);
  } else if (const auto* members = value.get_ptr<const Json::object_t*>()) {
    for (auto next = members->begin(); next != members->end() && bytes <= enough; ++next)
      bytes += next->first.size() + tree_bytes(next->second, enough - bytes);
  }
  return bytes;
}

}  // namespace toolcell
