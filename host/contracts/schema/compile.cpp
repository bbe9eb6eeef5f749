#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "schema/graph.hpp"
#include "schema/linker.hpp"

namespace toolcell::schema {
namespace {

constexpr int max_nesting = 256;

/// A value in the schema, and the way to it. Paths are spelled out only for messages.
struct Place {
  const Json* value = nullptr;
  const Place* parent = nullptr;
  /// Its key in the parent, or without a parent its whole path.
  std::string key{};

  explicit operator bool() const { return value != nullptr; }
  std::string path() const { return parent == nullptr ? key : pointer_to(parent->path(), key); }

  void expect(bool condition, std::string_view expected) const {
    if (!condition) refuse(path(), concat("expected ", expected, ", got ", show(*value)));
  }

  /// Is false if the object has no such member.
  Place operator[](std::string_view name) const {
    const auto found = value->find(name);
    return found == value->end() ? Place{} : Place{&*found, this, std::string(name)};
  }

  const std::string& text() const {
    expect(value->is_string(), "a string");
    return value->get_ref<const std::string&>();
  }

  std::size_t count() const {
    expect((types_of(*value) & type_named("integer")) != 0 && *value >= 0, "a whole number that is not negative");
    return static_cast<std::size_t>(std::min(value->get<double>(), 1e18));
  }

  std::vector<Place> members() const {
    std::vector<Place> places;
    if (value == nullptr) return places;
    expect(value->is_object(), "an object");
    places.reserve(value->size());
    for (const auto& [name, member] : value->get_ref<const Json::object_t&>()) places.push_back({&member, this, name});
    return places;
  }

  std::vector<Place> elements() const {
    std::vector<Place> places;
    if (value == nullptr) return places;
    expect(value->is_array(), "an array");
    for (const Json& element : *value) places.push_back({&element, this, std::to_string(places.size())});
    return places;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> texts;
    if (value != nullptr) expect(value->is_array(), "an array of property names");
    for (const Place& element : elements()) texts.push_back(element.text());
    return texts;
  }
};

std::string excerpt(const Json& value) { return abridged(JsonText(value).text(), 160); }

Types read_types(const Place& place) {
  Types types = 0;
  for (const Place& name : place.value->is_array() ? place.elements() : std::vector{place}) {
    const Types type = name.value->is_string() ? type_named(name.text()) : 0;
    if (type == 0) name.expect(false, list_of(type_names(~Types{0}), "or"));
    types |= type;
  }
  place.expect(types != 0, "at least one type");
  return types;
}

Choice read_choice(const std::vector<Place>& places) {
  Choice choice;
  for (const Place& place : places) {
    if (choice.canonical_values.insert(canonical(*place.value)).second) choice.shown.push_back(excerpt(*place.value));
    choice.types |= types_of(*place.value);
  }
  return choice;
}

void add_bounds(const Place& schema, bool is_upper, Dialect dialect, Node& node) {
  const Place inclusive = schema[is_upper ? "maximum" : "minimum"];
  const Place exclusive = schema[is_upper ? "exclusiveMaximum" : "exclusiveMinimum"];
  // Draft 4 and OpenAPI 3.0 make it a flag on the other keyword.
  const bool is_flag = exclusive && exclusive.value->is_boolean() && dialect != Dialect::draft_2020;
  const auto add = [&](const Place& place, bool is_exclusive) {
    place.expect(place.value->is_number(), "a number");
    node.keywords.emplace_back(Bound{*place.value, is_upper, is_exclusive});
  };
  if (inclusive) add(inclusive, is_flag && exclusive.value->get<bool>());
  if (exclusive && !is_flag) add(exclusive, true);
}

/// The keywords that have no subschemas, except `pattern` and `required`.
void add_assertions(const Place& schema, Dialect dialect, Node& node) {
  if (const Place type = schema["type"]) node.keywords.emplace_back(Type{read_types(type)});
  if (const Place value = schema["const"]) node.keywords.emplace_back(read_choice({value}));
  if (const Place values = schema["enum"]) node.keywords.emplace_back(read_choice(values.elements()));
  add_bounds(schema, false, dialect, node);
  add_bounds(schema, true, dialect, node);
  if (const Place divisor = schema["multipleOf"]) {
    divisor.expect(divisor.value->is_number() && *divisor.value > 0, "a number above 0");
    node.keywords.emplace_back(MultipleOf{*divisor.value});
  }
  using enum Json::value_t;
  constexpr std::array<std::pair<std::string_view, Json::value_t>, 6> sizes{{{"minLength", string},
                                                                             {"maxLength", string},
                                                                             {"minItems", array},
                                                                             {"maxItems", array},
                                                                             {"minProperties", object},
                                                                             {"maxProperties", object}}};
  for (const auto& [name, of] : sizes) {
    if (const Place limit = schema[name]) node.keywords.emplace_back(Size{of, limit.count(), name.starts_with("max")});
  }
  if (const Place unique = schema["uniqueItems"]) {
    unique.expect(unique.value->is_boolean(), "true or false");
    if (unique.value->get<bool>()) node.keywords.emplace_back(UniqueItems{});
  }
}

class Compiler {
 public:
  Compiler(Patterns patterns, Graph& graph) : patterns_(patterns), graph_(&graph), linker_(graph) {}

  void compile_document(const Json& source) {
    const Place root{.value = &source, .key = "#"};
    Scope outermost;
    compile(root, outermost);
    linker_.link([&](const Json& target, Scope& scope, const std::string& path) {
      return compile({.value = &target, .key = path}, scope);
    });
  }

 private:
  /// Null for a keyword that is absent.
  const Node* compile(const Place& schema, Scope& outer) {
    if (!schema) return nullptr;
    if (const auto known = nodes_.find(schema.value); known != nodes_.end()) return known->second;
    schema.expect(schema.value->is_object() || schema.value->is_boolean(), "a schema (an object, true or false)");
    if (++nesting_ > max_nesting) refuse(schema.path(), concat("nested more than ", max_nesting, " schemas deep"));
    Node& node = graph_->nodes.emplace_back();
    nodes_.emplace(schema.value, &node);
    Scope& scope = identify(schema, outer, node);
    node.resource = scope.resource;
    if (schema.value->is_object()) {
      node.nullable = field(*schema.value, "nullable") == true;
      add_keywords(schema, scope, node);
    } else if (!schema.value->get<bool>()) {
      node.keywords.emplace_back(Never{});
    }
    --nesting_;
    return &node;
  }

  std::vector<const Node*> compile_each(const Place& list, Scope& scope) {
    std::vector<const Node*> nodes;
    for (const Place& element : list.elements()) nodes.push_back(compile(element, scope));
    return nodes;
  }

  Dialect read_dialect(const Place& schema, Dialect inherited) {
    const Place uri = schema["$schema"];
    if (!uri) return inherited;
    if (uri.text().find("json-schema.org/draft/2020-12/") != std::string::npos) return Dialect::draft_2020;
    if (names_draft_7(*schema.value)) return Dialect::draft_7;
    graph_->warnings.push_back(concat(uri.path(), ": ", show(*uri.value), " is read as draft 2020-12"));
    return Dialect::unnamed;
  }

  /// Notes the names that a schema gives itself, and returns the scope of its keywords.
  Scope& identify(const Place& schema, Scope& outer, const Node& node) {
    const bool is_root = outer.resource == nullptr;
    const Place id = schema["$id"];
    const Dialect dialect = is_root || id ? read_dialect(schema, outer.dialect) : outer.dialect;
    const bool has_id = id && (is_root || dialect != Dialect::draft_7 || !schema["$ref"]);
    const Reference name = has_id ? resolve(outer.uri, id.text()) : Reference{};
    Scope& scope = is_root || (has_id && name.document != outer.uri)
                       ? linker_.add_scope(
                             {.uri = name.document, .source = schema.value, .path = schema.path(), .dialect = dialect})
                       : outer;
    if (!name.fragment.empty()) scope.anchors.emplace(name.fragment, &node);
    if (const Place anchor = schema["$anchor"]) scope.anchors.emplace(anchor.text(), &node);
    if (const Place anchor = schema["$dynamicAnchor"]) {
      scope.anchors.emplace(anchor.text(), &node);
      scope.resource->dynamic_anchors.emplace(anchor.text(), &node);
    }
    return scope;
  }

  void add_keywords(const Place& schema, Scope& scope, Node& node) {
    const bool is_draft_7 = scope.dialect == Dialect::draft_7;
    for (const auto* name : {"$defs", "definitions"}) {
      const Place definitions = schema[name];
      for (const Place& definition : definitions.members()) compile(definition, scope);
    }
    if (const Place uri = schema["$ref"]) {
      linker_.add_reference(node, scope, uri.text(), /*is_dynamic=*/false, uri.path());
      if (is_draft_7) return;
    }
    add_assertions(schema, scope.dialect, node);
    if (const Place source = schema["pattern"]) {
      if (auto pattern = compile_pattern(source.text(), source, node)) node.keywords.emplace_back(std::move(*pattern));
    }
    add_items(schema, scope, node);
    add_members(schema, scope, node);
    add_dependencies(schema["dependencies"], scope, node);
    add_applicators(schema, scope, node);
    if (is_draft_7) return;
    add_dependencies(schema["dependentRequired"], scope, node);
    add_dependencies(schema["dependentSchemas"], scope, node);
    if (const Place uri = schema["$dynamicRef"])
      linker_.add_reference(node, scope, uri.text(), /*is_dynamic=*/true, uri.path());
    if (const Node* rest = compile(schema["unevaluatedItems"], scope))
      node.keywords.emplace_back(Unevaluated{Json::value_t::array, rest});
    if (const Node* rest = compile(schema["unevaluatedProperties"], scope))
      node.keywords.emplace_back(Unevaluated{Json::value_t::object, rest});
  }

  std::optional<Pattern> compile_pattern(const std::string& source, const Place& place, Node& node) {
    try {
      if (patterns_ == Patterns::checked) return Pattern(source);
    } catch (const std::invalid_argument& error) {
      graph_->warnings.push_back(
          concat(place.path(), ": the pattern ", show_name(source), " is skipped: ", error.what()));
    }
    node.keywords.emplace_back(Skipped{});
    return std::nullopt;
  }

  void add_items(const Place& schema, Scope& scope, Node& node) {
    const bool is_draft_7 = scope.dialect == Dialect::draft_7;
    const Place items = schema["items"];
    const Place prefix = is_draft_7 ? Place{} : schema["prefixItems"];
    if (items && items.value->is_array() && scope.dialect != Dialect::draft_2020) {
      node.keywords.emplace_back(Items{compile_each(items, scope), compile(schema["additionalItems"], scope)});
    } else if (items || prefix) {
      node.keywords.emplace_back(Items{compile_each(prefix, scope), compile(items, scope)});
    }
    if (const Place wanted = schema["contains"]) {
      Contains contains{.schema = compile(wanted, scope), .shown = excerpt(*wanted.value)};
      if (const Place least = schema["minContains"]; least && !is_draft_7) contains.least = least.count();
      if (const Place most = schema["maxContains"]; most && !is_draft_7) contains.most = most.count();
      node.keywords.emplace_back(std::move(contains));
    }
  }

  void add_members(const Place& schema, Scope& scope, Node& node) {
    auto required = schema["required"].names();
    if (!required.empty()) node.keywords.emplace_back(Required{.names = required});
    std::ranges::sort(required);

    Members members{.others = compile(schema["additionalProperties"], scope)};
    const Place properties = schema["properties"];
    for (const Place& property : properties.members())
      members.properties.push_back(
          {property.key, compile(property, scope), std::ranges::binary_search(required, property.key)});
    std::ranges::sort(members.properties, {}, &Members::Property::name);
    const Place patterns = schema["patternProperties"];
    for (const Place& property : patterns.members()) {
      const Node* property_schema = compile(property, scope);
      if (auto pattern = compile_pattern(property.key, patterns, node)) {
        members.patterns.emplace_back(std::move(*pattern), property_schema);
      } else {
        // Any property might have matched it, so none can be called additional.
        members.others = &graph_->nodes.emplace_back();
      }
    }
    if (properties || patterns || members.others != nullptr) node.keywords.emplace_back(std::move(members));
    if (const Node* names = compile(schema["propertyNames"], scope)) node.keywords.emplace_back(PropertyNames{names});
  }

  void add_dependencies(const Place& dependencies, Scope& scope, Node& node) {
    for (const Place& entry : dependencies.members()) {
      if (dependencies.key == "dependentRequired" || (dependencies.key == "dependencies" && entry.value->is_array())) {
        node.keywords.emplace_back(Required{.names = entry.names(), .trigger = entry.key});
      } else {
        node.keywords.emplace_back(DependentSchema{entry.key, compile(entry, scope)});
      }
    }
  }

  void add_applicators(const Place& schema, Scope& scope, Node& node) {
    for (const Node* part : compile_each(schema["allOf"], scope)) node.keywords.emplace_back(Also{.schema = part});
    for (const auto* name : {"anyOf", "oneOf"}) {
      const Place list = schema[name];
      if (!list) continue;
      const bool only_one = list.key == "oneOf";
      node.keywords.emplace_back(
          Alternatives{compile_each(list, scope), only_one, only_one ? excerpt(*list.value) : ""});
      if (list.value->empty()) refuse(list.path(), "expected at least one schema");
    }
    if (const Place negated = schema["not"])
      node.keywords.emplace_back(Not{compile(negated, scope), excerpt(*negated.value)});
    const Conditional conditional{compile(schema["if"], scope), compile(schema["then"], scope),
                                  compile(schema["else"], scope)};
    if (conditional.condition != nullptr) node.keywords.emplace_back(conditional);
  }

  Patterns patterns_;
  Graph* graph_;
  Linker linker_;
  std::unordered_map<const Json*, const Node*> nodes_;
  int nesting_ = 0;
};

}  // namespace

const Members::Property* Members::find(const std::string& name) const {
  const auto found = std::ranges::lower_bound(properties, name, {}, &Property::name);
  return found != properties.end() && found->name == name ? &*found : nullptr;
}

bool names_draft_7(const Json& source) {
  return text_field(source, "$schema").find("json-schema.org/draft-0") != std::string_view::npos;
}

void compile(const Json& source, Patterns patterns, Graph& graph) {
  Compiler(patterns, graph).compile_document(source);
}

}  // namespace toolcell::schema
