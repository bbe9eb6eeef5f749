// The client that the MCP conformance suite starts, with the URL of a server as its argument. It calls the tools that
// the scenario names, or else every tool that it is offered, and accepts every question.

#include <cstdlib>
#include <iostream>

#include <toolcell/mcp.hpp>

#include "base/script_name.hpp"

namespace {

using toolcell::Json;

constexpr int method_not_found = -32601;

/// A value for each required argument. The scenario about schemas wants that of its first tool sent back.
Json arguments_for(const toolcell::ToolSpec& spec, const toolcell::McpListing& listing) {
  Json arguments = Json::object();
  for (const std::string name : spec.parameters.value("required", Json::array())) {
    const Json type = spec.parameters["properties"][name].value("type", Json());
    if (type == "object") {
      arguments[name] = listing.tools.front().parameters;
    } else {
      arguments[name] = type == "string" ? Json("text") : Json(2);
    }
  }
  return arguments;
}

Json calls_for(const toolcell::McpListing& listing) {
  const char* given = std::getenv("MCP_CONFORMANCE_CONTEXT");
  const Json context = toolcell::parse_json(given == nullptr ? "{}" : given);
  if (context.contains("toolCalls")) return context["toolCalls"];
  Json calls = Json::array();
  for (const toolcell::ToolSpec& spec : listing.tools)
    calls.push_back({{"name", spec.name}, {"arguments", arguments_for(spec, listing)}});
  return calls;
}

}  // namespace

int main(int count, char** arguments) {
  using namespace toolcell;
  const Host host({.spares = 0});
  // One scenario passes null for a boolean, to see that no header is made of it.
  Session session = host.open_session({.check_arguments = false});
  McpClient client(host,
                   {.on_elicitation = [](const auto&, const auto& reply) { reply({McpAnswer::Action::accept}); }});
  const McpListing listing = client.connect({{"suite", McpEndpoint{arguments[count - 1]}}}).front();
  if (!listing.error.empty()) {
    std::cerr << listing.error << '\n';
    return 1;
  }
  for (const Json& call : calls_for(listing)) {
    const ToolResult result =
        session.call(script_name("mcp__suite__" + call["name"].get<std::string>()), call["arguments"]);
    // One scenario only lists its tool, and has no `tools/call`.
    if (result.error && result.error->number() != method_not_found) {
      std::cerr << result.error->what() << '\n';
      return 1;
    }
  }
}
