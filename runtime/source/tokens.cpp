#include "source/tokens.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/text.hpp"

namespace toolcell::source {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_shell_substitution = 200;

bool is_name_character(char character) {
  return is_alphanumeric(character) || character == '_' || character == '$' ||
         static_cast<unsigned char>(character) >= 0x80;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// The first of `stops` from `at` on that no backslash escapes, or the text's size.
std::size_t find_unescaped(std::string_view text, std::size_t at, std::string_view stops) {
  while (at < text.size() && stops.find(text[at]) == npos) at += text[at] == '\\' ? 2U : 1U;
  return std::min(at, text.size());
}

/// The size of the regular expression that `text` starts with, without its flags.
std::size_t regex_size(std::string_view text) {
  std::size_t at = find_unescaped(text, 1, "/[\n");
  while (text.substr(at).starts_with('[')) at = find_unescaped(text, find_unescaped(text, at, "]\n"), "/[\n");
  return at + 1;
}

std::size_t punctuator_size(std::string_view text) {
  if (starts_with_any(text, {"===", "!==", "..."})) return 3;
  return starts_with_any(text, {"==", "!=", "<=", ">=", "=>", "?.", "++", "--"}) ? 2 : 1;
}

/// How much of `text`, which follows a `${`, is another language's substitution. 0 if it may be JavaScript.
std::size_t shell_substitution_size(std::string_view text) {
  text = text.substr(0, longest_shell_substitution);
  const std::size_t end = text.find_first_of("}\n");
  if (end == npos || text[end] != '}') return 0;
  if (text.starts_with('{')) {
    // GitHub Actions has ${{ github.sha }}. An object that is looked up at once has something between its two braces.
    return text.substr(end).starts_with("}}") ? end + 1 : 0;
  }
  const std::string_view name = leading_name(text.substr(text.starts_with('!') ? 1 : 0));
  const std::string_view after = text.substr(name.size() + (text.starts_with('!') ? 1 : 0));
  const bool is_shell = name.empty() ? starts_with_any(text, {"#", "@", "*", "?", "%", "!}", "-}"})
                                     : starts_with_any(after, {":", "#", "@", "[@]", "[*]", "^^", "^}", ",,", ",}",
                                                               "%%", "%.", "%/", "%-*", "*}", "//", "/#", "/%"});
  return is_shell ? end : 0;
}

}  // namespace

bool Token::ends_value() const {
  if (kind == TokenKind::name) return !is_in(" return typeof case await yield void in of else do throw new ", text);
  if (kind == TokenKind::punctuator) return is(")") || is("]") || is("}") || is("++") || is("--");
  return !opens_substitution();
}

std::optional<Token> Tokenizer::next() {
  if (const std::size_t size = previous_.opens_substitution() ? shell_substitution_size(rest_) : 0; size > 0) {
    previous_ = take(TokenKind::shell_substitution, size);
    return previous_;
  }
  const std::string_view code = without_leading_comments(rest_);
  if (code.empty()) return std::nullopt;
  const bool starts_line = rest_.substr(0, rest_.size() - code.size()).find_first_of("\r\n") != npos;
  rest_ = code;
  previous_ = read();
  previous_.starts_line = starts_line;
  return previous_;
}

Token Tokenizer::read() {
  const char first = rest_.front();
  if (is_name_character(first)) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_name_character) - rest_.begin());
    return take(first >= '0' && first <= '9' ? TokenKind::literal : TokenKind::name, size);
  }
  if (first == '"' || first == '\'') {
    return take(TokenKind::literal, find_unescaped(rest_, 1, first == '"' ? "\"\n" : "'\n") + 1);
  }
  if (first == '/' && (!previous_.ends_value() || previous_.is("}")))
    return take(TokenKind::literal, regex_size(rest_));
  if (first == '`') return read_template_text(previous_.kind == TokenKind::name && previous_.ends_value());

  if ((first == ')' || first == ']' || first == '}') && !open_.empty()) {
    const Opening closed = open_.back();
    if (first == '}' || closed == Opening::bracket) open_.pop_back();
    if (first == '}' && closed != Opening::bracket) return read_template_text(closed == Opening::tagged_substitution);
  }
  const Token token = take(TokenKind::punctuator, punctuator_size(rest_));
  if (first == '(' || first == '[' || first == '{') open_.push_back(Opening::bracket);
  return token;
}

Token Tokenizer::read_template_text(bool tagged) {
  std::size_t end = find_unescaped(rest_, 1, "`$");
  while (rest_.substr(end).starts_with('$') && !rest_.substr(end).starts_with("${")) {
    end = find_unescaped(rest_, end + 1, "`$");
  }
  const bool substitutes = rest_.substr(end).starts_with("${");
  Token token = take(TokenKind::template_text, end + (substitutes ? 2 : 1));
  token.tagged = tagged;
  if (substitutes) open_.push_back(tagged ? Opening::tagged_substitution : Opening::substitution);
  return token;
}

Token Tokenizer::take(TokenKind kind, std::size_t size) {
  const Token token{.kind = kind, .text = rest_.substr(0, size), .depth = open_.size()};
  rest_.remove_prefix(token.text.size());
  return token;
}

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  Tokenizer tokenizer(source);
  while (const std::optional<Token> token = tokenizer.next()) tokens.push_back(*token);
  return tokens;
}

std::string_view without_leading_comments(std::string_view source) {
  source = without_bom(source);
  while (true) {
    source.remove_prefix(std::min(source.find_first_not_of(" \t\r\n"), source.size()));
    if (!source.starts_with("//") && !source.starts_with("/*")) return source;
    const std::string_view closing = source[1] == '/' ? "\n" : "*/";
    const std::size_t end = source.find(closing, 2);
    source.remove_prefix(end == npos ? source.size() : end + closing.size());
  }
}

std::string_view leading_name(std::string_view text) {
  // Names are searched for in the source, which would take quadratic time if they could be as long as it.
  text = text.substr(0, 128);
  return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

}  // namespace toolcell::source
