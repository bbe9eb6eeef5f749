#pragma once

// Every field of other clients' files that we know, and what becomes of it. The clients are Claude Code, Codex,
// VS Code, Cursor, Gemini CLI, opencode and Zed. A list of names has a space on each side of every name.

#include <array>
#include <string_view>

namespace toolcell::mcp::config {

/// The spellings of the fields that are honoured. Ours comes first.
namespace spelling {

/// Where a file has its servers. A dot leads into an object.
inline constexpr std::string_view servers = " mcpServers servers mcp_servers mcp.servers context_servers mcp ";
inline constexpr std::string_view only_these_servers = " mcp.allowed allowMCPServers ";
inline constexpr std::string_view not_these_servers =
    " mcp.excluded excludeMCPServers disabledMcpServers disabledMcpjsonServers ";

// In a server's entry.
inline constexpr std::string_view enabled = " enabled isActive ";
inline constexpr std::string_view url = " url httpUrl serverUrl baseUrl ";
inline constexpr std::string_view headers = " headers http_headers ";
inline constexpr std::string_view headers_from_variables = " env_http_headers ";
inline constexpr std::string_view token = " bearer_token bearerToken ";
inline constexpr std::string_view token_from_variable = " bearer_token_env_var bearerTokenEnv ";
inline constexpr std::string_view variables = " env environment ";
inline constexpr std::string_view inherited_variables = " env_vars ";
inline constexpr std::string_view variables_file = " envFile env_file ";
inline constexpr std::string_view allowed_tools =
    " allowed_tools allowedTools enabled_tools enabledTools includeTools tools ";
inline constexpr std::string_view disabled_tools = " disabled_tools disabledTools excludeTools ";
inline constexpr std::string_view oauth = " oauth auth ";

// Codex has these two in the entry itself. `scope` is not among them: other clients use it there to name a file.
inline constexpr std::string_view entry_scopes = " scopes ";
inline constexpr std::string_view entry_resource = " oauth_resource ";

// In its `oauth`.
inline constexpr std::string_view scopes = " scopes scope ";
inline constexpr std::string_view resource = " resource oauth_resource ";
inline constexpr std::string_view client_id = " client_id clientId CLIENT_ID ";
inline constexpr std::string_view client_secret = " client_secret clientSecret CLIENT_SECRET ";
inline constexpr std::string_view client_metadata_url = " client_metadata_url clientMetadataUrl ";
inline constexpr std::string_view redirect_uri = " redirect_uri redirectUri callback_url ";
inline constexpr std::string_view callback_port = " callback_port callbackPort ";

}  // namespace spelling

/// A misspelling of one of these is an error, since ignoring it would silently drop a restriction.
inline constexpr auto restricting_fields = std::to_array<std::string_view>(
    {"require_approval", "allowed_tools", "allowed_callers", "disabled_tools", "default_tools_approval_mode"});

/// Fields of an entry that neither restrict nor pass anything, and are ignored without a warning. So are those that
/// only waive an approval. `timeout` is in seconds for some clients, and in milliseconds for others.
inline constexpr std::string_view harmless_fields =
    " name title note notes comment icon icons version gallery source dev transport transportType timeout required"
    " autoApprove alwaysAllow alwaysLoad startup_readiness supports_parallel_tool_calls tool_input_schema_max_bytes"
    " lifecycle scope ";
/// Fields of the other kind of server, which are harmless while they are empty.
inline constexpr std::string_view transport_fields = " command args env cwd url headers ";

struct Unsupported {
  std::string_view names;
  /// What the user can do instead.
  std::string_view advice;
};

/// Fields of an entry or its `oauth` that are ignored with this warning. Any unknown field gets a plainer one.
inline constexpr auto unsupported_fields = std::to_array<Unsupported>({
    {" headersHelper http_headers_helper ", R"(no command is run for headers; use "headers" with ${NAME})"},
    {" authProviderType targetAudience targetServiceAccount ", R"(use "oauth", or "headers" with a token)"},
    {" authorizationUrl tokenUrl authServerMetadataUrl registrationUrl ",
     R"(the endpoints are discovered; "issuer" can name the authorization server)"},
    {" sandboxEnabled sandbox environment_id remote ", "the server runs on this machine, without a sandbox"},
    {" omit_tools_from ", R"(use "allowed_callers" or "defer_loading")"},
    {" settings ", "it is for an extension of Zed"},
});

/// Settings outside the entries that restrict servers or tools or pass variables, and are ignored with a warning.
inline constexpr auto unsupported_settings = std::to_array<Unsupported>({
    {" permissions.deny permissions.ask permission tools excludeTools coreTools agent.tool_permissions agent.profiles"
     " agent.*.tools agent.*.permission agents.*.permissions mode.*.tools policyPaths approval_policy ",
     R"(use a server's "disabled_tools" and "require_approval", or a policy)"},
    {" allowedMcpServers deniedMcpServers enabledMcpjsonServers allowManagedMcpServersOnly admin.mcp chat.mcp.access ",
     R"(use a server's "disabled")"},
    {" sandbox ", "servers run without a sandbox"},
    {" env ", R"(use a server's own "env")"},
    {" imports ", "name each file with --mcp-config"},
});

}  // namespace toolcell::mcp::config
