#include "catalog/entry.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"

namespace toolcell::catalog {
namespace {

constexpr auto known_fields = std::to_array<std::string_view>(
    {"type", "name", "description", "parameters", "input_schema", "inputSchema", "output_schema", "outputSchema",
     "strict", "format", "allowed_callers", "defer_loading", "require_approval", "command", "tools", "function",
     "custom", "result_check", "max_running_calls"});

std::string_view in_words(Json::value_t type) {
  switch (type) {
    case Json::value_t::object:
      return "an object";
    case Json::value_t::array:
      return "an array";
    case Json::value_t::boolean:
      return "true or false";
    default:
      return "a string";
  }
}

}  // namespace

std::string shown(const Json& value) { return abridged(JsonText(value).text(), 100); }

Entry::Entry(Json fields, std::string label) : fields_(std::move(fields)), label_(std::move(label)) {
  if (!fields_.is_object()) throw std::invalid_argument(concat(label_, " must be an object, not ", shown(fields_)));
}

bool Entry::has(std::string_view field) const {
  const auto found = fields_.find(field);
  return found != fields_.end() && !found->is_null();
}

Json Entry::take(std::string_view field) {
  const auto found = fields_.find(field);
  return found == fields_.end() ? Json() : std::exchange(*found, nullptr);
}

Json Entry::take(std::string_view field, Json::value_t expected) {
  Json value = take(field);
  if (!value.is_null() && value.type() != expected)
    fail(field, concat("must be ", in_words(expected), ", not ", shown(value)));
  return value;
}

std::string Entry::take_text(std::string_view field) {
  Json value = take(field, Json::value_t::string);
  return value.is_null() ? std::string() : std::move(value.get_ref<std::string&>());
}

std::string Entry::take_required_text(std::string_view field) {
  std::string text = take_text(field);
  if (text.empty()) fail(field, "is missing or empty");
  return text;
}

std::optional<bool> Entry::take_flag(std::string_view field) {
  const Json value = take(field, Json::value_t::boolean);
  return value.is_null() ? std::nullopt : std::optional(value.get<bool>());
}

Json Entry::take_rest() {
  Json::object_t rest;
  for (auto& [field, value] : fields_.get_ref<Json::object_t&>())
    if (!value.is_null()) rest.emplace_back(field, std::move(value));
  return rest.empty() ? Json() : Json(std::move(rest));
}

void Entry::refuse_misspelt_fields() const {
  for (const auto& [field, value] : fields_.get_ref<const Json::object_t&>())
    if (const auto meant = likely_meant(field, known_fields))
      fail(field, concat("is not a field; did you mean \"", *meant, "\"?"));
}

void Entry::fail(std::string_view field, std::string_view problem) const {
  throw std::invalid_argument(concat(label_, ": \"", field, "\" ", problem));
}

}  // namespace toolcell::catalog
