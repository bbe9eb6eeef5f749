#include "mcp/config/variables.hpp"

#include <algorithm>
#include <cstdlib>

#include <toolcell/trusted_files.hpp>

#include "base/concat.hpp"
#include "base/credential_names.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "http_client/secrets.hpp"

namespace toolcell::mcp::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = 16 * mebibyte;
constexpr auto npos = std::string_view::npos;

bool is_in_variable_name(char each) { return is_alphanumeric(each) || each == '_'; }

/// Takes one line off `text`, with its end.
std::string_view take_env_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

/// Takes a value off `text`, with the rest of its last line. One in quotes may have several lines, and gives nothing if
/// it never ends.
std::optional<std::string> take_env_value(std::string_view& text) {
  const std::string_view start = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  if (!start.starts_with('"') && !start.starts_with('\'')) {
    const std::string_view line = take_env_line(text);
    return std::string(trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }
  std::string value;
  for (std::size_t at = 1; at < start.size(); ++at) {
    if (start[at] == start[0]) {
      text = start.substr(at);
      take_env_line(text);
      return value;
    }
    const std::string_view pair = start.substr(at, 2);
    if (start[0] == '"' && (pair == R"(\n)" || pair == R"(\")")) {
      value += start[++at] == 'n' ? '\n' : '"';
    } else if (pair != "\r\n") {
      value += start[at];
    }
  }
  take_env_line(text);
  return std::nullopt;
}

/// The name in the first `$NAME`, or empty. A dollar sign inside a word is likelier to be part of a password.
std::string_view bare_variable_in(std::string_view text) {
  for (auto sign = text.find('$'); sign != npos; sign = text.find('$', sign + 1)) {
    const std::string_view rest = text.substr(sign + 1);
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_in_variable_name));
    const bool starts_word = sign == 0 || !is_alphanumeric(text[sign - 1]);
    if (starts_word && !name.empty() && is_upper(name[0]) && std::ranges::none_of(name, is_lower)) return name;
  }
  return {};
}

}  // namespace

std::string read_settings_file(const fs::path& path) {
  trust_file(path);
  std::string text = read_file(path, max_file_bytes);
  // Such a file starts with ASCII, which UTF-16 pads with a zero byte. A parser would only see a stray character.
  if (std::string_view(text).substr(0, 4).find('\0') != npos)
    throw std::invalid_argument(concat(path.native(), ": the file is in UTF-16; save it as UTF-8"));
  return text;
}

std::map<std::string, std::string> parse_env_file(std::string_view text, std::vector<std::size_t>& bad_lines) {
  std::map<std::string, std::string> variables;
  text = without_bom(text);
  for (std::size_t number = 1; !text.empty();) {
    const std::string_view before = text;
    const std::string_view line = take_env_line(text);
    std::string_view name = trimmed(line.substr(0, line.find('=')));
    if (name.starts_with("export ")) name = trimmed(name.substr(name.find(' ')));
    const auto is_in_name = [](char each) { return is_in_variable_name(each) || each == '.' || each == '-'; };
    std::optional<std::string> value;
    if (line.find('=') != npos && !name.empty() && std::ranges::all_of(name, is_in_name)) {
      text = before.substr(line.find('=') + 1);
      value = take_env_value(text);
    }
    if (value) {
      variables[std::string(name)] = *value;
    } else if (!trimmed(line).empty() && !name.starts_with('#')) {
      bad_lines.push_back(number);
    }
    number += std::max<std::size_t>(static_cast<std::size_t>(std::count(before.begin(), text.begin(), '\n')), 1);
  }
  return variables;
}

std::string Expander::expand(std::string_view text, bool with_braces) {
  std::string expanded;
  const std::size_t last_end = text.rfind('}');
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const bool is_reference = rest.starts_with("${") || rest.starts_with("{env:") || rest.starts_with("{file:");
    if (!is_reference || last_end == npos || at > last_end) {
      expanded += text[at];
      continue;
    }
    const std::string_view reference = rest.substr(0, rest.find('}'));
    const std::string_view argument = reference.substr(reference.find(':') + 1);
    if (reference.starts_with('$')) {
      expanded += value_of(reference.substr(2));
    } else if (!with_braces) {
      warnings_.push_back(
          concat(reference, R"(} is passed as it is written, since the "type" is not "local" or "remote")",
                 reference.starts_with("{env:") ? concat("; for the variable's value, write ${", argument, '}') : ""));
      expanded += text[at];
      continue;
    } else if (reference.starts_with("{env:")) {
      expanded += variable_or_warning(std::string(argument)).value_or("");
    } else {
      expanded += contents_of(argument);
    }
    at += reference.size();
  }
  return expanded;
}

std::string Expander::expand_value(std::string_view text) {
  warn_of_bare_variable(text);
  return expand(text);
}

std::string Expander::expand_with_braces(std::string_view text) {
  warn_of_bare_variable(text);
  return expand(text, /*with_braces=*/true);
}

void Expander::warn_of_bare_variable(std::string_view text) {
  if (const std::string_view name = bare_variable_in(text); !name.empty())
    warnings_.push_back(
        concat('$', name, " is passed as it is written; for the variable's value, write ${", name, '}'));
}

fs::path Expander::expand_path(std::string_view text) {
  return text.starts_with("~/") ? value_of("HOME") + expand(text.substr(1)) : expand(text);
}

std::optional<std::string> Expander::variable_or_warning(const std::string& name) {
  std::optional<std::string> value = variable(name);
  if (!value) warnings_.push_back(concat("the variable ", name, " is not set"));
  return value;
}

std::optional<std::string> Expander::variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) return std::nullopt;
  if (looks_like_credential(name))
    (http::is_ordinary_word(value) ? server_.passwords : server_.secrets).emplace_back(value);
  return value;
}

std::string Expander::value_of(std::string_view reference) {
  if (reference == "workspaceFolder" || reference == "workspaceRoot") return workspace_folder();
  if (reference == "workspaceFolderBasename") return fs::path(workspace_folder()).filename();
  if (reference == "pathSeparator" || reference == "/") return "/";
  if (reference == "userHome") reference = "HOME";
  if (reference.starts_with("input:"))
    throw Unusable(concat("nobody can be asked for ${", reference, "}; use a variable, as in ${NAME}"));
  if (reference.starts_with("env:") && !reference.starts_with("env:-")) reference.remove_prefix(4);
  const auto dash = reference.find(":-");
  const std::string name(reference.substr(0, dash));
  const std::optional<std::string> value = variable(name);
  if (dash != npos && value.value_or("").empty()) return std::string(reference.substr(dash + 2));
  if (!value) throw Unusable(concat("the variable ", name, " is not set"));
  return *value;
}

std::string Expander::workspace_folder() {
  const fs::path current = fs::current_path();
  if (std::error_code missing; !source_.workspace.empty() && !fs::equivalent(source_.workspace, current, missing)) {
    warnings_.push_back(concat("${workspaceFolder} is the current folder, ", current.native(), ", not the workspace, ",
                               source_.workspace.native()));
  }
  return current;
}

std::string Expander::contents_of(std::string_view path) {
  const fs::path file = source_.file.parent_path() / expand_path(path);
  try {
    const std::string text = read_settings_file(file);
    // Keeping a credential out of the configuration is what this reference is for.
    return server_.passwords.emplace_back(trimmed(without_bom(text)));
  } catch (const std::system_error& error) {
    throw Unusable(error.what());
  } catch (const std::invalid_argument& error) {
    throw Unusable(error.what());
  }
}

}  // namespace toolcell::mcp::config
