#include "catalog/write_tools.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "catalog/definitions.hpp"
#include "catalog/names.hpp"
#include "schema/portable.hpp"
#include "schema/strict.hpp"

namespace toolcell {
namespace {

Json named(Json entry, const std::string& name, const ToolSpec& spec) {
  entry["name"] = name;
  if (!spec.description.empty()) entry["description"] = spec.description;
  return entry;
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

/// The schema of the arguments, in the formats where every tool takes an object.
Json object_parameters(const ToolSpec& spec) {
  if (spec.kind == ToolKind::function) return catalog::self_contained(spec.parameters, spec);
  return catalog::as_function(spec).parameters;
}

/// A result type with all the shared definitions that it needs can be much of an API, for each tool anew.
bool declares_result(const ToolSpec& spec) { return !spec.output_schema.is_null() && !spec.definitions; }

/// Adds `parameters` and `strict` for OpenAI. A tool stays strict only if its schema has a strict form.
void add_openai_parameters(Json& entry, const ToolSpec& spec) {
  std::optional<bool> strict = spec.strict;
  if (!spec.parameters.is_null() || strict == true) {
    const Json parameters = object_parameters(spec);
    try {
      if (strict == true) entry["parameters"] = schema::strict_schema(parameters);
    } catch (const std::invalid_argument&) {
      strict = false;
    }
    if (strict != true) entry["parameters"] = schema::portable_schema(parameters);
  }
  if (strict) entry["strict"] = *strict;
}

Json responses_entry(const ToolSpec& spec) {
  const std::string name =
      spec.name_space.empty() ? catalog::flat_provider_name(spec) : catalog::fit_for_provider(spec.name);
  Json entry = named({{"type", spec.kind == ToolKind::function ? "function" : "custom"}}, name, spec);
  if (spec.kind == ToolKind::function) {
    entry["parameters"] = nullptr;
    // Where `strict` is absent, the API makes a function strict, and the model then fills in every optional argument.
    entry["strict"] = false;
    add_openai_parameters(entry, spec);
    if (declares_result(spec)) entry["output_schema"] = spec.output_schema;
  } else if (spec.grammar) {
    entry["format"] = {{"type", "grammar"}, {"syntax", spec.grammar->syntax}, {"definition", spec.grammar->definition}};
  }
  add_callers_and_deferral(entry, spec, "programmatic");
  add_other_fields(entry, spec, ToolFormat::responses);
  return entry;
}

Json chat_entry(const ToolSpec& spec) {
  Json inner = named(Json::object(), catalog::flat_provider_name(spec), spec);
  if (spec.kind == ToolKind::function) {
    add_openai_parameters(inner, spec);
  } else if (spec.grammar) {
    inner["format"] = {{"type", "grammar"},
                       {"grammar", {{"syntax", spec.grammar->syntax}, {"definition", spec.grammar->definition}}}};
  }
  add_other_fields(inner, spec, ToolFormat::chat);
  const char* type = spec.kind == ToolKind::function ? "function" : "custom";
  return {{"type", type}, {type, std::move(inner)}};
}

Json anthropic_entry(const ToolSpec& spec) {
  Json entry = named(Json::object(), catalog::flat_provider_name(spec), spec);
  Json portable = schema::portable_schema(object_parameters(spec));
  const bool lost_properties = schema::describe_unusual_properties(portable);
  const std::optional<Json> strict =
      spec.strict == true && !lost_properties ? schema::anthropic_strict_schema(portable) : std::nullopt;
  entry["input_schema"] = strict.value_or(std::move(portable));
  if (spec.strict) entry["strict"] = strict.has_value();
  add_callers_and_deferral(entry, spec, "code_execution_20260120");
  add_other_fields(entry, spec, ToolFormat::anthropic);
  return entry;
}

/// MCP has no rule that a name or schema could break, except that the arguments are an object.
Json mcp_entry(const ToolSpec& spec) {
  const std::string name = spec.script_name.empty() ? qualified_name(spec.name_space, spec.name) : spec.script_name;
  Json entry = named(Json::object(), name, spec);
  Json& parameters = entry["inputSchema"] = object_parameters(spec);
  if (!parameters.is_object()) parameters = Json::object();
  if (!parameters.contains("type")) parameters["type"] = "object";
  if (declares_result(spec)) entry["outputSchema"] = spec.output_schema;
  add_other_fields(entry, spec, ToolFormat::mcp);
  return entry;
}

/// A namespace stands where its first member did. The API refuses one that is listed twice or has no description.
void append_responses_entries(Json& list, std::span<const ToolSpec> specs) {
  std::unordered_map<std::string, std::size_t> position_of_namespace;
  for (std::size_t position = 0; position < list.size(); ++position) {
    if (text_field(list[position], "type") == "namespace")
      position_of_namespace.emplace(text_field(list[position], "name"), position);
  }
  for (const ToolSpec& spec : specs) {
    if (spec.name_space.empty()) {
      list.push_back(responses_entry(spec));
      continue;
    }
    const auto [position, is_new] =
        position_of_namespace.emplace(catalog::fit_for_provider(spec.name_space), list.size());
    if (is_new) {
      list.push_back({{"type", "namespace"},
                      {"name", position->first},
                      {"description", concat("The tools of ", spec.name_space, '.')},
                      {"tools", Json::array()}});
    }
    Json& group = list[position->second];
    if (!trimmed(spec.name_space_description).empty()) group["description"] = spec.name_space_description;
    group["tools"].push_back(responses_entry(spec));
  }
}

}  // namespace

ToolSpec catalog::as_function(ToolSpec spec) {
  if (spec.kind == ToolKind::function) return spec;
  spec.kind = ToolKind::function;
  spec.parameters = parse_json(R"({"type":"object","properties":{"input":{"type":"string"}},"required":["input"]})");
  spec.grammar.reset();
  return spec;
}

void catalog::append_tools(Json& list, std::span<const ToolSpec> specs, ToolFormat format) {
  if (format == ToolFormat::responses) {
    append_responses_entries(list, specs);
    return;
  }
  for (const ToolSpec& spec : specs) {
    if (format == ToolFormat::chat) list.push_back(chat_entry(spec));
    if (format == ToolFormat::anthropic) list.push_back(anthropic_entry(spec));
    if (format == ToolFormat::mcp) list.push_back(mcp_entry(spec));
  }
}

Json write_tool_list(std::span<const ToolSpec> specs, ToolFormat format) {
  Json list = Json::array();
  catalog::append_tools(list, specs, format);
  return list;
}

}  // namespace toolcell
