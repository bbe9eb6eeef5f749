// The client that the MCP conformance suite starts, with the URL of a server as its argument. It calls the tools that
// the scenario names, or else every tool that it is offered, accepts every question, and plays the browser
// for a login.

#include <cstdlib>
#include <iostream>

#include <toolcell/mcp.hpp>

#include "async/event_thread.hpp"
#include "async/tasks.hpp"
#include "base/script_name.hpp"
#include "http_client/client.hpp"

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

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

/// What a user would write into the server's entry.
toolcell::McpOAuth oauth_for(const std::string& scenario, const Json& context) {
  // The suite would fetch the document in other scenarios, and there is none at this address.
  const bool has_document = scenario == "auth/basic-cimd";
  return {.client_id = context.value("client_id", ""),
          .client_secret = context.value("client_secret", ""),
          .private_key = context.value("private_key_pem", ""),
          .issuer = context.value("issuer", ""),
          .client_metadata_url = has_document ? "https://conformance-test.local/client-metadata.json" : "",
          .client_credentials = scenario.starts_with("auth/client-credentials"),
          .redirect_uri = "http://127.0.0.1:3000/callback"};
}

/// The suite's authorization servers redirect at once.
toolcell::Awaitable<> browse(boost::asio::any_io_executor executor, std::string url,
                             std::function<void(std::string)> reply) {
  toolcell::http::Client browser(std::move(executor));
  const toolcell::http::Request request{.url = std::move(url)};
  const std::stop_token unstoppable;
  reply((co_await browser.fetch(request, toolcell::never, unstoppable)).redirect_url);
}

Json calls_for(const toolcell::McpListing& listing, const Json& context) {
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
  const EventThread thread(print_diagnostic);
  const auto log_in = [&](const McpLogin& login, const auto& reply) {
    start_task(thread.get_executor(), browse(thread.get_executor(), login.url, reply));
  };
  McpClient client(host, {.on_elicitation = [](const auto&, const auto& reply) { reply({McpAnswer::Action::accept}); },
                          .on_login = log_in});
  const Json context = parse_json(variable("MCP_CONFORMANCE_CONTEXT", "{}"));
  const McpEndpoint endpoint{.url = arguments[count - 1],
                             .oauth = oauth_for(variable("MCP_CONFORMANCE_SCENARIO", ""), context)};
  const McpListing listing = client.connect({{"suite", endpoint}}).front();
  if (!listing.error.empty()) {
    std::cerr << listing.error << '\n';
    return 1;
  }
  for (const Json& call : calls_for(listing, context)) {
    const ToolResult result =
        session.call(script_name("mcp__suite__" + call["name"].get<std::string>()), call["arguments"]);
    // One scenario only lists its tool, and has no `tools/call`.
    if (result.error && result.error->number() != method_not_found) {
      std::cerr << result.error->what() << '\n';
      return 1;
    }
  }
}
