#include "catalog/schema_types.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "catalog/combine.hpp"
#include "catalog/definitions.hpp"
#include "catalog/references.hpp"
#include "catalog/text.hpp"

namespace toolcell::catalog {
namespace {

using Kind = Type::Kind;

/// Nesting past this is `unknown`. From half of it on, a reference becomes an alias, whose depth counts from zero.
constexpr int max_depth = 48;
constexpr std::size_t max_aliases = 128;
constexpr std::size_t max_word_bytes = 40;
/// A larger type that is used twice gets a name, so that references cannot multiply the text.
constexpr std::size_t max_repeated_bytes = 240;

std::string literal(const Json& value) {
  return replaced(replaced(JsonText(value).text(), "\u2028", "\\u2028"), "\u2029", "\\u2029");
}

/// The keywords that a type has no way to state.
std::string constraints_of(const Json& schema) {
  // Zod bounds every integer by this, which tells a model nothing.
  constexpr double max_safe_integer = 9007199254740991;
  std::vector<std::string> constraints;
  for (const char* keyword :
       {"default", "format", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
        "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
        "dependentRequired", "contentEncoding", "contentMediaType", "deprecated"}) {
    const auto value = schema.find(keyword);
    if (value == schema.end()) continue;
    const bool is_bound = std::string_view(keyword).ends_with("imum") && value->is_number();
    if (!is_bound || std::abs(value->get<double>()) != max_safe_integer)
      constraints.push_back(concat(keyword, ": ", literal(*value)));
  }
  return join(constraints, ", ");
}

bool has_any(const Json& schema, std::initializer_list<const char*> keywords) {
  return std::ranges::any_of(keywords, [&](const char* keyword) { return schema.contains(keyword); });
}

class Converter {
 public:
  Converter(const Json& root, const ToolSpec& spec, std::string stem)
      : references_(root), spec_(&spec), stem_(std::move(stem)) {}

  SchemaTypes convert_root(const Json& root) && {
    Type type = convert_target(root, "", 0);
    while (!postponed_.empty()) {
      const Json& target = *postponed_.back();
      postponed_.pop_back();
      aliases_.push_back(labelled(targets_[&target].name, convert(target, 0)));
    }
    break_bare_cycles(aliases_);
    return {std::move(type), std::move(aliases_), std::move(shared_)};
  }

 private:
  /// What is known of a schema that references lead to. One that is met again and is not small gets a name.
  struct Target {
    std::string name;
    std::optional<Type> small_type;
    /// Its type was moved into its only reference. That reference is visited again if it is inside another target.
    bool moved_out = false;
  };

  Type convert(const Json& schema, int depth) {
    // Zod writes `undefined` as `{"not": {}}`.
    if (schema == false || field(schema, "not") == Json::object()) return atom("never");
    if (!schema.is_object() || depth > max_depth) return {};

    std::vector<Type> parts;
    if (const Json* target = references_.target_of(schema))
      parts.push_back(convert_target(*target, text_field(schema, "$ref"), depth + 1));
    else if (const auto* definition = definition_of(schema, *spec_))
      parts.push_back(convert_shared(definition->first, definition->second, depth + 1));
    for (const char* keyword : {"anyOf", "oneOf"})
      if (schema.contains(keyword)) parts.push_back(union_of(convert_each(schema[keyword], depth)));
    std::ranges::move(convert_each(field(schema, "allOf"), depth), std::back_inserter(parts));

    // Beside other keywords, a bare `"type": "object"` only repeats them.
    if (has_any(schema, {"properties", "required", "items", "prefixItems", "const", "enum", "propertyNames"}) ||
        field(schema, "additionalProperties").is_object() || std::ranges::all_of(parts, admits_anything))
      parts.insert(parts.begin(), convert_own(schema, depth, parts.empty()));

    Type type = intersection_of(std::move(parts));
    const std::string inherited = std::exchange(type.notes, "");
    if (field(schema, "nullable") == true) type = or_null(std::move(type));
    type.add_note(text_field(schema, "description"));
    type.add_note(inherited);
    type.add_note(constraints_of(schema));
    return type;
  }

  /// A name would say less than a small type that stands alone, such as an enum.
  Type convert_shared(const std::string& name, const Json& definition, int depth) {
    if (!has_any(definition, {"$ref", "properties", "items", "prefixItems", "anyOf", "oneOf", "allOf"}) &&
        !field(definition, "additionalProperties").is_object() && !definition.contains("patternProperties")) {
      if (Type type = convert(definition, depth); size_of(type) <= max_repeated_bytes) return type;
    }
    const auto entry = shared_.emplace(script_name(concat(spec_->name_space, '_', name)), &definition).first;
    return {.kind = Kind::name, .text = entry->first};
  }

  std::vector<Type> convert_each(const Json& schemas, int depth) {
    std::vector<Type> types;
    for (const Json& schema : elements_of(schemas)) types.push_back(convert(schema, depth + 1));
    return types;
  }

  /// What the schema says without its references and combinations.
  Type convert_own(const Json& schema, int depth, bool alone) {
    if (schema.contains("const")) return atom(literal(schema["const"]));
    std::vector<Type> members;
    for (const Json& value : elements_of(field(schema, "enum"))) members.push_back(atom(literal(value)));
    if (!members.empty()) return union_of(std::move(members));

    const Json& declared = field(schema, "type");
    std::vector<std::string_view> names;
    // Only distinct names, as each may convert the whole schema again.
    std::unordered_set<std::string_view> seen;
    for (const Json& name : elements_of(declared))
      if (seen.insert(text_of(name)).second) names.push_back(text_of(name));
    if (declared.is_string())
      names.push_back(text_of(declared));
    else if (names.empty() && has_any(schema, {"items", "prefixItems"}))
      names.emplace_back("array");
    else if (names.empty() && has_any(schema, {"properties", "required", "additionalProperties", "patternProperties"}))
      names.emplace_back("object");

    for (const std::string_view name : names) {
      if (name == "object")
        members.push_back(convert_object(schema, depth, alone));
      else if (name == "array")
        members.push_back(convert_array(schema, depth));
      else if (name == "string" || name == "number" || name == "boolean" || name == "null")
        members.push_back(atom(std::string(name)));
      else
        members.push_back(atom(name == "integer" ? "number" : "unknown"));
    }
    return union_of(std::move(members));
  }

  Type convert_array(const Json& schema, int depth) {
    // Draft 7 spells `prefixItems` as a list in `items`, and `items` then as `additionalItems`.
    const bool draft_7 = field(schema, "items").is_array();
    const Json& rest = field(schema, draft_7 ? "additionalItems" : "items");
    std::vector<Type> elements = convert_each(field(schema, draft_7 ? "items" : "prefixItems"), depth);
    if (elements.empty()) return rest.is_null() ? atom("unknown[]") : array_of(convert(rest, depth + 1));
    if (rest.is_object() || rest == true) elements.push_back(rest_of(convert(rest, depth + 1)));
    return compound(Kind::tuple, std::move(elements));
  }

  Type convert_object(const Json& schema, int depth, bool alone) {
    struct Property {
      const Json* schema = nullptr;
      bool required = false;
    };
    std::map<std::string_view, Property> properties;
    for (const auto& [key, value] : members_of(field(schema, "properties"))) properties[key].schema = &value;
    // A map with a fixed set of keys, such as Zod's record of an enum, is an object with those properties.
    const Json::array_t& only_keys = elements_of(field(field(schema, "propertyNames"), "enum"));
    for (const Json& key : only_keys) properties.try_emplace(text_of(key));
    const bool lists_properties = !properties.empty();
    for (const Json& key : elements_of(field(schema, "required")))
      if (key.is_string()) properties[text_of(key)].required = true;

    const Json& additional = field(schema, "additionalProperties");
    const bool additional_applies = additional.is_object() && !schema.contains("patternProperties");
    std::vector<Type> members;
    for (const auto& [key, property] : properties) {
      const std::string name = script_name(key) == key ? std::string(key) : literal(key);
      Type type;
      if (property.schema != nullptr)
        type = convert(*property.schema, depth + 1);
      else if (additional_applies)
        type = convert_target(additional, "Value", depth + 1, /*is_repeated=*/true);
      members.push_back(labelled(name + (property.required ? ": " : "?: "), std::move(type)));
    }
    if (!only_keys.empty()) return compound(Kind::object, std::move(members));

    std::vector<Type> others;
    for (const auto& [pattern, value] : members_of(field(schema, "patternProperties")))
      others.emplace_back(convert(value, depth + 1)).add_note("keys match: " + literal(pattern));
    // A bare `required` only constrains properties that are listed elsewhere, so it does not make the object a map.
    const bool is_map = !lists_properties && others.empty() && (members.empty() || (alone && schema.contains("type")));
    if (targets_.contains(&additional))
      others.push_back(convert_target(additional, "Value", depth + 1, /*is_repeated=*/true));
    else if (additional.is_null() ? is_map : additional != false)
      others.push_back(convert(additional, depth + 1));
    if (!others.empty()) members.push_back(labelled(index_label, union_of(std::move(others))));
    return compound(Kind::object, std::move(members));
  }

  /// Converts each target once, however many references lead to it.
  Type convert_target(const Json& schema, std::string_view ref, int depth, bool is_repeated = false) {
    const auto [entry, is_new] = targets_.try_emplace(&schema);
    Target& target = entry->second;
    if (!is_new && !target.moved_out) return target.small_type ? *target.small_type : name(target, ref);
    if (std::exchange(target.moved_out, false) || depth > max_depth / 2) {
      Type named = name(target, ref);
      if (!target.name.empty()) postponed_.push_back(&schema);
      return named;
    }

    Type type = convert(schema, depth);
    if (target.name.empty() && size_of(type) <= max_repeated_bytes) return target.small_type.emplace(std::move(type));
    if (target.name.empty() && !is_repeated && !references_.is_shared(schema)) {
      target.moved_out = true;
      return type;
    }
    Type named = name(target, ref);
    if (!target.name.empty()) aliases_.push_back(labelled(target.name, std::move(type)));
    return named;
  }

  /// Names the target after the end of `ref`, if it has no name yet. When the aliases run out, it stays `unknown`.
  Type name(Target& target, std::string_view ref) {
    if (target.name.empty() && names_.size() == max_aliases) return {};
    if (target.name.empty()) {
      std::string word = percent_decoded(ref.substr(ref.rfind('/') + 1, max_word_bytes));
      std::erase_if(word, std::not_fn(is_alphanumeric));
      target.name = stem_ + word;
      for (int number = 2; !names_.insert(target.name).second; ++number) target.name = concat(stem_, word, number);
    }
    return {.kind = Kind::name, .text = target.name};
  }

  References references_;
  const ToolSpec* spec_;
  std::string stem_;
  std::unordered_map<const Json*, Target> targets_;
  std::unordered_set<std::string> names_;
  std::vector<const Json*> postponed_;
  std::vector<Type> aliases_;
  std::map<std::string, const Json*> shared_;
};

}  // namespace

SchemaTypes types_of(const Json& schema, const ToolSpec& spec, std::string_view prefix, std::string_view role) {
  return Converter(schema, spec, concat(prefix, '_', role)).convert_root(schema);
}

}  // namespace toolcell::catalog
