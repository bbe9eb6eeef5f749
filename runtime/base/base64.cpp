#include "base/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace toolcell {

namespace base64 = boost::beast::detail::base64;

std::string to_base64(std::string_view bytes) {
  std::string digits(base64::encoded_size(bytes.size()), '\0');
  base64::encode(digits.data(), bytes.data(), bytes.size());
  return digits;
}

Decoded from_base64(std::string_view digits) {
  // Beast's own estimate is too small for digits that lack their padding.
  std::string bytes(digits.size(), '\0');
  const auto [written, read] = base64::decode(bytes.data(), digits.data(), digits.size());
  bytes.resize(written);
  return {std::move(bytes), read};
}

}  // namespace toolcell
