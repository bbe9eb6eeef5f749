#include "catalog/text.hpp"

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::catalog {

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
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

std::string_view first_line(std::string_view text) {
  text = trimmed(text);
  return trimmed(text.substr(0, text.find_first_of("\r\n")));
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
