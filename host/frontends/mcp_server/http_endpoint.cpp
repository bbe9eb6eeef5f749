#include "mcp_server/http_endpoint.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "mcp_wire/headers.hpp"
#include "mcp_wire/messages.hpp"
#include "mcp_wire/mirroring.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp_server {
namespace {

namespace code = mcp::error_code;
namespace header_name = mcp::header_name;
using http::equal_ignoring_case;

HttpResponse json_response(unsigned status, const Json& message, http::Headers headers = {}) {
  headers.emplace_back("Content-Type", "application/json");
  return {status, std::move(headers), JsonText(message).release()};
}

/// A response with a JSON-RPC error that answers no request in particular.
HttpResponse http_refusal(unsigned status, std::string_view reason, http::Headers headers = {}) {
  return json_response(status, mcp::error_message(nullptr, code::invalid_request, reason, {}), std::move(headers));
}

/// Nothing has been run, so a load balancer may send the request to another instance. The second header tells this
/// from the 503 of a server that is only busy, and whose sessions live on.
HttpResponse draining_refusal() {
  return http_refusal(503, "the server is shutting down, and its sessions end with it",
                      {{"Retry-After", "1"}, {"Toolcell-Draining", "true"}});
}

bool is_listed(std::string_view name, const std::vector<std::string>& list) {
  return std::ranges::any_of(list, [name](const std::string& each) { return equal_ignoring_case(name, each); });
}

/// A page that has had its own name pointed at this machine still sends that name, so addresses need no list.
bool is_our_host(const std::string& host, const std::vector<std::string>& names) {
  in6_addr address{};
  if (host.starts_with('[')) return ::inet_pton(AF_INET6, host.substr(1, host.find(']') - 1).c_str(), &address) == 1;
  const std::string name = host.substr(0, host.find(':'));
  return ::inet_pton(AF_INET, name.c_str(), &address) == 1 || equal_ignoring_case(name, "localhost") ||
         is_listed(name, names);
}

/// The time that this takes does not tell how much of a guess was right.
bool bears(std::string_view authorization, std::string_view token) {
  constexpr std::string_view scheme = "Bearer ";
  if (!equal_ignoring_case(authorization.substr(0, scheme.size()), scheme)) return false;
  const std::string_view given = authorization.substr(scheme.size());
  std::size_t difference = given.size() ^ token.size();
  for (std::size_t at = 0; at < given.size(); ++at)
    difference |= static_cast<unsigned char>(given[at] ^ token[at % token.size()]);
  return difference == 0;
}

const Json& stated_version(const Json& message) {
  return field(field(field(message, "params"), "_meta"), mcp::meta_key::protocol_version);
}

/// Whether a header that may be encoded says `text`, or is absent if there is none.
bool says(const std::optional<std::string>& header, const std::optional<std::string>& text) {
  return header && text ? mcp::decode_header_value(*header) == text : header == text;
}

/// The error response to a modern request that its headers do not describe truly, or else null.
Json refusal_of_headers(const HttpRequest& request, const Json& message, const ToolProvider& tools) {
  const auto mismatch = [&](std::string_view name) {
    return mcp::error_message(field(message, "id"), code::header_mismatch,
                              concat("the header ", name, " is missing or disagrees with the body"), {});
  };
  const auto* version = stated_version(message).get_ptr<const std::string*>();
  if (version != nullptr && request.header(header_name::protocol_version) != *version)
    return mismatch(header_name::protocol_version);
  if (Json refusal = refusal_of_meta(message); !refusal.is_null()) return refusal;

  const std::string_view method = text_field(message, "method");
  if (request.header(header_name::method) != method) return mismatch(header_name::method);
  if (method != "tools/call") return nullptr;

  const Json& params = field(message, "params");
  const std::string name(text_field(params, "name"));
  if (!says(request.header(header_name::name), name)) return mismatch(header_name::name);
  const Json* const tool = tools.find(name);
  if (tool == nullptr) return nullptr;
  for (const mcp::MirroredArgument& argument : mcp::mirrored_arguments(field(*tool, "inputSchema"))) {
    if (!says(request.header(argument.header), argument.text_in(field(params, "arguments"))))
      return mismatch(argument.header);
  }
  return nullptr;
}

class HttpReply : public Reply {
 public:
  /// Says what goes with a response.
  using Framing = std::function<HttpResponse(const Json& response)>;

  HttpReply(std::shared_ptr<HttpExchange> exchange, Framing framing)
      : exchange_(std::move(exchange)), framing_(std::move(framing)) {}

  bool can_send() const override { return exchange_->can_stream(); }
  std::size_t backlog() const override { return exchange_->backlog(); }
  void send(const Json& message) override { exchange_->stream(JsonText(message).text()); }
  void finish(const Json& response) override { exchange_->finish(framing_(response)); }
  void drop() override { exchange_->finish({.status = 202}); }

 private:
  std::shared_ptr<HttpExchange> exchange_;
  Framing framing_;
};

void deliver(Client& client, const Json& message, const std::shared_ptr<HttpExchange>& exchange,
             HttpReply::Framing framing) {
  client.receive(message, std::make_shared<HttpReply>(exchange, std::move(framing)));
}

}  // namespace

HttpResponse HttpEndpoint::error_response(unsigned status, std::string_view reason) const {
  return http_refusal(status, reason);
}

HttpResponse HttpEndpoint::health(const HttpRequest& head) const {
  HttpResponse response =
      json_response(server_->draining ? 503U : 200U, {{"status", server_->draining ? "draining" : "ok"}});
  if (head.method == "HEAD") response.body.clear();
  return response;
}

bool HttpEndpoint::is_too_late(const Json& message) const {
  const Json& params = field(message, "params");
  const bool repeats_call = !stated_version(message).is_null() && !field(params, "requestState").is_null();
  return server_->draining && text_field(message, "method") == "tools/call" && !repeats_call &&
         !server_->tools->follows_earlier_work(text_field(params, "name"));
}

std::optional<HttpResponse> HttpEndpoint::refusal_of(const HttpRequest& head) const {
  // A load balancer's probe has no token, and often no Host. It is answered here so that its body is never read.
  if (head.path() == health_path) return health(head);
  const std::string host = head.header("Host").value_or("");
  if (!is_our_host(host, access_.hosts)) return http_refusal(403, "this Host is not allowed; see --allow-host");
  const std::optional<std::string> origin = head.header("Origin");
  if (origin && !equal_ignoring_case(*origin, "http://" + host) && !is_listed(*origin, access_.origins))
    return http_refusal(403, "this Origin is not allowed; see --allow-origin");
  if (!access_.token.empty() && !bears(head.header("Authorization").value_or(""), access_.token))
    return http_refusal(401, "the bearer token is missing or wrong", {{"WWW-Authenticate", "Bearer"}});

  if (head.path() != endpoint_path) return http_refusal(404, concat("the endpoint is ", endpoint_path));
  if (head.method == "DELETE" && head.header(header_name::session_id)) return std::nullopt;
  if (head.method != "POST") return http_refusal(405, "send each message as a POST", {{"Allow", "POST"}});
  if (http::media_type(head.headers) != "application/json")
    return http_refusal(415, "the Content-Type must be application/json");
  return std::nullopt;
}

void HttpEndpoint::serve(const HttpRequest& request, const std::shared_ptr<HttpExchange>& exchange) {
  if (request.method == "DELETE") {
    serve_in_session(request, nullptr, exchange);
    return;
  }
  Json message;
  try {
    message = mcp::parse_message(request.body);
  } catch (const std::invalid_argument& error) {
    exchange->finish(json_response(400, mcp::error_message(nullptr, code::parse_error, error.what(), {})));
    return;
  }
  const mcp::MessageKind kind = mcp::kind_of(message);
  const bool describes_itself = !stated_version(message).is_null();
  if (kind == mcp::MessageKind::invalid) {
    exchange->finish(json_response(400, refusal_of_shape(message)));
  } else if (kind == mcp::MessageKind::request && !describes_itself && text_field(message, "method") == "initialize") {
    open_session(message, exchange);
  } else if (describes_itself || request.header(header_name::protocol_version) == mcp::modern_version) {
    serve_modern(request, message, exchange);
  } else {
    serve_in_session(request, message, exchange);
  }
}

void HttpEndpoint::serve_modern(const HttpRequest& request, const Json& message,
                                const std::shared_ptr<HttpExchange>& exchange) {
  const bool is_request = mcp::kind_of(message) == mcp::MessageKind::request;
  const Json refusal = is_request ? refusal_of_headers(request, message, *server_->tools) : Json();
  if (!refusal.is_null()) {
    exchange->finish(json_response(400, refusal));
    return;
  }
  if (is_too_late(message)) {
    exchange->finish(draining_refusal());
    return;
  }
  const auto client = std::make_shared<Client>(*server_);
  exchange->on_hang_up([client] { client->close(); });
  deliver(*client, message, exchange, [](const Json& response) {
    return json_response(field(field(response, "error"), "code") == code::method_not_found ? 404U : 200U, response);
  });
}

void HttpEndpoint::open_session(const Json& message, const std::shared_ptr<HttpExchange>& exchange) {
  if (server_->draining) {
    exchange->finish(draining_refusal());
    return;
  }
  if (!sessions_.make_room([](const Client&) { return true; })) {
    exchange->finish(http_refusal(503, "there are too many clients with open requests"));
    return;
  }
  const auto client = std::make_shared<Client>(*server_);
  deliver(*client, message, exchange, [&](const Json& response) {
    if (!client->is_initialized()) return json_response(400, response);
    return json_response(200, response, {{header_name::session_id, sessions_.add(client)}});
  });
}

void HttpEndpoint::serve_in_session(const HttpRequest& request, const Json& message,
                                    const std::shared_ptr<HttpExchange>& exchange) {
  const std::optional<std::string> version = request.header(header_name::protocol_version);
  const std::optional<std::string> id = request.header(header_name::session_id);
  const std::shared_ptr<Client> client = sessions_.use(id.value_or(""));
  if (version && !mcp::is_legacy_version(*version)) {
    exchange->finish(http_refusal(400, concat("a session speaks one of ", join(mcp::legacy_versions, ", "))));
  } else if (!id) {
    exchange->finish(http_refusal(400, "send `initialize` first, and then its Mcp-Session-Id with each message"));
  } else if (!client) {
    const std::string why = misrouting_of(*id, server_->instance).value_or("is unknown");
    exchange->finish(http_refusal(404, concat("this Mcp-Session-Id ", why, ": send `initialize` again")));
  } else if (is_too_late(message)) {
    exchange->finish(
        http_refusal(404, "the server is shutting down, and its sessions end with it: send `initialize` again"));
  } else if (request.method == "DELETE") {
    sessions_.remove(*id);
    client->close();
    exchange->finish({});
  } else {
    // The reply keeps the session in use. A broken connection cancels nothing in this era.
    deliver(*client, message, exchange, [client](const Json& response) { return json_response(200, response); });
  }
}

}  // namespace toolcell::mcp_server
