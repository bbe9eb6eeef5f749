#include "mcp/oauth/challenge.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace toolcell::mcp::oauth {
namespace {

void skip_any_of(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string take_until(std::string_view& text, std::string_view delimiters) {
  std::string word(text.substr(0, text.find_first_of(delimiters)));
  text.remove_prefix(word.size());
  return word;
}

std::string take_parameter_value(std::string_view& text) {
  if (!text.starts_with('"')) return take_until(text, " \t,");
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    value += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return value;
}

}  // namespace

Challenge read_challenge(std::string_view header) {
  Challenge challenge;
  std::string scheme;
  for (skip_any_of(header, " \t,"); !header.empty(); skip_any_of(header, " \t,")) {
    const std::string name = lower_case(take_until(header, " \t,="));
    skip_any_of(header, " \t");
    if (!header.starts_with('=')) {
      scheme = name;
      continue;
    }
    skip_any_of(header, "= \t");
    const std::string value = take_parameter_value(header);
    if (scheme != "bearer") continue;
    if (name == "resource_metadata") challenge.resource_metadata = value;
    if (name == "scope") challenge.scope = value;
    if (name == "error") challenge.error = value;
    if (name == "error_description") challenge.error_description = value;
  }
  return challenge;
}

}  // namespace toolcell::mcp::oauth
