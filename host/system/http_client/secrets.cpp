#include "http_client/secrets.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <nlohmann/json.hpp>

#include "base/credential_names.hpp"
#include "base/text.hpp"

namespace toolcell::http {
namespace {

constexpr std::string_view replacement = "[redacted]";
// Shorter texts turn up by chance, and redacting them would garble what a service says.
constexpr std::size_t shortest_in_results = 8;
constexpr std::size_t shortest_in_errors = 4;
constexpr std::size_t longest_ordinary_word = 15;
constexpr std::size_t longest_ordinary_number = 10;
/// How far before a word its name is looked for.
constexpr std::size_t longest_label = 64;

bool names_credential(std::string name) {
  std::ranges::replace(name, '-', '_');
  name = lower_case(std::move(name));
  // Such a variable says where a credential is kept.
  if (name.ends_with("_path") || name.ends_with("_file")) return false;
  return name.ends_with("authorization") || name == "cookie" || looks_like_credential(name);
}

/// What stands on either side of a secret in some text.
struct Surroundings {
  std::string_view before;
  std::string_view after;

  bool is_whole_word() const {
    return (before.empty() || !is_alphanumeric(before.back())) && (after.empty() || !is_alphanumeric(after.front()));
  }

  /// As in `db://ann:WORD@host`, `Bearer WORD`, `--password WORD`, `DB_PASSWORD=WORD` and `"token": "WORD"`.
  bool reads_as_credential() const {
    if (!is_whole_word()) return false;
    if ((before.ends_with(':') && after.starts_with('@')) || before.ends_with("Bearer ")) return true;
    if (before.ends_with("://") && after.starts_with('@')) return true;
    const std::string_view near = before.substr(before.size() - std::min(before.size(), longest_label));
    const std::string_view label = near.substr(0, near.find_last_not_of("=:\"'\\ ") + 1);
    const auto is_in_name = [](char each) { return is_alphanumeric(each) || each == '_' || each == '-'; };
    const std::string name(std::ranges::find_if_not(label | std::views::reverse, is_in_name).base(), label.end());
    const bool is_assigned = near.find_first_of("=:", label.size()) != std::string_view::npos;
    return (is_assigned || name.starts_with("--")) && names_credential(name);
  }
};

void replace_where(std::string& text, const std::string& secret, auto applies) {
  const std::string_view all = text;
  std::string redacted;
  std::size_t copied = 0;
  for (auto found = all.find(secret); found != std::string::npos; found = all.find(secret, found + secret.size())) {
    if (!applies(Surroundings{all.substr(0, found), all.substr(found + secret.size())})) continue;
    redacted.append(all, copied, found - copied).append(replacement);
    copied = found + secret.size();
  }
  if (copied > 0) text = std::move(redacted.append(all, copied));
}

}  // namespace

bool is_ordinary_word(std::string_view text) {
  if (text.find_first_not_of("0123456789") == std::string_view::npos) return text.size() <= longest_ordinary_number;
  const bool is_capitalised = is_upper(text.front()) && std::ranges::all_of(text.substr(1), is_lower);
  const bool is_word = is_capitalised || std::ranges::all_of(text, is_lower) || std::ranges::all_of(text, is_upper);
  // `password` is a word, but `mypassword` was made up for the purpose.
  const std::string lower = lower_case(std::string(text));
  const auto is_made_from = [&](std::string_view word) { return lower.size() > word.size() && lower.ends_with(word); };
  const bool is_made_up = std::ranges::any_of(std::array{"secret", "password", "token"}, is_made_from);
  return is_word && text.size() <= longest_ordinary_word && !is_made_up;
}

void Secrets::add(std::string text, InResults in_results) {
  if (text.size() < shortest_in_errors) return;
  if (text.size() < shortest_in_results && in_results == InResults::everywhere) in_results = InResults::as_credential;
  const auto place = std::ranges::find_if(secrets_, [&](const Secret& each) { return each.text.size() < text.size(); });
  secrets_.insert(place, {std::move(text), in_results});
}

void Secrets::add_secret(std::string secret) { add(std::move(secret), InResults::everywhere); }

void Secrets::add_credential(std::string credential) {
  const InResults in_results = is_ordinary_word(credential) ? InResults::as_credential : InResults::everywhere;
  add(std::move(credential), in_results);
}

void Secrets::add_token(const std::string& token) {
  if (std::ranges::count(secrets_, token, &Secret::text) > 0 || token.size() < shortest_in_errors) return;
  add_secret(token);
  tokens_.push_back(token);
  if (tokens_.size() <= max_tokens) return;
  secrets_.erase(std::ranges::find(secrets_, tokens_.front(), &Secret::text));
  tokens_.pop_front();
}

// Any argument or variable may be a URL, of any scheme and often not a valid one, so no parser would accept them all.
void Secrets::add_from_url(std::string_view text) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return;
  const auto add_both_spellings = [&](std::string_view credential) {
    add_credential(std::string(credential));
    if (std::string decoded = percent_decoded(credential); decoded != credential) add_credential(std::move(decoded));
  };
  // Only on the web does a token stand in for the user's name.
  const bool is_web = text.substr(0, scheme_end).find("http") != std::string_view::npos;
  text.remove_prefix(scheme_end + 3);
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  if (const auto at = authority.rfind('@'); at != std::string_view::npos) {
    const std::string_view user = authority.substr(0, at);
    if (const auto colon = user.find(':'); is_web || colon != std::string_view::npos)
      add_both_spellings(user.substr(colon + 1));
  }
  for (const auto piece : std::views::split(text.substr(text.find('?') + 1), '&')) {
    const std::string pair(piece.begin(), piece.end());
    const auto equals = pair.find('=');
    if (equals != std::string::npos && names_credential(pair.substr(0, equals)))
      add_both_spellings(pair.substr(equals + 1));
  }
}

void Secrets::add_from_header(const std::string& name, const std::string& value) {
  // A token is often repeated without the scheme before it.
  const std::string token = value.substr(value.find(' ') + 1);
  if (token != value) add(value, InResults::nowhere);
  names_credential(name) ? add_credential(token) : add(token, InResults::nowhere);
  if (lower_case(name) != "cookie") return;
  for (const auto piece : std::views::split(value, ';')) {
    const std::string cookie(piece.begin(), piece.end());
    add_credential(cookie.substr(cookie.find('=') + 1));
  }
}

void Secrets::add_from_variable(const std::string& name, const std::string& value) {
  if (names_credential(name)) add_credential(value);
  add_from_url(value);
}

/// Adds the value in `NAME=value`, `--name=value` or `Name: Scheme value`, which may follow `--flag=`.
void Secrets::add_from_setting(std::string_view word) {
  for (int level = 0; level < 2; ++level) {
    const std::size_t start = word.find_first_not_of('-');
    const std::size_t sign = word.find_first_of("=:");
    if (sign == std::string_view::npos) return;
    const std::string name(word.substr(start, sign - start));
    word = trimmed(word.substr(sign + 1));
    if (!names_credential(name)) continue;
    add_credential(std::string(word));
    if (const auto space = word.find(' '); space != std::string_view::npos)
      add_credential(std::string(word.substr(space + 1)));
  }
}

void Secrets::add_from_command(const std::vector<std::string>& command) {
  for (bool follows_flag = false; const std::string& word : command) {
    add_from_url(word);
    add_from_setting(word);
    if (follows_flag && !word.starts_with('-')) add_credential(word);
    follows_flag = word.starts_with("--") && word.find('=') == std::string::npos && names_credential(word.substr(2));
  }
}

void Secrets::redact_result(std::string& text) const {
  for (const Secret& secret : secrets_) {
    if (secret.in_results == InResults::nowhere) continue;
    replace_where(text, secret.text, [&](const Surroundings& place) {
      return secret.in_results == InResults::everywhere || place.reads_as_credential();
    });
  }
}

bool Secrets::is_credential_member(const std::string& name, const Json& value) const {
  const auto* text = value.get_ptr<const std::string*>();
  const auto is_it = [&](const Secret& each) { return each.in_results != InResults::nowhere && each.text == *text; };
  return text != nullptr && std::ranges::any_of(secrets_, is_it) && names_credential(name);
}

bool Secrets::may_be_in(std::string_view json) const {
  const auto has = [&](std::string_view part) { return json.find(part) != std::string_view::npos; };
  // These can be escaped in one way only, as `\u00XX`.
  const auto is_plain = [](char each) {
    return each >= ' ' && each <= '~' && each != '"' && each != '\\' && each != '/';
  };
  return std::ranges::any_of(secrets_, [&](const Secret& secret) {
    return secret.in_results != InResults::nowhere &&
           (has(secret.text) || has(std::ranges::all_of(secret.text, is_plain) ? "\\u00" : "\\"));
  });
}

void Secrets::redact(Json& value) const {
  if (secrets_.empty()) return;
  if (value.is_string()) {
    redact_result(value.get_ref<std::string&>());
  } else if (value.is_array()) {
    for (Json& element : value) redact(element);
  } else if (value.is_object()) {
    Json::object_t members;
    members.reserve(value.size());
    for (auto& [key, member] : value.get_ref<Json::object_t&>()) {
      if (is_credential_member(key, member)) member = replacement;
      std::string name = key;
      redact_result(name);
      redact(member);
      members.emplace_back(std::move(name), std::move(member));
    }
    value = std::move(members);
  }
}

void Secrets::redact_declarations(Json& value) const {
  if (secrets_.empty()) return;
  if (value.is_string()) redact(value);
  if (!value.is_structured()) return;
  for (const auto& part : value.items()) {
    // A property may be called any of these, and is then an object.
    const bool is_name = !part.value().is_object() && is_in(" name required type $ref ", part.key());
    if (!is_name) redact_declarations(part.value());
  }
}

std::string Secrets::redact_error(std::string text) const {
  for (const Secret& secret : secrets_) {
    const bool is_word = secret.in_results != InResults::everywhere && is_ordinary_word(secret.text);
    replace_where(text, secret.text, [&](const Surroundings& place) { return !is_word || place.is_whole_word(); });
  }
  return text;
}

}  // namespace toolcell::http
