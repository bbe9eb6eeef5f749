// An `openapi` entry of a tools file. Most of its fields are those of an MCP server, and are read by the same code.

#include "catalog/entry.hpp"

#include <stdexcept>
#include <utility>

#include <toolcell/catalog.hpp>
#include <toolcell/openapi.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "catalog/text.hpp"
#include "mcp/server_entry.hpp"

namespace toolcell {
namespace {

/// The reader of MCP servers demands a URL.
constexpr const char* absent_url = "https://unset.invalid";

std::string about_an_api(std::string_view message) {
  return catalog::replaced(catalog::replaced(message, "MCP server `", "the API `"), "server \"",
                           "the openapi entry \"");
}

}  // namespace

OpenApiEntry read_openapi_entry(Json entry, const std::filesystem::path& folder) {
  const std::string label = concat("the openapi entry ", catalog::shown(field(entry, "name")));
  catalog::Entry fields(std::move(entry), label);
  fields.take("type");
  OpenApi api{.name = fields.take_required_text("name")};
  const std::string spec = fields.take_required_text("spec");
  if (spec.find("://") != std::string::npos) fields.fail("spec", "must be a file; download the document first");
  api.spec = folder / spec;
  for (const char* of_servers : {"url", "baseUrl", "baseURL", "server_url", "command"}) {
    if (fields.has(of_servers)) fields.fail(of_servers, R"(is not a field; did you mean "base_url"?)");
  }
  const std::string base_url = fields.take_text("base_url");
  // This is written as a function's is.
  const ToolList function = read_tool_list({{"name", api.name}, {"result_check", fields.take("result_check")}});
  api.result_check = function.tools.front().spec.result_check.value_or(api.result_check);

  Json rest = fields.take_rest();
  rest["url"] = base_url.empty() ? absent_url : base_url;
  if (field(rest, "require_approval").is_null()) rest["require_approval"] = {{"never", {{"read_only", true}}}};
  McpConfig config;
  std::optional<McpServer> server;
  try {
    server = mcp::read_server_entry(api.name, std::move(rest), {}, config);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(about_an_api(error.what()));
  }
  OpenApiEntry read;
  for (const std::string& warning : config.warnings) read.warnings.push_back(about_an_api(warning));
  if (!server) return read;

  auto& endpoint = std::get<McpEndpoint>(server->transport);
  if (!base_url.empty()) api.base_url = std::move(endpoint.url);
  api.headers = std::move(endpoint.headers);
  api.description = std::move(server->description);
  api.allowed_tools = std::move(server->allowed_tools);
  api.require_approval = std::move(server->require_approval);
  if (!api.require_approval) api.require_approval = [](const ToolSpec&) { return false; };
  api.callers = server->callers;
  api.defer_loading = server->defer_loading;
  api.call_timeout = server->call_timeout;
  api.secrets = std::move(server->secrets);
  api.passwords = std::move(server->passwords);
  read.api = std::move(api);
  return read;
}

}  // namespace toolcell
