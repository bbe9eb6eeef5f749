#pragma once

// A rough tokenizer for JavaScript that need not be valid. It cannot always tell a regular expression from a division,
// so use it for advice, or have V8 check what it finds.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace toolcell::source {

enum class TokenKind : std::uint8_t {
  /// An identifier or a keyword.
  name,
  /// A number, a quoted string or a regular expression.
  literal,
  punctuator,
  /// Text in a template literal, with the backtick or `}` before it and the backtick or `${` after it.
  template_text,
  /// The inside of a `${…}` that is a shell's or a CI system's syntax and not JavaScript, as in `${PORT:-80}`.
  shell_substitution,
};

struct Token {
  TokenKind kind = TokenKind::punctuator;
  /// A view of the source.
  std::string_view text{};
  /// How many brackets and substitutions are open around it. A bracket is outside its own pair.
  std::size_t depth = 0;
  bool starts_line = false;
  /// For template text: the literal follows a tag such as String.raw.
  bool tagged = false;

  bool is(std::string_view spelling) const { return text == spelling && kind != TokenKind::shell_substitution; }
  bool opens_substitution() const { return kind == TokenKind::template_text && text.ends_with("${"); }
  /// Whether an expression can end with this token.
  bool ends_value() const;
};

/// Gives the tokens one at a time, in time proportional to the source. It skips white space and comments.
class Tokenizer {
 public:
  explicit Tokenizer(std::string_view source) : rest_(source) {}

  std::optional<Token> next();

 private:
  enum class Opening : char { bracket, substitution, tagged_substitution };

  Token read();
  Token read_template_text(bool tagged);
  Token take(TokenKind kind, std::size_t size);

  std::string_view rest_;
  std::vector<Opening> open_;
  Token previous_;
};

std::vector<Token> tokenize(std::string_view source);

/// `source` without its leading white space, comments and byte order mark.
std::string_view without_leading_comments(std::string_view source);

/// The identifier that `text` starts with, which may be empty. A very long one is cut.
std::string_view leading_name(std::string_view text);

}  // namespace toolcell::source
