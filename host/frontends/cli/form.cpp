#include "cli/form.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "schema/schema.hpp"

namespace toolcell::cli {
namespace {

/// If the server's schema is not valid, the server alone can judge the value.
std::vector<schema::Failure> failures_of(const Json& value, const Json& source) {
  try {
    return schema::Schema(source).check(value);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace

std::vector<FormField> FormField::all_of(const Json& form) {
  const Json::array_t& required = elements_of(field(form, "required"));
  std::vector<FormField> fields;
  for (const auto& [name, schema] : members_of(field(form, "properties")))
    fields.push_back({name, schema, std::ranges::count(required, name, text_of) > 0});
  return fields;
}

FormField::FormField(std::string name, Json schema, bool is_required)
    : name_(std::move(name)), schema_(std::move(schema)), needs_reply_(is_required && !schema_.contains("default")) {
  const Json& element = schema_.contains("items") ? schema_["items"] : schema_;
  for (const Json& value : elements_of(field(element, "enum")))
    choices_.push_back({value, std::string(text_of(value))});
  for (const char* keyword : {"oneOf", "anyOf"}) {
    for (const Json& titled : elements_of(field(element, keyword)))
      choices_.push_back({field(titled, "const"), std::string(text_field(titled, "title"))});
  }
}

std::string FormField::prompt() const {
  const std::string_view title = text_field(schema_, "title");
  const std::string_view description = text_field(schema_, "description");
  std::string text = printable(concat(title.empty() ? name_ : title, description.empty() ? "" : " - ", description));
  for (std::size_t number = 0; const Choice& choice : choices_)
    text += concat("\n  ", ++number, ". ", printable(choice.label));

  const std::string_view type = text_field(schema_, "type");
  if (!choices_.empty()) text += type == "array" ? "\nNumbers, with commas between" : "\nA number";
  if (type == "boolean") text += " (y or n)";
  if (schema_.contains("default")) text += concat(" [", printable(JsonText(schema_["default"]).text()), ']');
  return text + ": ";
}

std::optional<Json> FormField::value_of(const std::string& reply) const {
  if (reply.empty() && needs_reply_) throw std::invalid_argument("this one is required");
  if (reply.empty()) return std::nullopt;
  Json value = typed_as(reply);
  if (const auto failures = failures_of(value, schema_); !failures.empty())
    throw std::invalid_argument(schema::describe(failures));
  return value;
}

Json FormField::chosen_by(const std::string& reply) const {
  for (std::size_t number = 0; const Choice& choice : choices_) {
    if (reply == std::to_string(++number)) return choice.value;
  }
  const auto named = std::ranges::find(choices_, reply, &Choice::label);
  return named != choices_.end() ? named->value : Json(reply);
}

/// A reply that is not of the field's type stays a string, which the schema then refuses.
Json FormField::typed_as(const std::string& reply) const {
  const std::string_view type = text_field(schema_, "type");
  if (type == "array") {
    Json values = Json::array();
    for (const auto part : std::views::split(reply, ','))
      values.push_back(chosen_by(std::string(trimmed({part.begin(), part.end()}))));
    return values;
  }
  const std::string word = lower_case(reply);
  if (type == "boolean" && is_in(" y yes n no ", word)) return word[0] == 'y';
  const bool is_literal = is_in(" number integer boolean ", type) && Json::accept(word);
  return is_literal && choices_.empty() ? parse_json(word) : chosen_by(reply);
}

}  // namespace toolcell::cli
