#pragma once

// Single passes over JSON text, for what would be wasteful or impossible to do on a parsed value.

#include <cstddef>
#include <string>
#include <string_view>

namespace toolcell {

/// Whether arrays and objects are nested more than `levels` deep. `[1]` has one level.
bool is_nested_deeper_than(std::string_view json, std::size_t levels);

/// About how many values the text has, and no fewer. Each takes tens of bytes once it is parsed.
std::size_t count_values(std::string_view json);

/// The text of the first member called `name` in an object, not counting nested ones. Empty if there is none, or if the
/// text breaks off before the member's end. The text need not be valid, and is read only as far as that member.
std::string_view member_text(std::string_view object, std::string_view name);

/// Turns the escapes that JSON.stringify writes for lone surrogates into U+FFFD, since most parsers refuse them.
void replace_lone_surrogate_escapes(std::string& json);

/// Replaces each comma that ends an array or object with a space, so that positions stay as they were.
std::string blank_trailing_commas(std::string_view json_with_comments);

}  // namespace toolcell
