#include "openapi/schemas.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/definitions.hpp"
#include "schema/subschemas.hpp"

namespace toolcell::openapi {
namespace {

constexpr std::size_t max_type_name_bytes = 80;
/// A schema of this size is cheaper to copy, and easier to read, than a name.
constexpr std::size_t max_copied_schema_bytes = 1000;

/// These mean nothing to a check or a declaration, or would change what a reference means. Examples are a third of a
/// typical document.
bool is_dropped(std::string_view keyword) {
  return keyword.starts_with("x-") || (keyword.starts_with('$') && keyword != "$ref") ||
         is_in(" example examples title xml externalDocs discriminator definitions ", keyword);
}

/// "simple-user" becomes "SimpleUser".
std::string type_name(std::string_view words) {
  std::string name;
  bool starts_word = true;
  for (const char c : words.substr(0, max_type_name_bytes)) {
    if (is_alphanumeric(c)) name += starts_word && is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
    starts_word = !is_alphanumeric(c);
  }
  return name.empty() ? "Type" : name;
}

/// The `readOnly` and `writeOnly` properties of a schema, and of those that it extends.
class OneWayProperties {
 public:
  explicit OneWayProperties(Document& document) : document_(&document) {}

  void add(const Json& schema) {
    if (seen_.size() == max_extended_schemas || !seen_.insert(&schema).second) return;
    for (const auto& [name, property] : members_of(field(schema, "properties"))) {
      if (is_one_way(property) || is_one_way(*followed(property))) names_.insert(name);
    }
    for (const Json& part : elements_of(field(schema, "allOf"))) add(part);
    add(*followed(schema));
  }

  void make_optional(Json& schema) const {
    if (!field(schema, "required").is_array()) return;
    std::erase_if(schema["required"].get_ref<Json::array_t&>(),
                  [&](const Json& name) { return names_.contains(text_of(name)); });
  }

 private:
  static constexpr std::size_t max_extended_schemas = 64;

  static bool is_one_way(const Json& schema) {
    return field(schema, "readOnly") == true || field(schema, "writeOnly") == true;
  }

  const Json* followed(const Json& schema) {
    try {
      return &document_->resolved(schema);
    } catch (const Unusable&) {
      // It is reported when that schema itself is converted.
      return &schema;
    }
  }

  Document* document_;
  std::set<const Json*> seen_;
  std::set<std::string, std::less<>> names_;
};

}  // namespace

Json SchemaConverter::convert(const Json& schema, std::string_view place) {
  if (!schema.is_object()) return schema.is_boolean() ? schema : Json::object();
  Json converted = schema;
  normalise(converted, place);
  return converted;
}

Json SchemaConverter::convert_shared(const Json& schema, std::string_view place, std::string_view name) {
  if (!references_.contains(&schema) && JsonText(schema).text().size() <= max_copied_schema_bytes)
    return convert(schema, place);
  return {{"$ref", reference_to(schema, place, name)}};
}

void SchemaConverter::finish() {
  for (; !pending_.empty(); pending_.pop_front()) {
    const Pending& next = pending_.front();
    *next.definition = convert(*next.source, next.place);
  }
}

void SchemaConverter::normalise(Json& schema, std::string_view place) {
  relax_required(schema);
  // Real documents list alternatives that overlap, and mean that any of them will do.
  const bool has_any_of = schema.contains("anyOf");
  Json::object_t kept;
  kept.reserve(schema.size());
  for (auto& [keyword, value] : schema.get_ref<Json::object_t&>()) {
    if (!is_dropped(keyword))
      kept.emplace_back(keyword == "oneOf" && !has_any_of ? "anyOf" : keyword, std::move(value));
  }
  schema = std::move(kept);
  schema::for_each_subschema(schema, [&](Json& part) { normalise(part, place); });
  if (!schema.contains("$ref")) return;
  try {
    document_->resolved(schema);
    const std::string uri = schema["$ref"];
    schema["$ref"] = reference_to(document_->target_of(schema), uri, percent_decoded(uri.substr(uri.rfind('/') + 1)));
  } catch (const Unusable& problem) {
    warnings_->push_back(concat(place, ": a schema allows any value, since ", problem.what()));
    schema.erase("$ref");
  }
}

/// One schema serves requests and responses, but a `readOnly` or `writeOnly` property is required in only one of them.
void SchemaConverter::relax_required(Json& schema) {
  if (!field(schema, "required").is_array()) schema.erase("required");
  if (!schema.contains("required") && !schema.contains("allOf")) return;
  OneWayProperties one_way(*document_);
  one_way.add(schema);
  one_way.make_optional(schema);
  if (!field(schema, "allOf").is_array()) return;
  for (Json& part : schema["allOf"]) one_way.make_optional(part);
}

std::string SchemaConverter::reference_to(const Json& target, std::string_view place, std::string_view name) {
  const auto [entry, is_new] = references_.try_emplace(&target);
  if (is_new) {
    std::string key = type_name(name);
    // No type name has an underscore of its own.
    if (definitions_->contains(key)) key += concat('_', definitions_->size());
    entry->second = concat(catalog::definition_prefix, key);
    pending_.push_back({&target, &(*definitions_)[key], std::string(place)});
  }
  return entry->second;
}

}  // namespace toolcell::openapi
