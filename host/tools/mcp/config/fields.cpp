#include "mcp/config/fields.hpp"

#include <sstream>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"
#include "mcp/config/spellings.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp::config {

std::vector<std::string> words_in(std::string_view list) {
  std::vector<std::string> names;
  std::istringstream words{std::string(list)};
  for (std::string name; words >> name;) names.push_back(name);
  return names;
}

std::string spelling_in(const Entry& entry, std::string_view spellings) {
  const std::vector<std::string> names = words_in(spellings);
  const auto found = std::ranges::find_if(names, [&](const std::string& name) { return entry.has(name); });
  return found == names.end() ? names.front() : *found;
}

std::string as_text(const Json& value, const Entry& entry, std::string_view name) {
  if (value.is_structured() || value.is_null()) entry.fail(name, "must hold only strings");
  return plain_text(value);
}

std::string take_any_text(Entry& entry, std::string_view spellings) {
  const std::string name = spelling_in(entry, spellings);
  return entry.has(name) ? as_text(entry.take(name), entry, name) : "";
}

std::vector<std::string> take_words(Entry& entry, std::string_view name) {
  const Json list = entry.take(name);
  if (!list.is_null() && !list.is_array()) entry.fail(name, "must be an array of strings");
  std::vector<std::string> words;
  for (const Json& word : list) words.push_back(as_text(word, entry, name));
  return words;
}

std::map<std::string, std::string> take_pairs(Entry& entry, std::string_view spellings) {
  std::map<std::string, std::string> pairs;
  for (const std::string& name : words_in(spellings)) {
    const Json object = entry.take(name);
    if (!object.is_null() && !object.is_object()) entry.fail(name, "must be an object of strings");
    for (const auto& [key, value] : members_of(object)) {
      if (!value.is_null()) pairs.emplace(key, as_text(value, entry, name));
    }
  }
  return pairs;
}

void take_time(Entry& entry, std::chrono::milliseconds unit, std::string_view name, std::chrono::milliseconds& target) {
  Json given = entry.take(name);
  if (given.is_null()) return;
  // People put numbers in quotes, as the values beside them are.
  if (const Json number = message_or_null(text_of(given)); number.is_number()) given = number;
  if (!given.is_number() || given <= 0 || given > 1e9)
    entry.fail(name, concat("must be a positive number, not ", catalog::shown(given)));
  target = std::chrono::ceil<std::chrono::milliseconds>(unit * given.get<double>());
}

bool is_comment(std::string_view name) {
  return name.starts_with('_') || name.starts_with('$') || name.starts_with("//");
}

bool is_set(const Json& value) {
  return value.is_string() ? !text_of(value).empty() : !value.empty() && value != false;
}

void take_other_fields(Entry& entry, Warnings& warnings) {
  for (const Json rest = entry.take_rest(); const auto& member : members_of(rest)) {
    const std::string& name = member.first;
    if (const auto meant = catalog::likely_meant(name, restricting_fields))
      entry.fail(name, concat("is not a field; did you mean \"", *meant, "\"?"));
    if (is_comment(name) || is_in(harmless_fields, name) || member.second.is_null()) continue;
    const auto* const known =
        std::ranges::find_if(unsupported_fields, [&](const Unsupported& each) { return is_in(each.names, name); });
    // In a field that we do not know, `false` or `[]` may be the very value that restricts.
    if (!is_set(member.second) && (known != unsupported_fields.end() || is_in(transport_fields, name))) continue;
    warnings.push_back(concat('"', name, "\" is ignored: ",
                              known == unsupported_fields.end() ? "toolcell has no such field here" : known->advice));
  }
}

}  // namespace toolcell::mcp::config
