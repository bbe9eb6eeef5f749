#pragma once

// The requests and responses of OAuth as MCP uses it, without any I/O. Whatever reads a response throws Error.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <toolcell/mcp.hpp>

#include "http_client/message.hpp"
#include "http_client/url.hpp"
#include "mcp/oauth/challenge.hpp"

namespace toolcell::mcp::oauth {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& text, std::string code = "") : std::runtime_error(text), code_(std::move(code)) {}

  /// Set if the authorization server has refused, rather than failed: its own code, such as `invalid_grant`, or else
  /// the HTTP status.
  const std::string& code() const { return code_; }

 private:
  std::string code_;
};

/// What an MCP server says of its authorization (RFC 9728).
struct Resource {
  /// The value of the `resource` parameter (RFC 8707).
  std::string id{};
  std::vector<std::string> issuers{};
  std::vector<std::string> scopes{};
};

/// What an authorization server says of itself (RFC 8414).
struct AuthorizationServer {
  std::string issuer{};
  std::string authorization_endpoint{};
  std::string token_endpoint{};
  std::string registration_endpoint{};
  std::vector<std::string> authentication_methods{};
  bool supports_pkce = true;
  bool offers_offline_access = false;
  bool accepts_metadata_documents = false;
  /// Whether its redirects name it (RFC 9207).
  bool sends_issuer = false;
};

/// toolcell's identity at one authorization server.
struct Client {
  std::string id{};
  std::string secret{};
  /// A `token_endpoint_auth_method`.
  std::string method{};
  /// Set if the client was registered dynamically, with this address.
  std::string redirect_uri{};
};

/// Tokens, with all that it takes to refresh them.
struct Login {
  std::string issuer{};
  std::string token_endpoint{};
  std::string resource{};
  /// What was asked for.
  std::string scope{};
  Client client{};
  std::string access_token{};
  std::string refresh_token{};
  // In seconds since 1970, or 0 if the access token's lifetime is unknown.
  std::int64_t refresh_at = 0;
  std::int64_t expires_at = 0;
};

// Discovery. The URLs are in the order in which to try them.

std::vector<std::string> resource_metadata_urls(const http::Url& server, const Challenge& challenge);
/// An id that the user has configured replaces the one in the metadata.
Resource read_resource(const Json& metadata, const http::Url& server, const std::string& configured_id = "");
std::vector<std::string> server_metadata_urls(const std::string& issuer);
AuthorizationServer read_authorization_server(const Json& metadata, const std::string& issuer);
/// What revision 2025-03-26 assumes of an MCP server that publishes no metadata at all.
AuthorizationServer default_authorization_server(const http::Url& server);

/// The scopes to ask for, separated by spaces. Those of an `earlier` login are kept.
std::string choose_scope(const McpOAuth& settings, const Challenge& challenge, const Resource& resource,
                         const AuthorizationServer& server, const std::string& earlier);

// Registration.

/// The client that needs no registration, or one with an empty id.
Client known_client(const McpOAuth& settings, const AuthorizationServer& server);
http::Request registration_request(const AuthorizationServer& server, const std::string& redirect_uri,
                                   const std::string& scope);
Client read_registration(const http::Response& response, const AuthorizationServer& server,
                         const std::string& redirect_uri);

// Authorization by the user.

/// What one visit to the authorization server must remember.
struct Authorization {
  std::string redirect_uri{};
  std::string state{};
  /// The secret of PKCE (RFC 7636).
  std::string verifier{};
};

std::string authorization_url(const AuthorizationServer& server, const Login& login,
                              const Authorization& authorization);
/// Takes the URL to which the browser was redirected, and gives the fields with which to ask for tokens.
http::FormFields read_redirect(const std::string& url, const AuthorizationServer& server,
                               const Authorization& authorization);

// Tokens. `now` is in seconds since 1970.

http::Request token_request(const Login& login, const McpOAuth& settings, http::FormFields fields, std::int64_t now);
/// Puts the new tokens into `login`.
void read_tokens(const http::Response& response, Login& login, std::int64_t now);

}  // namespace toolcell::mcp::oauth
