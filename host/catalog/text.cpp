#include "catalog/text.hpp"

#include <charconv>

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell::catalog {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view hex = text.substr(i + 1, 2);
    unsigned char byte = 0;
    const bool escape =
        text[i] == '%' && hex.size() == 2 && std::from_chars(hex.begin(), hex.end(), byte, 16).ptr == hex.end();
    decoded += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return decoded;
}

std::vector<std::string> lines_of(std::string_view text) {
  const std::string plain = replaced(replaced(text, "\u2028", "\n"), "\u2029", "\n");
  std::vector<std::string> lines;
  for (std::string_view rest = plain; !(rest = trimmed(rest)).empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    lines.emplace_back(trimmed(line));
    rest.remove_prefix(line.size());
  }
  return lines;
}

std::string abridged(std::string_view text, std::size_t max_bytes) {
  return concat(utf8_head(text, max_bytes), text.size() > max_bytes ? "…" : "");
}

std::string closed_markdown(std::string_view markdown) {
  std::string open_fence;
  for (const std::string& line : lines_of(markdown)) {
    const std::string fence = line.substr(0, line.find_first_not_of(line[0]));
    if (!fence.starts_with("```") && !fence.starts_with("~~~")) continue;
    if (open_fence.empty() && line.find('`', fence.size()) == std::string::npos)
      open_fence = fence;
    else if (line == fence && fence.starts_with(open_fence))
      open_fence.clear();
  }
  return repair_utf8(concat(trimmed(markdown), open_fence.empty() ? "" : "\n", open_fence));
}

}  // namespace toolcell::catalog
