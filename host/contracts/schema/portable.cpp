#include "schema/portable.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "schema/reference.hpp"
#include "schema/subschemas.hpp"

namespace toolcell::schema {
namespace {

constexpr std::size_t max_described_bytes = 2000;
constexpr std::size_t max_followed_depth = 64;

bool allows_type(const Json& schema, const char* name) {
  const Json& type = field(schema, "type");
  return type == name || std::ranges::count(elements_of(type), Json(name)) > 0;
}

void add_to_description(Json& schema, std::string_view heading, const Json& value) {
  const std::string_view before = text_field(schema, "description");
  schema["description"] =
      concat(before, before.empty() ? "" : "\n", heading, abridged(JsonText(value).text(), max_described_bytes));
}

/// Removes the members of `object` whose keys are `unwanted`, and returns them, or null if there are none.
Json take_members(Json& object, const auto& unwanted) {
  Json::object_t kept;
  Json::object_t taken;
  for (auto& [key, value] : object.get_ref<Json::object_t&>())
    (unwanted(key) ? taken : kept).emplace_back(key, std::move(value));
  object = std::move(kept);
  return taken.empty() ? Json() : Json(std::move(taken));
}

/// Rewrites the keywords of OpenAPI 3.0 and of earlier drafts.
void modernise(Json& schema) {
  for_each_subschema(schema, modernise);
  for (const auto& [flag, bound] : {std::pair{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}}) {
    if (field(schema, flag) == true && schema.contains(bound)) {
      schema[flag] = schema[bound];
      schema.erase(bound);
    } else if (field(schema, flag).is_boolean()) {
      schema.erase(flag);
    }
  }
  if (field(schema, "items").is_array()) {
    Json first = std::exchange(schema["items"], schema.value("additionalItems", Json::object()));
    schema["prefixItems"] = std::move(first);
    schema.erase("additionalItems");
  }
  if (allows_type(schema, "array") && !schema.contains("items")) schema["items"] = Json::object();
  if (!field(schema, "required").is_array()) schema.erase("required");
  const bool nullable = field(schema, "nullable") == true;
  schema.erase("nullable");
  if (nullable) allow_null(schema);
}

/// The properties of a schema and of all that it refers to or combines.
class PropertyMerger {
 public:
  explicit PropertyMerger(const Json& root) : root_(&root) {}

  /// Returns the properties that every value of `schema` has.
  std::set<std::string> merge(const Json& schema, std::size_t depth = 0) {
    const auto [entry, is_new] = required_.try_emplace(&schema);
    std::set<std::string>& required = entry->second;
    if (!is_new || depth > max_followed_depth) return required;
    for (const auto& [name, property] : members_of(field(schema, "properties"))) forms_[name].insert(property);
    for (const Json& name : elements_of(field(schema, "required"))) required.emplace(text_of(name));
    if (const Json* target = pointers_.follow_local(*root_, text_field(schema, "$ref")))
      required.merge(merge(*target, depth + 1));
    for (const Json& part : elements_of(field(schema, "allOf"))) required.merge(merge(part, depth + 1));
    for (const char* keyword : {"anyOf", "oneOf"}) required.merge(merge_alternatives(field(schema, keyword), depth));
    return required;
  }

  Json properties() const {
    Json::object_t properties;
    for (const auto& [name, forms] : forms_)
      properties.emplace_back(name, forms.size() == 1 ? *forms.begin() : Json{{"anyOf", forms}});
    return properties;
  }

 private:
  std::set<std::string> merge_alternatives(const Json& branches, std::size_t depth) {
    std::optional<std::set<std::string>> common;
    for (const Json& branch : elements_of(branches)) {
      const std::set<std::string> required = merge(branch, depth + 1);
      if (!common) common = required;
      std::erase_if(*common, [&](const std::string& name) { return !required.contains(name); });
    }
    return common.value_or(std::set<std::string>());
  }

  const Json* root_;
  PointerFollower pointers_;
  std::unordered_map<const Json*, std::set<std::string>> required_;
  std::map<std::string, std::set<Json>> forms_;
};

bool is_refused_at_top(std::string_view keyword) { return is_in(" $ref allOf anyOf oneOf not enum const ", keyword); }

/// Makes the references into the top-level combinations lead to `#/$defs/<name>`. Returns whether there were any.
bool redirect_references(Json& schema, std::string_view name) {
  bool found = false;
  for_each_subschema(schema, [&](Json& part) { found = redirect_references(part, name) || found; });
  const std::string_view uri = text_field(schema, "$ref");
  if (!uri.starts_with("#/") || !is_refused_at_top(uri.substr(2, uri.find('/', 2) - 2))) return found;
  schema["$ref"] = concat("#/$defs/", name, uri.substr(1));
  return true;
}

void flatten_top_level(Json& schema) {
  constexpr const char* moved_name = "top_level";
  const bool has_inner_references = redirect_references(schema, moved_name);
  PropertyMerger merger(schema);
  const std::set<std::string> required = merger.merge(schema);
  Json properties = merger.properties();
  Json removed = take_members(schema, is_refused_at_top);
  schema["properties"] = std::move(properties);
  if (!required.empty()) schema["required"] = required;
  if (has_inner_references) {
    if (!field(schema, "$defs").is_object()) schema["$defs"] = Json::object();
    schema["$defs"][moved_name] = removed;
  }
  // The merged properties say all that these two did.
  removed.erase("$ref");
  removed.erase("allOf");
  if (!removed.empty()) add_to_description(schema, "The arguments must also match: ", removed);
}

/// Whether following references from a schema can go on for ever, or leads nowhere.
class RecursionFinder {
 public:
  explicit RecursionFinder(const Json& root) : root_(&root) {}

  bool is_finite(const Json& schema, std::size_t depth = 0) {
    // A schema that is met again while it is being visited is still marked false.
    const auto [entry, is_new] = finite_.try_emplace(&schema, false);
    bool& known = entry->second;
    if (!is_new || depth > max_followed_depth) return known;
    bool finite = true;
    for_each_subschema(schema, [&](const Json& part) { finite = finite && is_finite(part, depth + 1); });
    if (finite && schema.contains("$ref")) {
      const Json* target = pointers_.follow_local(*root_, text_field(schema, "$ref"));
      finite = target != nullptr && is_finite(*target, depth + 1);
    }
    return known = finite;
  }

 private:
  const Json* root_;
  PointerFollower pointers_;
  std::unordered_map<const Json*, bool> finite_;
};

bool is_in_anthropic_subset(const Json& schema, const std::string& keyword) {
  constexpr std::string_view always =
      " type title description default enum const anyOf $ref $defs definitions properties required"
      " additionalProperties items ";
  constexpr std::string_view string_formats = " date-time time date duration email hostname uri ipv4 ipv6 uuid ";
  if (keyword == "format") return is_in(string_formats, text_field(schema, keyword));
  if (keyword == "minItems") return field(schema, keyword) <= 1;
  return is_in(always, keyword);
}

/// Returns false if the subset cannot express `schema`.
bool restrict_for_anthropic(Json& schema) {
  schema.erase("$schema");
  if (schema.contains("oneOf") && !schema.contains("anyOf")) {
    Json branches = std::move(schema["oneOf"]);
    schema.erase("oneOf");
    schema["anyOf"] = std::move(branches);
  }
  const auto has = [&](const char* keyword) { return schema.contains(keyword); };
  const auto is_structured = [](const Json& value) { return value.is_structured(); };
  if (has("allOf") || has("patternProperties") || has("prefixItems") || (has("anyOf") && has("properties")) ||
      schema.value("additionalProperties", Json(false)) != false || is_structured(field(schema, "const")) ||
      std::ranges::any_of(elements_of(field(schema, "enum")), is_structured))
    return false;
  if (has("anyOf")) schema.erase("type");
  if (!has("type") && !has("anyOf") && !has("$ref") && !has("enum") && !has("const")) return false;
  if (allows_type(schema, "object")) {
    if (!has("properties")) return false;
    schema["additionalProperties"] = false;
  }
  std::set<std::string> refused_keywords;
  for (const auto& [keyword, value] : members_of(schema)) {
    if (!is_in_anthropic_subset(schema, keyword)) refused_keywords.insert(keyword);
  }
  const Json constraints = take_members(schema, [&](const std::string& key) { return refused_keywords.contains(key); });
  if (!constraints.is_null()) add_to_description(schema, "", constraints);
  bool expressible = true;
  for_each_subschema(schema, [&](Json& part) { expressible = expressible && restrict_for_anthropic(part); });
  return expressible;
}

}  // namespace

void allow_null(Json& schema) {
  const auto is_given = [&](const char* keyword) { return schema.contains(keyword); };
  if (std::ranges::any_of(std::array{"$ref", "const", "allOf", "oneOf"}, is_given))
    schema = Json{{"anyOf", Json::array({schema})}};
  const auto include = [&](const char* keyword, const Json& value) {
    if (!is_given(keyword)) return;
    Json& list = schema[keyword];
    if (list == value || std::ranges::count(elements_of(list), value) > 0) return;
    if (!list.is_array()) list = Json::array({list});
    list.push_back(value);
  };
  include("anyOf", {{"type", "null"}});
  include("type", "null");
  include("enum", nullptr);
}

Json portable_schema(Json parameters) {
  if (!parameters.is_object()) parameters = Json::object();
  parameters.erase("nullable");
  modernise(parameters);
  if (std::ranges::any_of(members_of(parameters), [](const auto& member) { return is_refused_at_top(member.first); }))
    flatten_top_level(parameters);
  parameters["type"] = "object";
  if (!field(parameters, "properties").is_object()) parameters["properties"] = Json::object();
  return parameters;
}

bool describe_unusual_properties(Json& portable) {
  const auto is_unusual = [](std::string_view name) {
    const auto is_usual = [](char c) { return is_alphanumeric(c) || c == '_' || c == '.' || c == '-'; };
    return name.empty() || name.size() > 64 || !std::ranges::all_of(name, is_usual);
  };
  Json unusual = {{"properties", take_members(portable["properties"], is_unusual)}};
  if (unusual["properties"].is_null()) return false;
  if (field(portable, "required").is_array()) {
    for (Json& name : std::exchange(portable["required"], Json::array()))
      (is_unusual(text_of(name)) ? unusual : portable)["required"].push_back(std::move(name));
  }
  portable.erase("additionalProperties");
  add_to_description(portable, "Further arguments: ", unusual);
  return true;
}

std::optional<Json> anthropic_strict_schema(Json portable) {
  if (!RecursionFinder(portable).is_finite(portable) || !restrict_for_anthropic(portable)) return std::nullopt;
  return portable;
}

}  // namespace toolcell::schema
