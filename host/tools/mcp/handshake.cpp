#include "mcp/handshake.hpp"

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "catalog/entry.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp {
namespace {

ServerInfo read_server_info(const Json& result) {
  const Json& tools = field(field(result, "capabilities"), "tools");
  return {.instructions = std::string(text_field(result, "instructions")),
          .has_tools = !tools.is_null(),
          .announces_changes = field(tools, "listChanged") == true};
}

bool lists_modern(const Json& versions) {
  return std::ranges::count(elements_of(versions), modern_version, text_of) > 0;
}

bool lists_legacy(const Json& versions) {
  return std::ranges::any_of(elements_of(versions), is_legacy_version, text_of);
}

Failure no_common_version(const Json& theirs) {
  return unavailable(concat("speaks no version of the protocol that toolcell does, only ", catalog::shown(theirs)));
}

/// The official client starts with `initialize`, so a legacy server may fail in any way at `server/discover`. Only
/// these refusals would be the same for every request.
bool may_be_legacy(const Failure& failure) {
  return !failure.challenge && !failure.lacks_token && !failure.retry_after;
}

/// The official client also accepts this draft of the first revision.
bool is_usable_legacy_version(std::string_view version) {
  return is_legacy_version(version) || version == "2024-10-07";
}

}  // namespace

void describe_client(Json& meta, Json capabilities) {
  meta[meta_key::protocol_version] = modern_version;
  meta[meta_key::client_capabilities] = std::move(capabilities);
  meta[meta_key::client_info] = implementation();
}

Awaitable<std::optional<ServerInfo>> discover(Connection& connection, OperationPtr operation) {
  connection.set_version(std::string(modern_version));
  for (bool is_retry = false;; is_retry = true) {
    Json response;
    try {
      response = co_await connection.request("server/discover", Json::object(), operation);
    } catch (const Failure& failure) {
      if (!may_be_legacy(failure)) throw;
    }
    const Json& result = field(response, "result");
    const Json& error = field(response, "error");
    const bool is_refused = field(error, "code") == error_code::unsupported_version;
    const Json& versions = is_refused ? field(field(error, "data"), "supported") : field(result, "supportedVersions");
    if (!lists_modern(versions)) {
      if (versions.is_array() && !lists_legacy(versions)) throw no_common_version(versions);
      co_return std::nullopt;
    }
    if (!is_refused || is_retry) co_return read_server_info(result_of(std::move(response)));
  }
}

Awaitable<ServerInfo> initialize(Connection& connection, OperationPtr operation) {
  connection.set_version("");
  Json params;
  params["protocolVersion"] = legacy_versions.front();
  params["capabilities"] = connection.context().capabilities();
  params["clientInfo"] = implementation();
  const Json result = result_of(co_await connection.request("initialize", std::move(params), operation));
  const std::string_view version = text_field(result, "protocolVersion");
  if (!is_usable_legacy_version(version)) throw no_common_version(field(result, "protocolVersion"));
  connection.set_version(std::string(version));
  connection.notify("notifications/initialized", nullptr);
  co_return read_server_info(result);
}

}  // namespace toolcell::mcp
