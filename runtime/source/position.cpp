#include "source/position.hpp"

#include "base/utf8.hpp"

namespace toolcell::source {
namespace {

/// Moves `position` and `offset` past one character. A line ends at any of JavaScript's four line terminators.
void advance(Position& position, std::size_t& offset, std::string_view source) {
  const std::string_view rest = source.substr(offset);
  const bool ends_line = rest[0] == '\n' || (rest[0] == '\r' && !rest.starts_with("\r\n")) ||
                         rest.starts_with("\u2028") || rest.starts_with("\u2029");
  const std::size_t units = static_cast<unsigned char>(rest[0]) >= 0xF0 ? 2 : 1;
  position = ends_line ? Position{position.line + 1, 1} : Position{position.line, position.column + units};
  ++offset;
  while (offset < source.size() && is_utf8_continuation(source[offset])) ++offset;
}

}  // namespace

std::size_t offset_of(Position position, std::string_view source) {
  std::size_t offset = 0;
  for (Position here; here < position && offset < source.size();) advance(here, offset, source);
  return offset;
}

Position position_of(std::size_t offset, std::string_view source) {
  Position here;
  for (std::size_t at = 0; at < offset && at < source.size();) advance(here, at, source);
  return here;
}

}  // namespace toolcell::source
