#include "base/random.hpp"

#include <sys/random.h>

#include "base/descriptor.hpp"

namespace toolcell {

void fill_random(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const auto count = check(TEMP_FAILURE_RETRY(::getrandom(bytes.data(), bytes.size(), 0)), "getrandom");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

std::string random_hex(std::size_t digits) {
  std::string hex(digits, '0');
  fill_random(std::as_writable_bytes(std::span(hex)));
  for (char& digit : hex) digit = "0123456789abcdef"[digit & 15];
  return hex;
}

}  // namespace toolcell
