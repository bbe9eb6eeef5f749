#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace toolcell {

std::string to_base64(std::string_view bytes);

struct Decoded {
  std::string bytes{};
  std::size_t digits_read = 0;
};

/// Reads up to the first character that is no digit, such as padding.
Decoded from_base64(std::string_view digits);

}  // namespace toolcell
