#pragma once

#include <cstddef>
#include <string_view>

namespace toolcell::source {

/// A place in a script, as stack traces give it: both count from 1, and columns count UTF-16 units.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;

  friend auto operator<=>(const Position&, const Position&) = default;
};

/// The offset of the first character at or after `position`, or else the source's size.
std::size_t offset_of(Position position, std::string_view source);

Position position_of(std::size_t offset, std::string_view source);

}  // namespace toolcell::source
