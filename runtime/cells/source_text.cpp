#include "cells/source_text.hpp"

#include <algorithm>

#include "base/utf8.hpp"

namespace toolcell::cells {
namespace {

/// The first of `stops` from `at` on that no backslash escapes, or the source's size.
std::size_t find_unescaped(std::string_view source, std::size_t at, std::string_view stops) {
  while (at < source.size() && stops.find(source[at]) == std::string_view::npos) at += source[at] == '\\' ? 2U : 1U;
  return std::min(at, source.size());
}

std::size_t end_of_template_text(std::string_view source, std::size_t at) {
  while (true) {
    at = find_unescaped(source, at, "`$");
    if (!source.substr(at).starts_with('$') || source.substr(at).starts_with("${")) return at;
    ++at;
  }
}

/// The last character of the string or regular expression that starts at `at`, or else `at`.
std::size_t end_of_literal(std::string_view source, std::size_t at, char previous) {
  if (source[at] == '"') return find_unescaped(source, at + 1, "\"\n");
  if (source[at] == '\'') return find_unescaped(source, at + 1, "'\n");
  const bool follows_value = is_name_character(previous) || previous == ')' || previous == ']';
  return source[at] == '/' && !follows_value ? find_unescaped(source, at + 1, "/\n") : at;
}

}  // namespace

bool is_name_character(char character) {
  const char lower = static_cast<char>(character | ' ');
  return (lower >= 'a' && lower <= 'z') || (character >= '0' && character <= '9') || character == '_' ||
         character == '$';
}

std::string_view leading_name(std::string_view text) {
  // Names are searched for in the source, which would take quadratic time if they could be as long as it.
  text = text.substr(0, 128);
  return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

std::string_view without_leading_comments(std::string_view source) {
  while (true) {
    source.remove_prefix(std::min(source.find_first_not_of(" \t\r\n"), source.size()));
    if (!source.starts_with("//") && !source.starts_with("/*")) return source;
    const std::string_view closing = source[1] == '/' ? "\n" : "*/";
    const std::size_t end = source.find(closing, 2);
    source.remove_prefix(end == std::string_view::npos ? source.size() : end + closing.size());
  }
}

std::vector<TemplateText> template_texts(std::string_view source) {
  enum class Brace : char { block, substitution, tagged_substitution };
  std::vector<TemplateText> texts;
  std::vector<Brace> open;
  char previous = ';';
  for (std::size_t at = 0; at < source.size(); ++at) {
    at = source.size() - without_leading_comments(source.substr(at)).size();
    if (at == source.size()) break;
    const char character = source[at];
    Brace closed = Brace::block;
    if (character == '{') open.push_back(Brace::block);
    if (character == '}' && !open.empty()) {
      closed = open.back();
      open.pop_back();
    }
    if (character == '`' || closed != Brace::block) {
      const bool tagged =
          character == '`' ? at > 0 && is_name_character(source[at - 1]) : closed == Brace::tagged_substitution;
      texts.push_back({at + 1, end_of_template_text(source, at + 1), tagged});
      at = texts.back().end;
      if (source.substr(at).starts_with("${")) {
        open.push_back(tagged ? Brace::tagged_substitution : Brace::substitution);
        ++at;
      }
    } else {
      at = end_of_literal(source, at, previous);
    }
    previous = character;
  }
  return texts;
}

std::size_t offset_of(const protocol::Location& place, std::string_view source) {
  std::size_t at = 0;
  for (std::uint64_t line = 1; line < place.line; ++line) {
    at = source.find('\n', at);
    if (at == std::string_view::npos) return source.size();
    ++at;
  }
  for (std::uint64_t column = 1; column < place.column && at < source.size();) {
    const bool takes_two_units = static_cast<unsigned char>(source[at]) >= 0xF0;
    column += takes_two_units ? 2U : 1U;
    ++at;
    while (at < source.size() && is_utf8_continuation(source[at])) ++at;
  }
  return at;
}

}  // namespace toolcell::cells
