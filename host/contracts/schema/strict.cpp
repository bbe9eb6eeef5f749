#include "schema/strict.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "schema/graph.hpp"
#include "schema/portable.hpp"
#include "schema/reference.hpp"
#include "schema/schema.hpp"

namespace toolcell::schema {
namespace {

constexpr std::string_view annotations = " title description default ";
constexpr std::string_view kept =
    " type enum const pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength"
    " minItems maxItems properties required additionalProperties items anyOf oneOf allOf $ref ";
constexpr std::string_view refused =
    " not if then else dependentRequired dependentSchemas dependencies prefixItems contains minContains maxContains"
    " uniqueItems patternProperties propertyNames minProperties maxProperties unevaluatedItems unevaluatedProperties"
    " contentEncoding contentMediaType contentSchema $anchor $dynamicAnchor $dynamicRef $recursiveAnchor $recursiveRef"
    " $id ";
constexpr std::string_view formats = " date-time time date duration email hostname ipv4 ipv6 uuid ";

[[noreturn]] void refuse(std::string_view keyword, std::string_view path, std::string_view reason) {
  throw NotStrict(concat('"', keyword, "\" at ", path, " prevents a strict schema: ", reason));
}

/// One of the Responses API's limits on the size of a strict schema.
struct SizeLimit {
  std::size_t most;
  std::string_view of;
  std::size_t used = 0;

  void use(std::size_t amount, std::string_view keyword, std::string_view path) {
    used += amount;
    if (used > most) refuse(keyword, path, concat("there are more than ", most, ' ', of));
  }
};

/// `list` may also be a lone value, as `type` often is.
bool has(const Json& list, const Json& value) {
  return list.is_array() ? std::ranges::count(list.get_ref<const Json::array_t&>(), value) > 0 : list == value;
}

bool has_type(const Json& schema, const char* name) { return has(field(schema, "type"), name); }

/// The type that a schema without one plainly means, or null.
Json implied_type(const Json& schema) {
  if (schema.contains("properties")) return "object";
  if (schema.contains("items")) return "array";
  Json names = Json::array();
  for (const Json& value : schema.contains("const") ? Json::array({schema["const"]}) : schema.value("enum", Json())) {
    if (!has(names, value.type_name())) names.push_back(value.type_name());
  }
  if (names.empty()) return nullptr;
  return names.size() == 1 ? names.front() : names;
}

class Exporter {
 public:
  explicit Exporter(const Json& root) : root_(&root), is_draft_7_(names_draft_7(root)) {}

  Json export_all() {
    Json strict = convert(*root_, "#", 0);
    Json::object_t definitions;
    for (; !pending_.empty(); pending_.pop_front()) {
      const Definition& next = pending_.front();
      characters_.use(count_characters(next.name), "$defs", next.path);
      definitions.emplace_back(next.name, convert(*next.source, next.path, 0));
    }
    if (!definitions.empty()) strict["$defs"] = std::move(definitions);
    return strict;
  }

 private:
  struct Definition {
    std::string name;
    const Json* source;
    std::string path;
  };

  /// Whether the schema being converted will be the root, which a reference or allOf may have led to.
  bool is_root(std::size_t levels) const { return levels == 0 && open_.front() == root_; }

  /// `levels` counts the objects around it.
  Json convert(const Json& source, const std::string& path, std::size_t levels) {
    if (!source.is_object()) refuse(show(source), path, "a schema must be an object with a type");
    if (open_.size() == 100) refuse("$ref", path, "schemas are nested more than 100 deep");
    open_.push_back(&source);
    Json strict = own_keywords(source, path);
    if (inlining_) inlined_bytes_.use(32 * source.size() + JsonText(strict).text().size(), "$ref", path);
    if (source.contains("$ref")) {
      strict = follow(source["$ref"].get<std::string>(), std::move(strict), path, levels);
    } else if (source.contains("allOf")) {
      if (source["allOf"].size() != 1) refuse("allOf", path, "only one with a single entry can be inlined");
      strict = convert_only_entry(source["allOf"][0], strict, path, levels);
    } else if (source.contains("anyOf") || source.contains("oneOf")) {
      convert_alternatives(source, strict, path, levels);
    } else {
      convert_typed(source, strict, path, levels);
    }
    if (field(source, "nullable") == true && !is_root(levels)) allow_null(strict);
    open_.pop_back();
    return strict;
  }

  /// The keywords that carry over, in their order. Those with subschemas are left null, to be filled in.
  Json own_keywords(const Json& source, const std::string& path) const {
    const bool ignores_siblings = is_draft_7_ && source.contains("$ref");
    Json strict = Json::object();
    for (const auto& [key, value] : members_of(source)) {
      const bool says_nothing = (key == "default" && value.is_null()) || (key == "uniqueItems" && value == false) ||
                                (key == "$id" && &source == root_) ||
                                (key == "format" && !is_in(formats, text_of(value)));
      if (says_nothing || (ignores_siblings && !is_in(annotations, key))) continue;
      if (is_in(refused, key)) refuse(key, path, "the strict subset does not have it");
      if (key.starts_with("exclusiveM") && value.is_boolean()) refuse(key, path, "it must be a number");
      if (is_in(annotations, key) || is_in(kept, key))
        strict[key] = is_in(" properties items anyOf oneOf allOf ", key) ? Json() : value;
    }
    strict.erase(source.contains("$ref") ? "$ref" : "allOf");
    return strict;
  }

  /// Puts the keywords that stood beside `keyword` into the schema that it gave.
  static Json merged(Json inlined, const Json& siblings, std::string_view keyword, const std::string& path) {
    for (const auto& [key, value] : members_of(siblings)) {
      if (is_in(annotations, key)) {
        if (inlined.contains("$ref")) inlined = Json{{"anyOf", Json::array({inlined})}};
        inlined[key] = value;
      } else if (!inlined.contains(key) || inlined[key] != value) {
        refuse(key, path, concat("it cannot stand beside \"", keyword, '"'));
      }
    }
    return inlined;
  }

  Json convert_only_entry(const Json& entry, const Json& siblings, const std::string& path, std::size_t levels) {
    // Older generators wrap a reference in allOf just to give it a description.
    if (entry.size() == 1 && entry.contains("$ref"))
      return follow(entry["$ref"].get<std::string>(), siblings, path, levels);
    return merged(convert(entry, path + "/allOf/0", levels), siblings, "allOf", path);
  }

  /// A reference may not be the root, nor have anything beside it.
  Json follow(const std::string& uri, Json siblings, const std::string& path, std::size_t levels) {
    const std::string pointer = resolve("", uri).fragment;
    const Json* target = pointers_.follow_local(*root_, uri);
    if (target == nullptr) refuse("$ref", path, "only pointers into this schema are allowed");
    // The target has a type of its own.
    siblings.erase("type");
    if (is_root(levels)) return merged(convert(*target, "#" + pointer, 0), siblings, "$ref", path);
    if (siblings.empty()) return {{"$ref", reference_to(*target, pointer)}};
    // Inlining within what is inlined could be exponential, or endless.
    if (inlining_ || std::ranges::find(open_, target) != open_.end()) {
      const Json reference{{"$ref", reference_to(*target, pointer)}};
      return merged({{"anyOf", Json::array({reference})}}, siblings, "$ref", path);
    }
    inlining_ = true;
    Json inlined = convert(*target, "#" + pointer, levels);
    inlining_ = false;
    return merged(std::move(inlined), siblings, "$ref", path);
  }

  /// Every target gets a definition of its own, since where it stood it may have become nullable.
  std::string reference_to(const Json& target, const std::string& pointer) {
    if (&target == root_) return "#";
    const auto [entry, is_new] = names_.try_emplace(&target);
    if (is_new) {
      std::string name = pointer.substr(pointer.rfind('/') + 1);
      std::ranges::replace_if(name, [](char c) { return !is_alphanumeric(c) && c != '-' && c != '.'; }, '_');
      while (!taken_names_.insert(name).second) name += concat('_', names_.size());
      entry->second = name;
      pending_.push_back({.name = name, .source = &target, .path = "#" + pointer});
    }
    return "#/$defs/" + entry->second;
  }

  void convert_alternatives(const Json& source, Json& strict, const std::string& path, std::size_t levels) {
    const char* keyword = source.contains("anyOf") ? "anyOf" : "oneOf";
    if (is_root(levels)) refuse(keyword, path, "the root must be one object");
    if (!source.contains("anyOf")) strict.erase("oneOf");
    // Each branch has a type of its own.
    strict.erase("type");
    for (const auto& member : members_of(strict)) {
      if (!is_in(annotations, member.first) && member.first != "anyOf")
        refuse(member.first, path, concat("it cannot stand beside \"", keyword, '"'));
    }
    Json branches = Json::array();
    for (const Json& branch : source[keyword])
      branches.push_back(convert(branch, concat(path, '/', keyword, '/', branches.size()), levels));
    strict["anyOf"] = std::move(branches);
  }

  void convert_typed(const Json& source, Json& strict, const std::string& path, std::size_t levels) {
    if (!strict.contains("type")) strict["type"] = &source == root_ ? Json("object") : implied_type(source);
    if (strict["type"].is_null()) refuse("type", path, "it is missing, and any value cannot be expressed");
    count_values(strict, path);
    if (is_root(levels) && strict["type"] != "object") refuse("type", path, "the root must be an object");
    if (has_type(strict, "array")) {
      if (!source.contains("items")) refuse("items", path, "it is missing");
      if (source["items"].is_array()) refuse("items", path, "tuples cannot be expressed");
      strict["items"] = convert(source["items"], path + "/items", levels);
    } else {
      strict.erase("items");
    }
    if (has_type(strict, "object")) {
      convert_object(source, strict, path, levels + 1);
    } else {
      for (const auto* key : {"properties", "required", "additionalProperties"}) strict.erase(key);
    }
  }

  void convert_object(const Json& source, Json& strict, const std::string& path, std::size_t levels) {
    if (levels > 10) refuse("properties", path, "objects are nested more than 10 deep");
    if (source.value("additionalProperties", Json(false)) != false)
      refuse("additionalProperties", path, "it must be false");
    auto required = source.value("required", std::set<std::string>());
    Json::object_t properties;
    Json names = Json::array();
    for (const auto& [name, schema] : members_of(field(source, "properties"))) {
      properties_.use(1, "properties", path);
      characters_.use(count_characters(name), "properties", path);
      Json property = convert(schema, pointer_to(path + "/properties", name), levels);
      const std::size_t declared_values = property.value("enum", Json()).size();
      if (required.erase(name) == 0) allow_null(property);
      // The null that an optional enum gains counts too.
      if (property.value("enum", Json()).size() > declared_values) enum_values_.use(1, "enum", path);
      properties.emplace_back(name, std::move(property));
      names.push_back(name);
    }
    if (!required.empty())
      refuse("required", path, concat(show_name(*required.begin()), " is not among the properties"));
    strict["properties"] = std::move(properties);
    strict["required"] = std::move(names);
    strict["additionalProperties"] = false;
  }

  void count_values(const Json& strict, const std::string& path) {
    const auto size_of = [](const Json& value) { return count_characters(plain_text(value)); };
    if (strict.contains("const")) characters_.use(size_of(strict["const"]), "const", path);
    if (!strict.contains("enum")) return;
    const Json& values = strict["enum"];
    std::size_t characters = 0;
    for (const Json& value : values) characters += size_of(value);
    enum_values_.use(values.size(), "enum", path);
    characters_.use(characters, "enum", path);
    if (values.size() > 250 && characters > 15'000)
      refuse("enum", path, "it has more than 250 values and more than 15000 characters");
  }

  const Json* root_;
  bool is_draft_7_;
  PointerFollower pointers_;
  /// The schemas being converted, outermost first.
  std::vector<const Json*> open_;
  bool inlining_ = false;
  std::unordered_map<const Json*, std::string> names_;
  std::set<std::string> taken_names_;
  std::deque<Definition> pending_;
  SizeLimit inlined_bytes_{.most = 4'000'000, .of = "bytes of inlined references"};
  SizeLimit properties_{.most = 5'000, .of = "properties"};
  SizeLimit enum_values_{.most = 1'000, .of = "enum values"};
  SizeLimit characters_{.most = 120'000, .of = "characters in names and values"};
};

}  // namespace

Json strict_schema(const Json& parameters) {
  if (parameters.is_null()) return strict_schema(Json::object());
  // Compiling proves that each keyword has the shape that the export takes for granted.
  const Schema valid(parameters);
  return Exporter(parameters).export_all();
}

}  // namespace toolcell::schema
