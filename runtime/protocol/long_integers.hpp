#pragma once

// Integers of 2^53 and more, which a JavaScript number may round.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace toolcell::protocol {

struct LongInteger {
  std::size_t offset = 0;
  /// Without a sign.
  std::string_view digits{};

  std::size_t end() const { return offset + digits.size(); }
};

/// The first such integer in any text, from `from` on. Where there is none, it reads about one byte in sixteen.
std::optional<LongInteger> find_long_integer(std::string_view text, std::size_t from = 0);

/// Tells which places in a JSON text are inside its strings. Ask in the order of the text.
class JsonStringCursor {
 public:
  explicit JsonStringCursor(std::string_view json) : json_(json) {}

  bool is_in_string(std::size_t offset);

 private:
  std::string_view json_;
  std::size_t at_ = 0;
  bool in_string_ = false;
};

/// `json` with each number that is such an integer turned into a string of its digits.
std::string with_long_integers_quoted(std::string_view json);

}  // namespace toolcell::protocol
