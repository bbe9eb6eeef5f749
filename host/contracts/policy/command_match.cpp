#include "policy/command_match.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::policy {
namespace {

constexpr std::string_view shells = " sh bash dash ash zsh ksh fish csh tcsh eval trap alias su ssh watch script ";
constexpr std::string_view launchers =
    " env sudo doas runuser command builtin exec time timeout nice ionice nohup setsid stdbuf taskset chrt flock xargs"
    " parallel busybox chroot unshare nsenter strace ltrace npx uvx source . ";
constexpr std::string_view interpreters = " python pypy node nodejs deno bun perl ruby php lua awk pwsh Rscript ";
constexpr std::string_view find_actions = " -exec -execdir -ok -okdir ";

std::string_view program_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_option(std::string_view word) { return word.starts_with('-'); }

bool is_shell(const Word& word) { return is_in(shells, program_name(word.text)); }

/// Whether a launcher's command is put together only when it runs, or is read from its input.
bool launches_unknown(const Command& command) {
  if (!std::ranges::all_of(command, &Word::literal)) return true;
  const auto shell = std::ranges::find_if(command, is_shell);
  if (shell == command.end()) return false;
  const std::span arguments(shell + 1, command.end());
  return std::ranges::all_of(arguments, is_option, &Word::text) || std::ranges::any_of(arguments, [](const Word& word) {
           return word.text.find_first_of("$`*?[{") != std::string_view::npos;
         });
}

}  // namespace

bool starts_with(const Command& command, Prefix prefix) {
  return command.size() >= prefix.size() &&
         std::equal(prefix.begin(), prefix.end(), command.begin(),
                    [](const std::string& wanted, const Word& word) { return word.literal && word.text == wanted; });
}

Match resembles(const Command& command, Prefix prefix) {
  const Word& program = command.front();
  bool uncertain = !program.literal || (launches_another(command) && launches_unknown(command));
  if (program_name(program.text) != program_name(prefix.front())) return uncertain ? Match::perhaps : Match::no;

  auto wanted = prefix.subspan(1);
  // Once another subcommand is given, as in `git add $FILE`, an expansion cannot become the wanted one.
  bool other_subcommand = false;
  for (std::size_t i = 1; i < command.size() && !wanted.empty(); ++i) {
    const Word& word = command[i];
    if (word.text == wanted.front()) {
      wanted = wanted.subspan(1);
    } else if (!word.literal) {
      uncertain = uncertain || !other_subcommand || is_option(wanted.front());
    } else if (!is_option(word.text) && !is_option(command[i - 1].text)) {
      other_subcommand = true;
    }
  }
  if (wanted.empty()) return Match::yes;
  return uncertain ? Match::perhaps : Match::no;
}

bool launches_another(const Command& command) {
  const auto program = program_name(command.front().text);
  if (program == "find")
    return std::ranges::any_of(command, [](const Word& word) { return is_in(find_actions, word.text); });
  return is_in(shells, program) || is_in(launchers, program);
}

bool is_open_ended(Prefix prefix) {
  // `sudo python3` says no more than `python3` does.
  return std::ranges::all_of(prefix, [](std::string_view word) {
    const auto program = program_name(word);
    const auto without_version = program.substr(0, program.find_last_not_of("0123456789.") + 1);
    return is_option(word) || without_version.empty() || is_in(shells, program) || is_in(launchers, program) ||
           is_in(interpreters, without_version);
  });
}

std::vector<std::string> loose_words(std::string_view text) {
  std::vector<std::string> words(1);
  char previous = ' ';
  for (const char character : text) {
    const bool is_quoting =
        std::string_view("'\"\\").find(character) != std::string_view::npos || (previous == '\\' && character == '\n');
    previous = character;
    if (is_quoting) continue;
    if (std::string_view(" \t\r\n;&|()<>`$={},").find(character) == std::string_view::npos) {
      words.back() += character;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool mentions(std::span<const std::string> words, Prefix prefix) {
  const auto wanted = loose_words(join(prefix, " "));
  std::size_t found = 0;
  for (const std::string& word : words) {
    if (found == wanted.size()) break;
    if (found == 0 ? program_name(word) == program_name(wanted.front()) : word == wanted[found]) ++found;
  }
  return found == wanted.size();
}

}  // namespace toolcell::policy
