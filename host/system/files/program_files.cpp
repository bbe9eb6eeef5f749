#include "files/program_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <span>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::files {
namespace {

namespace fs = std::filesystem;
using Words = std::span<const std::string>;

constexpr std::string_view shells = " ash bash dash fish ksh sh zsh ";
constexpr std::string_view interpreters =
    " Rscript bun dart deno dotnet elixir go groovy guile java julia lua luajit node nodejs perl php pwsh pypy python "
    "racket ruby swift tclsh ts-node tsx ";
/// These take a script only after `-f`. Their other files are data.
constexpr std::string_view filters = " awk gawk jq make mawk sed ";
constexpr std::string_view launchers =
    " bundle bunx busybox command conda dotenv env exec fastmcp mcp micromamba nice nohup npm npx pdm pipenv pipx pixi "
    "pnpm poetry setsid stdbuf sudo time timeout uv uvx yarn ";
/// To these programs `run` is a subcommand, even if a file has that name.
constexpr std::string_view programs_with_run =
    " bun conda dart deno dotenv dotnet fastmcp go mcp micromamba npm pdm pipenv pipx pixi pnpm poetry swift uv yarn ";
constexpr std::string_view script_extensions =
    " .R .bash .cjs .cts .go .jar .jl .js .lua .mjs .mts .php .pl .ps1 .py .rb .sh .tcl .ts .tsx .zsh ";
/// The value of these options is a file of code or variables that is loaded before the script.
constexpr std::string_view preload_options =
    " --env-file --experimental-loader --import --loader --preload --require -r ";
constexpr std::string_view inline_code_options = " --eval --print -c -e ";
/// Such a file among an interpreter's arguments is an option's value, and the script is still to come.
constexpr std::string_view settings_extensions = " .ini .json .jsonc .toml .yaml ";
/// The word after one of these is a name, even if a program has it too, as in `uv run --group test`.
constexpr std::string_view launcher_options_with_names = " --environment --extra --group --name --with -n ";
constexpr std::string_view folder_options = " --cwd --directory -C ";
/// How deep `#!` lines and `sh -c` may nest.
constexpr int max_depth = 4;

std::vector<std::string> split_at(const std::string& text, const char* separators) {
  std::vector<std::string> pieces;
  boost::algorithm::split(pieces, text, boost::algorithm::is_any_of(separators));
  return pieces;
}

/// The words of a simple shell command. Quotes keep a word together, and nothing is expanded.
std::vector<std::string> words_of(const std::string& command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : command) {
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\r')) {
      words.emplace_back();
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

/// "python" for /usr/bin/python3.12.
std::string family_of(const std::string& program) {
  const std::string name = fs::path(program).filename();
  return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

bool is_program(const fs::path& path) { return is_file(path) && ::access(path.c_str(), X_OK) == 0; }
bool is_script_name(const std::string& word) { return is_in(script_extensions, fs::path(word).extension().native()); }

/// Empty if a name without a slash is not on the search path.
fs::path find_program(const std::string& word, const fs::path& folder, const Paths& search_path) {
  if (word.find('/') != std::string::npos) return folder / word;
  const auto found = std::ranges::find_if(search_path, [&](const fs::path& at) { return is_program(at / word); });
  return found == search_path.end() ? fs::path() : *found / word;
}

class CommandReader {
 public:
  CommandReader(fs::path folder, const Paths& search_path) : folder_(std::move(folder)), search_path_(search_path) {}

  Paths read(Words command) && {
    read_command(command, 0);
    return std::move(found_);
  }

 private:
  void add(const fs::path& file) {
    if (!file.empty() && std::ranges::count(found_, file) == 0) found_.push_back(file);
  }

  void read_command(Words words, int depth) {
    if (words.empty() || depth > max_depth) return;
    const fs::path program = find_program(words.front(), folder_, search_path_);
    add(program);
    constexpr std::size_t max_first_line = 256;
    if (const std::string start = start_of_file(program, max_first_line); start.starts_with("#!"))
      read_command(words_of(start.substr(2, start.find('\n') - 2)), depth + 1);

    const std::string family = family_of(words.front());
    std::vector<std::string> arguments(words.begin() + 1, words.end());
    const auto subcommand = std::ranges::find(arguments, "run");
    if (is_in(programs_with_run, family) && subcommand != arguments.end()) arguments.erase(subcommand);
    if (is_in(shells, family)) {
      read_shell_arguments(arguments, depth);
    } else if (is_in(interpreters, family)) {
      read_interpreter_arguments(arguments);
    } else if (is_in(launchers, family)) {
      read_launcher_arguments(arguments, depth);
    } else if (is_in(filters, family)) {
      for (std::size_t at = 0; at + 1 < arguments.size(); ++at) {
        if (is_in(" --file --from-file -f ", arguments[at])) add(folder_ / arguments[at + 1]);
      }
    }
  }

  void read_shell_arguments(Words words, int depth) {
    const auto has_commands = [](const std::string& word) {
      return word.starts_with('-') && !word.starts_with("--") && word.find('c') != std::string::npos;
    };
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (has_commands(words[at]) && at + 1 < words.size()) {
        read_shell_text(words[at + 1], depth + 1);
        return;
      }
      if (!words[at].starts_with('-') && add_if_script(words[at])) return;
    }
  }

  void read_shell_text(const std::string& text, int depth) {
    for (const std::string& command : split_at(text, ";&|()\n")) {
      const std::vector<std::string> all = words_of(command);
      Words words = all;
      while (!words.empty() && words.front().find('=') != std::string::npos) words = words.subspan(1);
      if (words.size() > 1 && words.front() == "cd") {
        folder_ /= words[1];
      } else if (words.size() > 1 && is_in(" . source ", words.front())) {
        add(folder_ / words[1]);
      } else {
        read_command(words, depth);
      }
    }
  }

  void read_interpreter_arguments(Words words) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      if (is_in(inline_code_options, word)) return;
      if (word == "-m" && at + 1 < words.size()) {
        add_python_module(words[at + 1]);
        return;
      }
      if (word.starts_with('-')) {
        read_option(words, at);
      } else if (add_if_script(word) && !is_in(settings_extensions, fs::path(word).extension().native())) {
        return;
      }
    }
  }

  /// A launcher's own options and subcommands are not known, so this looks for the first word that can be run.
  void read_launcher_arguments(Words words, int depth) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      const std::string family = family_of(word);
      if (at > 0 && is_in(launcher_options_with_names, words[at - 1])) continue;
      if (word.starts_with('-')) {
        read_option(words, at);
      } else if (is_in(shells, family) || is_in(interpreters, family) || is_in(launchers, family) ||
                 is_program(find_program(word, folder_, search_path_))) {
        read_command(words.subspan(at), depth + 1);
        return;
      } else if (is_script_name(word) || is_program(folder_ / word)) {
        add(folder_ / word);
        return;
      }
    }
  }

  /// Moves `at` past the option's value, if this is an option that matters here.
  void read_option(Words words, std::size_t& at) {
    const auto equals = words[at].find('=');
    const std::string name = words[at].substr(0, equals);
    if (!is_in(preload_options, name) && !is_in(folder_options, name)) return;
    if (equals == std::string::npos && ++at == words.size()) return;
    const fs::path value = folder_ / words[at].substr(equals == std::string::npos ? 0 : equals + 1);
    if (is_in(folder_options, name)) {
      folder_ = value;
    } else if (is_file(value)) {
      add(value);
    }
  }

  /// Any other word is a subcommand such as `run`, or the value of an option.
  bool add_if_script(const std::string& word) {
    const fs::path path = folder_ / word;
    if (is_file(path) || is_script_name(word)) {
      add(path);
      return true;
    }
    return add_first_file({concat(path.native(), ".js"), path / "index.js", path / "__main__.py"});
  }

  void add_python_module(std::string name) {
    std::ranges::replace(name, '.', '/');
    add_first_file({folder_ / name / "__main__.py", folder_ / (name + ".py")});
  }

  bool add_first_file(const Paths& candidates) {
    const auto found = std::ranges::find_if(candidates, is_file);
    if (found != candidates.end()) add(*found);
    return found != candidates.end();
  }

  fs::path folder_;
  const Paths& search_path_;
  Paths found_;
};

}  // namespace

Paths program_files(const std::vector<std::string>& command, const fs::path& folder, const Paths& search_path) {
  return CommandReader(folder, search_path).read(command);
}

TrustedProgram::TrustedProgram(const std::vector<std::string>& command, const fs::path& folder,
                               const std::string& path_variable)
    : folder_(fs::absolute(folder)) {
  Paths search_path;
  for (const std::string& entry : split_at(path_variable.empty() ? system_path : path_variable, ":"))
    path_folders_.push_back(trust(search_path.emplace_back(folder_ / entry)));
  if (!command.empty()) program_ = find_program(command.front(), folder_, search_path);
  for (const fs::path& file : program_files(command, folder_, search_path)) files_.push_back(trust(file));
}

void TrustedProgram::prepare(std::vector<std::string>& command, std::string& path_variable) const {
  for (const auto& file : files_) file->check_unchanged();
  Paths changed;
  for (const auto& folder : path_folders_) {
    if (folder->has_changed()) changed.push_back(folder->path());
  }
  if (changed.empty()) return;
  std::vector<std::string> entries = split_at(path_variable, ":");
  std::erase_if(entries, [&](const std::string& entry) { return std::ranges::count(changed, folder_ / entry) > 0; });
  path_variable = entries.empty() ? system_path : join(entries, ":");
  if (!program_.empty()) command.front() = program_;
}

}  // namespace toolcell::files
