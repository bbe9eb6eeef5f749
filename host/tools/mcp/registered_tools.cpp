#include "mcp/registered_tools.hpp"

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/utf8.hpp"
#include "catalog/entry.hpp"
#include "catalog/names.hpp"

namespace toolcell::mcp {
namespace {

/// Each tool has a copy of them.
constexpr std::size_t max_instruction_bytes = 4096;

/// Takes only the fields that MCP has. In a tools file, others could name a command or waive an approval.
ToolSpec spec_of(const Json& entry, const McpServer& server, std::string_view instructions) {
  ToolSpec spec{.name = std::string(text_field(entry, "name")),
                .description = std::string(text_field(entry, "description")),
                .name_space = "mcp__" + server.name,
                .callers = server.callers,
                .name_space_description = server.description,
                .defer_loading = server.defer_loading,
                .returns_mcp_result = true,
                .declared_in = ToolFormat::mcp};
  if (server.description.empty()) spec.name_space_description = utf8_head(instructions, max_instruction_bytes);
  if (const Json& schema = field(entry, "inputSchema"); schema.is_object()) spec.parameters = schema;
  if (const Json& schema = field(entry, "outputSchema"); schema.is_object()) spec.output_schema = schema;
  for (const char* name : {"title", "annotations", "icons", "_meta"}) {
    if (entry.contains(name)) spec.other_fields[name] = entry[name];
  }
  spec.require_approval = server.require_approval && server.require_approval(spec);
  return spec;
}

}  // namespace

bool RegisteredTools::update(const McpServer& server, const ToolListing& offered) {
  std::map<std::string, Registered> before = std::exchange(registered_, {});
  listing_ = {};
  bool has_changed = false;
  for (const Json& entry : offered.entries) {
    ToolSpec spec = spec_of(entry, server, offered.instructions);
    if (server.allowed_tools && !server.allowed_tools(spec)) continue;
    try {
      if (spec.name.empty()) throw std::invalid_argument("it has no name");
      const std::string key = catalog::unique_name(spec.name_space, spec.name);
      if (registered_.contains(key)) throw std::invalid_argument("an earlier tool has the same name");
      RemoteTool remote{.name = spec.name};
      if (offered.has_routing_headers) remote.mirrored = mirrored_arguments(spec.parameters);

      Registered tool{concat(JsonText(entry).text(), remote.mirrored.size()), {}};
      auto earlier = before.extract(key);
      if (earlier && earlier.mapped().definition == tool.definition) {
        tool = std::move(earlier.mapped());
      } else {
        if (earlier) registry_.remove(key);
        tool.warnings = registry_.add(spec, std::move(remote));
        has_changed = true;
      }
      listing_.warnings.insert(listing_.warnings.end(), tool.warnings.begin(), tool.warnings.end());
      listing_.tools.push_back(std::move(spec));
      registered_.emplace(key, std::move(tool));
    } catch (const std::invalid_argument& error) {
      listing_.warnings.push_back(concat("the tool ", catalog::shown(field(entry, "name")), " of MCP server `",
                                         server.name, "` is left out: ", error.what()));
    }
  }
  for (const auto& [key, tool] : before) registry_.remove(key);
  return has_changed || !before.empty();
}

void RegisteredTools::clear() {
  for (const auto& [key, tool] : std::exchange(registered_, {})) registry_.remove(key);
  listing_ = {};
}

}  // namespace toolcell::mcp
