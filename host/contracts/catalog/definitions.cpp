#include "catalog/definitions.hpp"

#include <unordered_set>
#include <utility>
#include <vector>

#include "base/json_fields.hpp"
#include "schema/subschemas.hpp"

namespace toolcell::catalog {
namespace {

struct DefinitionCollector {
  const ToolSpec* spec;
  std::vector<const SchemaDefinitions::value_type*> in_order{};
  std::unordered_set<const SchemaDefinitions::value_type*> seen{};

  void scan(const Json& schema) {
    const auto* definition = definition_of(schema, *spec);
    if (definition != nullptr && seen.insert(definition).second) in_order.push_back(definition);
    schema::for_each_subschema(schema, [this](const Json& part) { scan(part); });
  }
};

}  // namespace

const SchemaDefinitions::value_type* definition_of(const Json& schema, const ToolSpec& spec) {
  if (!spec.definitions) return nullptr;
  const std::string_view uri = text_field(schema, "$ref");
  if (!uri.starts_with(definition_prefix)) return nullptr;
  const auto found = spec.definitions->find(uri.substr(definition_prefix.size()));
  return found == spec.definitions->end() ? nullptr : &*found;
}

Json self_contained(const Json& schema, const ToolSpec& spec) {
  if (!spec.definitions) return schema;
  DefinitionCollector collector{&spec};
  collector.scan(schema);
  // Scanning a definition may add more.
  for (std::size_t done = 0; done < collector.in_order.size(); ++done) collector.scan(collector.in_order[done]->second);
  if (collector.in_order.empty()) return schema;

  Json::object_t definitions = members_of(field(schema, "$defs"));
  definitions.reserve(definitions.size() + collector.in_order.size());
  for (const auto* definition : collector.in_order) definitions.emplace_back(definition->first, definition->second);
  Json whole = schema;
  whole["$defs"] = std::move(definitions);
  return whole;
}

}  // namespace toolcell::catalog
