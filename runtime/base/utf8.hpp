#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace toolcell {

constexpr bool is_utf8_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

bool is_valid_utf8(std::string_view bytes);

/// Replaces whatever is not UTF-8 with U+FFFD.
std::string repair_utf8(std::string bytes);

/// The longest start of `text` that has at most `max_bytes` and ends between characters.
std::string_view utf8_head(std::string_view text, std::size_t max_bytes);

/// The longest end of `text` that has at most `max_bytes` and starts between characters.
std::string_view utf8_tail(std::string_view text, std::size_t max_bytes);

}  // namespace toolcell
