#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include <toolcell/json.hpp>

#include "schema/value.hpp"

namespace toolcell::schema {

/// What `$id` or `$ref` names.
struct Reference {
  /// The URI without its fragment.
  std::string document{};
  /// A JSON Pointer or an anchor, with percent escapes decoded.
  std::string fragment{};
};

/// Resolves `uri` against the document `base`, as RFC 3986 does.
Reference resolve(std::string_view base, std::string_view uri);

/// Adds a key to a JSON Pointer.
std::string pointer_to(std::string_view parent, std::string_view key);

/// Follows JSON Pointers. It remembers the objects on the way, so that n references into n definitions are linear.
class PointerFollower {
 public:
  /// Null if there is nothing there.
  const Json* follow(const Json& root, const std::string& pointer);
  /// Follows a `$ref` such as `#/$defs/a`. Null for a reference of any other kind, too.
  const Json* follow_local(const Json& root, std::string_view uri);

 private:
  std::unordered_map<const Json*, MemberIndex> indexes_;
};

}  // namespace toolcell::schema
