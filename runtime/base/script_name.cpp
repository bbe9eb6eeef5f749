#include "base/script_name.hpp"

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell {

std::string script_name(std::string_view name) {
  std::string identifier;
  for (const char byte : name) {
    if (is_utf8_continuation(byte)) continue;
    const bool letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '$';
    const bool digit = byte >= '0' && byte <= '9';
    identifier += letter || (digit && !identifier.empty()) ? byte : '_';
  }
  return identifier.empty() ? "_" : identifier;
}

std::string qualified_name(std::string_view name_space, std::string_view name) {
  const bool separated = name_space.empty() || name_space.ends_with('_') || name.starts_with('_');
  return concat(name_space, separated ? "" : "__", name);
}

}  // namespace toolcell
