#include "mcp/secrets.hpp"

#include <algorithm>

#include <toolcell/mcp.hpp>

#include "mcp_wire/headers.hpp"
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
  return name.ends_with("authorization") || name == "cookie" || shell::looks_like_credential(name);
}

/// Adds the password and the credentials in the query, if `text` is a URL.
void add_from_url(std::vector<std::string>& credentials, std::string_view text) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return;
  text.remove_prefix(scheme_end + 3);
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  if (const auto at = authority.rfind('@'); at != std::string_view::npos) {
    const std::string_view user = authority.substr(0, at);
    credentials.emplace_back(user.substr(user.find(':') + 1));
  }
  for (const std::string& pair : process::split(text.substr(text.find('?') + 1), '&')) {
    const auto equals = pair.find('=');
    if (equals != std::string::npos && names_credential(pair.substr(0, equals)))
      credentials.push_back(pair.substr(equals + 1));
  }
}

void add_from_command(std::vector<std::string>& credentials, const std::vector<std::string>& command) {
  for (bool follows_flag = false; const std::string& word : command) {
    add_from_url(credentials, word);
    // Either --api-key VALUE or --api-key=VALUE.
    const std::size_t equals = word.find('=');
    const bool is_flag = word.starts_with("--") && names_credential(word.substr(2, equals - 2));
    if (is_flag && equals != std::string::npos) credentials.push_back(word.substr(equals + 1));
    if (follows_flag && !word.starts_with('-')) credentials.push_back(word);
    follows_flag = is_flag && equals == std::string::npos;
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

std::string Secrets::blank_in_error(std::string text) const {
  blank_all(text, all_);
  return text;
}

}  // namespace toolcell::mcp
