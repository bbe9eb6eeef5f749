#pragma once

// Single passes over JSON text, for what would be wasteful or impossible to do on a parsed value.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace toolcell {

/// The position of the quote that closes the string which opens at `at`, or the end of the text.
std::size_t closing_quote(std::string_view json, std::size_t at);

/// Whether arrays and objects are nested more than `levels` deep. `[1]` has one level.
bool is_nested_deeper_than(std::string_view json, std::size_t levels);

/// About how many values the text has, and no fewer. Each takes tens of bytes once it is parsed.
std::size_t count_values(std::string_view json);

/// Goes through the members of an object, not counting nested ones. The text need not be valid, and must outlive it.
class MemberCursor {
 public:
  struct Member {
    /// As it is written between its quotes.
    std::string_view name;
    std::string_view value;
  };

  explicit MemberCursor(std::string_view object) : rest_(object) {}

  /// Nothing after the last member, or if the text breaks off before this member's end.
  std::optional<Member> next();

 private:
  std::string_view rest_;
};

/// The value of the first such member that is called `name`, or empty. The text is read only as far as that member.
std::string_view member_text(std::string_view object, std::string_view name);

/// Leaves only `part`, which is a view into `text`, without copying it to other memory.
void narrow_to(std::string& text, std::string_view part);

/// `text` with `stand_in` in place of `part`, which is a view into it.
std::string with_part_replaced(std::string_view text, std::string_view part, std::string_view stand_in);

/// Turns the escapes that JSON.stringify writes for lone surrogates into U+FFFD, since most parsers refuse them.
void replace_lone_surrogate_escapes(std::string& json);

/// Replaces each comma that ends an array or object with a space, so that positions stay as they were.
std::string blank_trailing_commas(std::string_view json_with_comments);

}  // namespace toolcell
