// An `openapi` entry of a tools file. The fields that an MCP server has too are read by the same code.

#include "catalog/entry.hpp"

#include <optional>
#include <utility>

#include <toolcell/catalog.hpp>
#include <toolcell/openapi.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "mcp/config/fields.hpp"
#include "mcp/config/spellings.hpp"
#include "mcp/config/tool_rules.hpp"
#include "mcp/config/variables.hpp"

namespace toolcell {
namespace {

namespace config = mcp::config;

/// Takes the fields that an MCP server has too.
void take_server_fields(catalog::Entry& entry, OpenApi& api, config::Warnings& warnings) {
  McpServer server;
  const config::Source source;
  config::Expander expander(source, server, warnings);
  const std::string base_url = entry.take_text("base_url");
  api.base_url = expander.expand_with_braces(trimmed(base_url));
  if (api.base_url.empty() && !base_url.empty()) throw config::Unusable(R"(its "base_url" is empty)");
  api.headers = config::take_pairs(entry, config::spelling::headers);
  for (auto& [name, value] : api.headers) value = expander.expand_with_braces(value);
  config::take_tool_rules(entry, server, "never", warnings);

  api.allowed_tools = std::move(server.allowed_tools);
  api.require_approval = std::move(server.require_approval);
  if (!api.require_approval) api.require_approval = [](const ToolSpec&) { return false; };
  api.expected_tools = std::move(server.expected_tools);
  api.callers = server.callers;
  api.defer_loading = server.defer_loading;
  api.secrets = std::move(server.secrets);
  api.passwords = std::move(server.passwords);
}

std::optional<OpenApi> take_api(catalog::Entry& entry, const std::string& name, const std::filesystem::path& folder,
                                config::Warnings& warnings) {
  if (entry.take_flag("disabled") == true || entry.take_flag("enabled") == false) return std::nullopt;
  const std::string spec = entry.take_required_text("spec");
  if (spec.find("://") != std::string::npos) entry.fail("spec", "must be a file; download the document first");
  for (const char* of_servers : {"url", "baseUrl", "baseURL", "server_url"}) {
    if (entry.has(of_servers)) entry.fail(of_servers, R"(is not a field; did you mean "base_url"?)");
  }
  OpenApi api{.name = name, .spec = folder / spec, .description = entry.take_text("description")};
  // `result_check` has the same syntax as in a function's declaration, so that reader parses it.
  const ToolList function = read_tool_list({{"name", name}, {"result_check", entry.take("result_check")}});
  api.result_check = function.tools.front().spec.result_check.value_or(api.result_check);
  config::take_time(entry, std::chrono::seconds(1), "tool_timeout_sec", api.call_timeout);
  take_server_fields(entry, api, warnings);
  config::take_other_fields(entry, warnings);
  return api;
}

}  // namespace

OpenApiEntry read_openapi_entry(Json entry, const std::filesystem::path& folder) {
  const std::string label = concat("the openapi entry ", catalog::shown(field(entry, "name")));
  if (entry.is_object() && field(entry, "require_approval").is_null())
    entry["require_approval"] = {{"never", {{"read_only", true}}}};
  catalog::Entry fields(std::move(entry), label);
  fields.take("type");
  const std::string name = fields.take_required_text("name");
  try {
    OpenApiEntry read;
    read.api = take_api(fields, name, folder, read.warnings);
    for (std::string& warning : read.warnings) warning = concat("the API `", name, "`: ", warning);
    return read;
  } catch (const config::Unusable& reason) {
    return {.warnings = {concat("the API `", name, "` is left out: ", reason.what())}};
  }
}

}  // namespace toolcell
