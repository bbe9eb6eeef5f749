#pragma once

// What JSON Schema needs to know about a value, and how messages show one.

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell::schema {

/// A set of JSON Schema's seven types, a bit for each.
using Types = unsigned;

/// Empty if there is no such type.
Types type_named(std::string_view name);
/// A whole number is both an integer and a number.
Types types_of(const Json& value);
std::vector<std::string> type_names(Types types);

/// A text that is the same for two values if and only if they are equal: key order does not count, and 1.0 is 1.
std::string canonical(const Json& value);

/// Is exact for the numbers as written in decimal, so 0.3 is a multiple of 0.1.
bool is_multiple(const Json& number, const Json& divisor);

/// A short form for messages: a scalar as JSON, cut if it is long, and "an array" or "an object".
std::string show(const Json& value);
std::string show_name(std::string_view name);

/// "a, b or c", with a count in place of what does not fit in a message.
std::string list_of(const std::vector<std::string>& items, std::string_view conjunction);

/// Looks up many keys of one object, each of which would take Json a pass over them all.
class MemberIndex {
 public:
  explicit MemberIndex(const Json& object);
  const Json* find(std::string_view key) const;

 private:
  const Json* object_;
  /// Empty for a small object, which is quicker to search.
  std::unordered_map<std::string_view, const Json*> by_key_;
};

}  // namespace toolcell::schema
