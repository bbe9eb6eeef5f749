#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <toolcell/catalog.hpp>

#include "base/script_name.hpp"

namespace toolcell {
namespace {

Json named(Json entry, const std::string& name, const ToolSpec& spec) {
  entry["name"] = name;
  if (!spec.description.empty()) entry["description"] = spec.description;
  return entry;
}

Json named_without_namespace(const ToolSpec& spec) {
  return named(Json::object(), qualified_name(spec.name_space, spec.name), spec);
}

void add_callers_and_deferral(Json& entry, const ToolSpec& spec, std::string_view programmatic) {
  if (const Callers& callers = spec.callers; callers != Callers{}) {
    Json& listed = entry["allowed_callers"] = Json::array();
    if (callers.direct) listed.push_back("direct");
    if (callers.script || callers.program) listed.push_back(programmatic);
  }
  if (spec.defer_loading) entry["defer_loading"] = true;
}

void add_other_fields(Json& entry, const ToolSpec& spec, ToolFormat format) {
  if (spec.declared_in != format || !spec.other_fields.is_object()) return;
  auto& members = entry.get_ref<Json::object_t&>();
  const auto ours = std::ssize(members);
  for (const auto& member : spec.other_fields.get_ref<const Json::object_t&>()) {
    const auto has_same_name = [&](const auto& written) { return written.first == member.first; };
    if (std::none_of(members.begin(), members.begin() + ours, has_same_name)) members.push_back(member);
  }
}

/// For the formats in which every tool takes an object, and must say so.
Json object_schema(const ToolSpec& spec) {
  if (spec.kind == ToolKind::freeform)
    return parse_json(R"({"type":"object","properties":{"input":{"type":"string"}},"required":["input"]})");
  Json schema = spec.parameters.is_object() ? spec.parameters : Json::object();
  if (!schema.contains("type")) schema["type"] = "object";
  return schema;
}

Json responses_entry(const ToolSpec& spec) {
  Json entry = named({{"type", spec.kind == ToolKind::function ? "function" : "custom"}}, spec.name, spec);
  if (spec.kind == ToolKind::function) {
    entry["parameters"] = spec.parameters;
    if (spec.strict) entry["strict"] = *spec.strict;
    if (!spec.output_schema.is_null()) entry["output_schema"] = spec.output_schema;
  } else if (spec.grammar) {
    entry["format"] = {{"type", "grammar"}, {"syntax", spec.grammar->syntax}, {"definition", spec.grammar->definition}};
  }
  add_callers_and_deferral(entry, spec, "programmatic");
  add_other_fields(entry, spec, ToolFormat::responses);
  return entry;
}

Json chat_entry(const ToolSpec& spec) {
  Json inner = named_without_namespace(spec);
  if (spec.kind == ToolKind::function) {
    if (!spec.parameters.is_null()) inner["parameters"] = spec.parameters;
    if (spec.strict) inner["strict"] = *spec.strict;
  } else if (spec.grammar) {
    inner["format"] = {{"type", "grammar"},
                       {"grammar", {{"syntax", spec.grammar->syntax}, {"definition", spec.grammar->definition}}}};
  }
  add_other_fields(inner, spec, ToolFormat::chat);
  const char* type = spec.kind == ToolKind::function ? "function" : "custom";
  return {{"type", type}, {type, std::move(inner)}};
}

Json anthropic_entry(const ToolSpec& spec) {
  Json entry = named_without_namespace(spec);
  entry["input_schema"] = object_schema(spec);
  if (spec.strict) entry["strict"] = *spec.strict;
  add_callers_and_deferral(entry, spec, "code_execution_20260120");
  add_other_fields(entry, spec, ToolFormat::anthropic);
  return entry;
}

Json mcp_entry(const ToolSpec& spec) {
  Json entry = named_without_namespace(spec);
  entry["inputSchema"] = object_schema(spec);
  if (!spec.output_schema.is_null()) entry["outputSchema"] = spec.output_schema;
  add_other_fields(entry, spec, ToolFormat::mcp);
  return entry;
}

/// A namespace stands where its first member did.
Json responses_list(std::span<const ToolSpec> specs) {
  Json list = Json::array();
  std::unordered_map<std::string_view, std::size_t> position_of_namespace;
  for (const ToolSpec& spec : specs) {
    if (spec.name_space.empty()) {
      list.push_back(responses_entry(spec));
      continue;
    }
    const auto [position, is_new] = position_of_namespace.emplace(spec.name_space, list.size());
    if (is_new)
      list.push_back({{"type", "namespace"}, {"name", spec.name_space}, {"description", ""}, {"tools", Json::array()}});
    Json& group = list[position->second];
    if (!spec.name_space_description.empty()) group["description"] = spec.name_space_description;
    group["tools"].push_back(responses_entry(spec));
  }
  return list;
}

Json flat_list(std::span<const ToolSpec> specs, Json (*entry_of)(const ToolSpec&)) {
  Json list = Json::array();
  for (const ToolSpec& spec : specs) list.push_back(entry_of(spec));
  return list;
}

}  // namespace

Json write_tool_list(std::span<const ToolSpec> specs, ToolFormat format) {
  switch (format) {
    case ToolFormat::chat:
      return flat_list(specs, chat_entry);
    case ToolFormat::anthropic:
      return flat_list(specs, anthropic_entry);
    case ToolFormat::mcp:
      return flat_list(specs, mcp_entry);
    case ToolFormat::responses:
      break;
  }
  return responses_list(specs);
}

}  // namespace toolcell
