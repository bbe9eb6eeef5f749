#include "patch/shell_patch.hpp"

#include <algorithm>

#include "patch/lines.hpp"
#include "patch/parse.hpp"

namespace toolcell::patch {
namespace {

/// Reads the first line of a script. Blanks after each token are skipped.
class CommandLine {
 public:
  explicit CommandLine(std::string_view line) : rest_(line) {}

  bool done() const { return rest_.empty(); }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return true;
  }

  /// The next word without its quoting. Empty if there is none, or if a shell would expand it.
  std::string word() {
    std::string word;
    while (!done() && !is_one_of(rest_[0], " \t&|;<>()")) {
      if (!take_part(word)) return {};
    }
    take("");
    return word;
  }

 private:
  static bool is_one_of(char character, std::string_view set) { return set.find(character) != std::string_view::npos; }

  bool take_part(std::string& word) {
    const char first = rest_[0];
    if (first == '\'' || first == '"') {
      const auto close = rest_.find(first, 1);
      if (close == std::string_view::npos) return false;
      const auto quoted = rest_.substr(1, close - 1);
      word += quoted;
      rest_.remove_prefix(close + 1);
      return first == '\'' || quoted.find_first_of("$`\\") == std::string_view::npos;
    }
    const std::size_t length = first == '\\' ? 2 : 1;
    if (rest_.size() < length || is_one_of(first, "$`*?[{") || (word.empty() && is_one_of(first, "~#"))) return false;
    word += rest_[length - 1];
    rest_.remove_prefix(length);
    return true;
  }

  std::string_view rest_;
};

/// The text before the line `delimiter`, which must be the last.
std::optional<std::string_view> heredoc_body(std::string_view text, std::string_view delimiter) {
  const Lines lines(text);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (lines[line] != delimiter) continue;
    if (line + 1 == lines.size()) return lines.raw(0, line);
    break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ShellPatch> recognise_shell_patch(std::string_view script) {
  script = trim(script);
  const auto line_break = script.find('\n');
  if (line_break == std::string_view::npos) return std::nullopt;
  const auto first_line = trim_end(script.substr(0, line_break));
  if (first_line == begin_patch) return ShellPatch{.envelope = std::string(script), .bare = true};

  CommandLine line(first_line);
  std::string folder;
  std::string command = line.word();
  if (command == "cd") {
    folder = line.word();
    if (folder.empty() || folder.starts_with('-') || !line.take("&&")) return std::nullopt;
    command = line.word();
  }
  if ((command != "apply_patch" && command != "applypatch") || !line.take("<<")) return std::nullopt;
  const std::string delimiter = line.word();
  if (delimiter.empty() || !line.done()) return std::nullopt;
  const auto body = heredoc_body(script.substr(line_break + 1), delimiter);
  if (!body) return std::nullopt;
  return ShellPatch{.envelope = std::string(*body), .folder = folder};
}

}  // namespace toolcell::patch
