#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace toolcell {
namespace detail {

inline void append_piece(std::string& out, std::string_view text) { out += text; }
inline void append_piece(std::string& out, char character) { out += character; }
void append_piece(std::string& out, std::integral auto number) { out += std::to_string(number); }

}  // namespace detail

/// Joins strings, characters and integers. It stands in for std::format, which GCC 12 lacks.
std::string concat(const auto&... pieces) {
  std::string out;
  (detail::append_piece(out, pieces), ...);
  return out;
}

/// Joins a range of strings with `separator` between them.
std::string join(const auto& pieces, std::string_view separator) {
  std::string out;
  std::string_view before;
  for (const auto& piece : pieces) {
    out.append(before).append(piece);
    before = separator;
  }
  return out;
}

}  // namespace toolcell
