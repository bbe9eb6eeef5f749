#pragma once

// toolcell::mcp: the tools of MCP servers, over stdio or HTTP, as tools of a Host or a Session.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include <toolcell/host.hpp>

namespace toolcell {

/// The values of ToolError::code for a call to an MCP server.
namespace mcp_error {
inline constexpr const char* unavailable = "mcp_unavailable";
inline constexpr const char* timeout = "mcp_timeout";
inline constexpr const char* bad_response = "mcp_bad_response";
/// ToolError::number is the JSON-RPC code.
inline constexpr const char* protocol_error = "mcp_protocol_error";
/// ToolError::number is the HTTP status.
inline constexpr const char* http_error = "mcp_http_error";
}  // namespace mcp_error

/// A server that is run as a child program, without a shell or sandbox.
struct McpProgram {
  /// The program and its arguments.
  std::vector<std::string> command{};
  /// It gets these, and of the harness's variables only HOME, LANG, LOGNAME, PATH, SHELL, TERM, TMPDIR and USER.
  std::map<std::string, std::string> variables{};
  std::filesystem::path folder = ".";
};

/// How the client gets OAuth tokens for an endpoint. It finds the authorization server by itself.
struct McpOAuth {
  /// A client that has been registered beforehand. Without one, the client uses `client_metadata_url` where that is
  /// accepted, and otherwise registers itself.
  std::string client_id{};
  std::string client_secret{};
  /// A P-256 or RSA key in PEM form, with which the client authenticates in place of a secret.
  std::string private_key{};
  /// The authorization server that `client_id` belongs to. If this is set, no other is shown the client's credentials.
  std::string issuer{};
  /// The HTTPS URL of a client ID metadata document that lists `redirect_uri`.
  std::string client_metadata_url{};
  /// Gets tokens for the client itself, so that nobody has to log in.
  bool client_credentials = false;
  /// By default, those that the server names.
  std::vector<std::string> scopes{};
  /// The resource indicator, if it is not the one that the server names.
  std::string resource{};
  /// Where the browser is sent after a login. McpOptions::on_login needs one.
  std::string redirect_uri{};
  /// Keeps the login in the user's state folder, shared with `toolcell login` and the user's other processes.
  /// Otherwise it lasts only as long as the server is connected.
  bool stores_login = false;
  /// What an error tells the user to run when a login is needed.
  std::string login_command{};
};

struct McpTokenRequest {
  std::string server{};
  /// The token that the server has just refused, or empty at the start.
  std::string rejected_token{};
  /// The scopes that the server asks for, if it names any.
  std::string scope{};
  /// Is asked to stop when nobody waits for the token any more.
  std::stop_token stop{};
};

/// A server that is reached over HTTP or HTTPS. Its token comes from the first of these that it has: an `Authorization`
/// header, `get_token`, and `oauth`.
struct McpEndpoint {
  std::string url{};
  std::map<std::string, std::string> headers{};
  /// Tries the older HTTP+SSE transport before Streamable HTTP, rather than after it.
  bool sse = false;
  std::optional<McpOAuth> oauth{};
  /// Lets the harness supply the token: at the start, and whenever the server refuses one. It runs as the handlers of
  /// McpOptions do. `reply` may be called from any thread within `start_timeout`, with an empty token if there is none.
  std::function<void(McpTokenRequest request, std::function<void(std::string token)> reply)> get_token{};
};

/// Picks among a server's tools. `name` is the server's own for the tool, and `other_fields` has its `annotations`.
using McpToolFilter = std::function<bool(const ToolSpec& spec)>;

struct McpServer {
  /// Its tools are in the namespace `mcp__<name>`.
  std::string name{};
  std::variant<McpProgram, McpEndpoint> transport{};
  /// What its tools are for. If this is empty, the server's own instructions say so.
  std::string description{};
  /// The tools that are offered. Without a filter, all are.
  McpToolFilter allowed_tools{};
  /// The tools whose calls someone must agree to. Without a filter, none.
  McpToolFilter require_approval{};
  Callers callers{};
  bool defer_loading = false;
  /// For starting and listing its tools.
  std::chrono::milliseconds start_timeout = std::chrono::seconds(30);
  /// For a call's result, or its next report of progress. Waiting for a person counts toward neither of these.
  std::chrono::milliseconds call_timeout = std::chrono::seconds(60);
  std::chrono::milliseconds max_call_time = std::chrono::hours(1);
  /// Texts that are redacted in whatever the server says, beside the credentials among its headers and variables.
  std::vector<std::string> secrets{};
  /// The same, except that an ordinary word among these stays in a result unless it reads as a credential there.
  std::vector<std::string> passwords{};
  /// The tool names that the filters mention. There is a warning for each that the server lacks.
  std::vector<std::string> expected_tools{};
};

struct McpConfig {
  std::vector<McpServer> servers{};
  /// About servers that are left out, such as one that needs an unset variable, and fields that have no effect here.
  std::vector<std::string> warnings{};
};

/// Reads an `mcpServers` file. A malformed entry is left out with a warning, unless that would leave no server at all.
/// Endpoints use the user's stored logins unless their entries say otherwise. The file, and any that it names, become
/// trusted files. Throws std::system_error or std::invalid_argument, both naming the file.
McpConfig read_mcp_config(const std::filesystem::path& path);
/// The same for sessions whose workspace may not be the current folder. The file's settings for that project apply,
/// and `${workspaceFolder}`, which is always the current folder, gets a warning if the two differ.
McpConfig read_mcp_config(const std::filesystem::path& path, const std::filesystem::path& workspace);

/// Reads the contents of such a file, or only its object of servers. Only endpoints with `oauth` use the user's stored
/// logins. Throws std::invalid_argument.
McpConfig read_mcp_servers(const Json& servers, const std::filesystem::path& workspace = {});

/// Reads a Responses API tool of the type `mcp`. Throws std::invalid_argument, naming the field, if it is malformed
/// or has no `server_url`.
McpServer read_mcp_declaration(const Json& declaration);

/// Removes the server's stored login or, if its URL is empty, every login under its name. Returns whether there was
/// one. Throws std::runtime_error.
bool forget_mcp_login(const McpServer& server);

/// The result of asking a server for its tools.
struct McpListing {
  std::string server{};
  /// Those that are offered now, in the server's order.
  std::vector<ToolSpec> tools{};
  /// Why the server could not be asked, or empty.
  std::string error{};
  /// About tools that were left out, and schemas that will not be checked.
  std::vector<std::string> warnings{};
};

struct McpProgress {
  std::string server{};
  CallContext call{};
  double progress = 0;
  std::optional<double> total{};
  std::string message{};
};

/// A server's question to the user, who must be shown which server asks.
struct McpElicitation {
  std::string server{};
  /// The calls that wait for the answer. A legacy server does not always say which it means, and then these are all
  /// its open calls, which may be none.
  std::vector<CallContext> calls{};
  std::string message{};
  /// The JSON Schema of a form: a flat object of strings, numbers, booleans and choices. Null if there is a `url`.
  Json form{};
  /// A page that the user is asked to visit. Show it, and open it only with their consent.
  std::string url{};
  /// Is asked to stop when nobody waits for the answer any more.
  std::stop_token stop{};

  /// The session whose user is to be asked. Empty unless all of `calls` are of one session.
  std::string session_id() const {
    const auto is_of_the_first = [this](const CallContext& call) { return call.session_id == calls[0].session_id; };
    return !calls.empty() && std::ranges::all_of(calls, is_of_the_first) ? calls[0].session_id : "";
  }
};

struct McpAnswer {
  enum class Action { accept, decline, cancel };

  Action action = Action::cancel;
  /// The values of an accepted form. Those that are left out get their defaults.
  Json content{};
};

/// A page at which the user must log in to a server.
struct McpLogin {
  std::string server{};
  std::string url{};
  /// Is asked to stop when the server is disconnected.
  std::stop_token stop{};
};

/// The handlers run on the client's own thread. They must not block or throw, nor destroy the client.
struct McpOptions {
  /// `reply` may be called later, from any thread. Without this handler, servers are told that nobody can be asked.
  std::function<void(McpElicitation question, std::function<void(McpAnswer)> reply)> on_elicitation{};
  std::function<void(const McpProgress& progress)> on_progress{};
  /// A server's tools have changed since connect(), or could not be listed again.
  std::function<void(const McpListing& listing)> on_listing{};
  /// As in RuntimeOptions.
  std::filesystem::path helper_dir{};
  /// Has the user log in when an endpoint with `oauth` needs it. `reply` takes the whole URL to which the browser was
  /// redirected, or an empty one to give up, from any thread. Without this handler, the start or the call fails.
  std::function<void(McpLogin login, std::function<void(std::string redirected_url)> reply)> on_login{};
};

/// Keeps servers connected, and their tools registered, on a thread of its own. It never waits for the host's executor,
/// so that need not be running yet. Every member may be called from any thread but the client's.
///
/// A call gives the server's `CallToolResult` without its `_meta`, even if that has `isError`. Otherwise it fails with
/// one of the codes in `mcp_error`. A call is sent again only if the server has refused it for its session or its
/// token, and so has not run it. A server that has ended or hung is started again for the next call, and one that never
/// started is tried again from time to time.
class McpClient {
 public:
  /// Gives the tools to every session of `host`.
  explicit McpClient(Host host, McpOptions options = {});
  /// Gives them to one session of `host`, which must stay where it is for as long as the client lives.
  McpClient(Host host, Session& session, McpOptions options = {});
  McpClient(const McpClient&) = delete;
  McpClient& operator=(const McpClient&) = delete;
  /// Takes the tools away, fails their open calls, and waits until the servers have stopped: at most three seconds,
  /// unless a request for a token is under way, whose result must not be lost.
  ~McpClient();

  /// Starts servers side by side, and completes with a listing for each, in their order, when all have given their
  /// tools or failed. What goes wrong is in the listings, and never thrown. A server replaces any of the same name.
  /// Cancelling disconnects the servers that are still starting, whose listings then say so.
  std::vector<McpListing> connect(std::vector<McpServer> servers);
  template <class Token = boost::asio::deferred_t>
  auto async_connect(std::vector<McpServer> servers, Token&& token = {}) {
    return detail::initiate<Connected>(get_executor(), token, &start_connect, this, std::move(servers));
  }

  /// Connects one server that has `oauth`, and has the user log in through `on_login` even if a login is stored.
  McpListing log_in(McpServer server);

  /// Takes a server's tools away, fails its open calls, and has it stop. Returns whether there was one of that name.
  bool disconnect(const std::string& name);

  /// The host's executor.
  boost::asio::any_io_executor get_executor() const;

 private:
  struct Core;
  using Connected = void(std::vector<McpListing>);

  static void start_connect(detail::Handler<Connected> handler, McpClient* client, std::vector<McpServer> servers);

  std::unique_ptr<Core> core_;
};

}  // namespace toolcell
