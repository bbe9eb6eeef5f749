#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace toolcell::mcp {

/// `word` as it must be written in a command that we suggest to the user.
inline std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char each) {
    return is_alphanumeric(each) || std::string_view("-_./:").find(each) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char each : word) quoted += each == '\'' ? std::string(R"('\'')") : std::string(1, each);
  return quoted + '\'';
}

}  // namespace toolcell::mcp
