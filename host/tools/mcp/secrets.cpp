#include "mcp/secrets.hpp"

#include <algorithm>

#include <toolcell/mcp.hpp>

#include "base/text.hpp"
#include "process/variables.hpp"
#include "shell/environment.hpp"

namespace toolcell::mcp {
namespace {

// Shorter texts turn up by chance, and blanking them would garble what a server says.
constexpr std::size_t shortest_in_results = 8;
constexpr std::size_t shortest_in_errors = 4;

bool names_credential(std::string name) {
  std::ranges::replace(name, '-', '_');
  name = lower_case(std::move(name));
  // Such a variable says where a credential is kept.
  if (name.ends_with("_path") || name.ends_with("_file")) return false;
  return name.ends_with("authorization") || name == "cookie" || shell::looks_like_credential(name);
}

/// Adds the password and the credentials in the query, if `text` is a URL.
void add_from_url(std::vector<std::string>& credentials, std::string_view text) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return;
  const auto add = [&](std::string_view secret) {
    credentials.insert(credentials.end(), {std::string(secret), percent_decoded(secret)});
  };
  // Only on the web does a token stand in for the user's name.
  const bool is_web = text.substr(0, scheme_end).find("http") != std::string_view::npos;
  text.remove_prefix(scheme_end + 3);
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  if (const auto at = authority.rfind('@'); at != std::string_view::npos) {
    const std::string_view user = authority.substr(0, at);
    if (const auto colon = user.find(':'); is_web || colon != std::string_view::npos) add(user.substr(colon + 1));
  }
  for (const std::string& pair : process::split(text.substr(text.find('?') + 1), '&')) {
    const auto equals = pair.find('=');
    if (equals != std::string::npos && names_credential(pair.substr(0, equals))) add(pair.substr(equals + 1));
  }
}

/// Adds the value in `NAME=value`, `--name=value` or `Name: Scheme value`, which may follow `--flag=`.
void add_from_setting(std::vector<std::string>& credentials, std::string_view word) {
  for (int level = 0; level < 2; ++level) {
    const std::size_t start = word.find_first_not_of('-');
    const std::size_t sign = word.find_first_of("=:");
    if (sign == std::string_view::npos) return;
    const std::string name(word.substr(start, sign - start));
    word = trimmed(word.substr(sign + 1));
    if (!names_credential(name)) continue;
    credentials.insert(credentials.end(), {std::string(word), std::string(word.substr(word.find(' ') + 1))});
  }
}

void add_from_command(std::vector<std::string>& credentials, const std::vector<std::string>& command) {
  for (bool follows_flag = false; const std::string& word : command) {
    add_from_url(credentials, word);
    add_from_setting(credentials, word);
    if (follows_flag && !word.starts_with('-')) credentials.push_back(word);
    follows_flag = word.starts_with("--") && word.find('=') == std::string::npos && names_credential(word.substr(2));
  }
}

void tidy(std::vector<std::string>& secrets, std::size_t shortest) {
  std::erase_if(secrets, [&](const std::string& secret) { return secret.size() < shortest; });
  std::ranges::sort(secrets, std::ranges::greater(), &std::string::size);
}

void blank_all(std::string& text, const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) {
    std::string blanked;
    std::size_t copied = 0;
    for (auto found = text.find(secret); found != std::string::npos; found = text.find(secret, copied)) {
      blanked.append(text, copied, found - copied).append("[redacted]");
      copied = found + secret.size();
    }
    if (copied > 0) text = std::move(blanked.append(text, copied));
  }
}

}  // namespace

Secrets::Secrets(const McpServer& server) : credentials_(server.secrets) {
  if (const auto* program = std::get_if<McpProgram>(&server.transport)) {
    add_from_command(credentials_, program->command);
    for (const auto& [name, value] : program->variables) {
      if (names_credential(name)) credentials_.push_back(value);
      add_from_url(credentials_, value);
    }
  } else {
    const auto& endpoint = std::get<McpEndpoint>(server.transport);
    add_from_url(credentials_, endpoint.url);
    for (const auto& [name, value] : endpoint.headers) {
      // A token is often repeated without the scheme before it.
      (names_credential(name) ? credentials_ : all_).push_back(value.substr(value.find(' ') + 1));
      all_.push_back(value);
      if (lower_case(name) != "cookie") continue;
      for (const std::string& cookie : process::split(value, ';'))
        credentials_.push_back(cookie.substr(cookie.find('=') + 1));
    }
  }
  all_.insert(all_.end(), credentials_.begin(), credentials_.end());
  tidy(credentials_, shortest_in_results);
  tidy(all_, shortest_in_errors);
}

void Secrets::blank(Json& value) const {
  if (credentials_.empty()) return;
  if (value.is_string()) {
    blank_all(value.get_ref<std::string&>(), credentials_);
  } else if (value.is_array()) {
    for (Json& element : value) blank(element);
  } else if (value.is_object()) {
    Json::object_t members;
    members.reserve(value.size());
    for (auto& [key, member] : value.get_ref<Json::object_t&>()) {
      std::string name = key;
      blank_all(name, credentials_);
      blank(member);
      members.emplace_back(std::move(name), std::move(member));
    }
    value = std::move(members);
  }
}

void Secrets::blank_in_declarations(Json& value) const {
  if (credentials_.empty()) return;
  if (value.is_string()) blank(value);
  if (!value.is_structured()) return;
  for (const auto& part : value.items()) {
    // A property may be called any of these, and is then an object.
    const bool is_name = !part.value().is_object() && is_in(" name required type $ref ", part.key());
    if (!is_name) blank_in_declarations(part.value());
  }
}

std::string Secrets::blank_in_error(std::string text) const {
  blank_all(text, all_);
  return text;
}

}  // namespace toolcell::mcp
