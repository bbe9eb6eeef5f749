#include "mcp/oauth/protocol.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "mcp/oauth/crypto.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp::oauth {
namespace {

constexpr std::int64_t assertion_seconds = 300;
/// A token is refreshed this long before it expires, or a tenth of its lifetime if that is shorter.
constexpr std::int64_t refresh_margin_seconds = 60;

bool has(const std::vector<std::string>& list, std::string_view word) { return std::ranges::count(list, word) > 0; }

std::vector<std::string> texts_field(const Json& object, std::string_view name) {
  std::vector<std::string> texts;
  for (const Json& element : elements_of(field(object, name))) texts.emplace_back(text_of(element));
  return texts;
}

std::string without_final_slash(std::string text) {
  if (text.ends_with('/')) text.pop_back();
  return text;
}

/// Codes, secrets and tokens must not cross a network in the clear.
http::Url secure_url(const std::string& text, std::string_view what) {
  std::optional<http::Url> url = http::Url::parse(text);
  if (!url || !(url->origin.starts_with("https:") || url->is_loopback()))
    throw Error(concat(what, " must be an https:// URL, not \"", text, '"'));
  return std::move(*url);
}

std::string optional_endpoint(const Json& metadata, std::string_view name) {
  const std::string text(text_field(metadata, name));
  return text.empty() ? text : secure_url(text, concat("the authorization server's ", name)).text();
}

std::string authentication_method(const AuthorizationServer& server, bool has_secret) {
  if (!has_secret) return "none";
  const std::vector<std::string>& methods = server.authentication_methods;
  return methods.empty() || has(methods, "client_secret_basic") ? "client_secret_basic" : "client_secret_post";
}

std::string refusal(std::string_view what, std::string_view code, std::string_view description) {
  return concat("the authorization server refused ", what, ": ", code, description.empty() ? "" : ": ", description);
}

/// Some servers report an error with the status 200.
Json body_of(const http::Response& response, std::string_view what) {
  Json body = message_or_null(response.body);
  const std::string code(text_field(body, "error"));
  const bool is_outage = response.status == 408 || response.status == 429 || response.status >= 500 ||
                         code == "temporarily_unavailable" || code == "server_error";
  if (!code.empty()) throw Error(refusal(what, code, text_field(body, "error_description")), is_outage ? "" : code);
  if (!response.is_success()) {
    throw Error(concat("the authorization server answered ", what, " with the status ", response.status, ": ",
                       trimmed(response.body)),
                is_outage ? "" : concat(response.status));
  }
  return body;
}

/// Some servers write the number as a string.
std::int64_t lifetime_in(const Json& tokens) {
  const Json& given = field(tokens, "expires_in");
  const std::string digits = plain_text(given);
  std::int32_t seconds = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
  return seconds;
}

}  // namespace

std::vector<std::string> resource_metadata_urls(const http::Url& server, const Challenge& challenge) {
  std::vector<std::string> urls;
  if (!challenge.resource_metadata.empty()) {
    const http::Url named = http::Url::parse(challenge.resource_metadata, server.text()).value_or(http::Url());
    if (named.origin != server.origin) secure_url(named.text(), "the address of its resource metadata");
    urls.push_back(named.text());
  }
  const std::string root = server.origin + "/.well-known/oauth-protected-resource";
  for (const std::string& url : {root + without_final_slash(server.path), root}) {
    if (!has(urls, url)) urls.push_back(url);
  }
  return urls;
}

Resource read_resource(const Json& metadata, const http::Url& server, const std::string& configured_id) {
  Resource resource{std::string(text_field(metadata, "resource")), texts_field(metadata, "authorization_servers"),
                    texts_field(metadata, "scopes_supported")};
  if (!configured_id.empty()) return {configured_id, resource.issuers, resource.scopes};
  // Without this check, a server could have us fetch another server's token and send it here.
  const std::optional<http::Url> named = http::Url::parse(resource.id);
  if (!named || named->origin != server.origin ||
      !(server.path + '/').starts_with(without_final_slash(named->path) + '/'))
    throw Error(concat("its metadata is about another resource, \"", resource.id,
                       R"("; if that is right, give it as "resource" in the server's "oauth")"));
  return resource;
}

std::vector<std::string> server_metadata_urls(const std::string& issuer) {
  const http::Url url = secure_url(issuer, "its authorization server");
  const std::string path = without_final_slash(url.path);
  std::vector<std::string> urls{concat(url.origin, "/.well-known/oauth-authorization-server", path),
                                concat(url.origin, "/.well-known/openid-configuration", path)};
  if (!path.empty()) urls.push_back(concat(url.origin, path, "/.well-known/openid-configuration"));
  return urls;
}

AuthorizationServer read_authorization_server(const Json& metadata, const std::string& issuer) {
  const std::vector<std::string> pkce_methods = texts_field(metadata, "code_challenge_methods_supported");
  AuthorizationServer server{
      .issuer = std::string(text_field(metadata, "issuer")),
      .authorization_endpoint = optional_endpoint(metadata, "authorization_endpoint"),
      .token_endpoint = optional_endpoint(metadata, "token_endpoint"),
      .registration_endpoint = optional_endpoint(metadata, "registration_endpoint"),
      .authentication_methods = texts_field(metadata, "token_endpoint_auth_methods_supported"),
      // Like the official client, we accept a server that lists no methods, since some large providers list none.
      .supports_pkce = pkce_methods.empty() || has(pkce_methods, "S256"),
      .offers_offline_access = has(texts_field(metadata, "scopes_supported"), "offline_access"),
      .accepts_metadata_documents = field(metadata, "client_id_metadata_document_supported") == true,
      .sends_issuer = field(metadata, "authorization_response_iss_parameter_supported") == true};
  if (without_final_slash(server.issuer) != without_final_slash(issuer))
    throw Error(concat("the metadata of ", issuer, " is that of another issuer, \"", server.issuer,
                       R"("; if that is right, give it as "issuer" in the server's "oauth")"));
  if (server.token_endpoint.empty()) throw Error(concat("the metadata of ", issuer, " has no token_endpoint"));
  return server;
}

AuthorizationServer default_authorization_server(const http::Url& server) {
  secure_url(server.origin, "its authorization server");
  return {server.origin, server.origin + "/authorize", server.origin + "/token", server.origin + "/register"};
}

std::string choose_scope(const McpOAuth& settings, const Challenge& challenge, const Resource& resource,
                         const AuthorizationServer& server, const std::string& earlier) {
  // Configured scopes replace what the server suggests, but not what it says that a request lacks.
  std::string wanted = join(settings.scopes, " ");
  if (wanted.empty() || challenge.asks_for_more_scope()) wanted += ' ' + challenge.scope;
  if (trimmed(wanted).empty()) wanted = join(resource.scopes, " ");
  if (!wanted.empty() && server.offers_offline_access && !settings.client_credentials) wanted += " offline_access";
  std::vector<std::string> scopes;
  std::istringstream words(concat(earlier, ' ', wanted));
  for (std::string word; words >> word;) {
    if (!has(scopes, word)) scopes.push_back(word);
  }
  return join(scopes, " ");
}

Client known_client(const McpOAuth& settings, const AuthorizationServer& server) {
  if (settings.client_id.empty()) {
    return {.id = server.accepts_metadata_documents ? settings.client_metadata_url : "", .method = "none"};
  }
  if (!settings.issuer.empty() && without_final_slash(settings.issuer) != without_final_slash(server.issuer))
    throw Error(concat("its authorization server is ", server.issuer, ", but the client belongs to ", settings.issuer));
  if (!settings.private_key.empty()) return {.id = settings.client_id, .method = "private_key_jwt"};
  return {.id = settings.client_id, .method = authentication_method(server, !settings.client_secret.empty())};
}

http::Request registration_request(const AuthorizationServer& server, const std::string& redirect_uri,
                                   const std::string& scope) {
  if (server.registration_endpoint.empty()) {
    throw Error(concat(server.issuer,
                       " does not let clients register themselves; register one there, and give its "
                       R"("client_id" in the server's "oauth")"));
  }
  const bool needs_secret = !server.authentication_methods.empty() && !has(server.authentication_methods, "none");
  const bool is_web = redirect_uri.starts_with("https:");
  Json client = {{"client_name", "toolcell"},
                 {"application_type", is_web ? "web" : "native"},
                 {"redirect_uris", Json::array({redirect_uri})},
                 {"grant_types", Json::array({"authorization_code", "refresh_token"})},
                 {"response_types", Json::array({"code"})},
                 {"token_endpoint_auth_method", authentication_method(server, needs_secret)}};
  if (!scope.empty()) client["scope"] = scope;
  return {.method = "POST",
          .url = server.registration_endpoint,
          .headers = {{"Content-Type", "application/json"}},
          .body = JsonText(client).release()};
}

Client read_registration(const http::Response& response, const AuthorizationServer& server,
                         const std::string& redirect_uri) {
  const Json body = body_of(response, "the registration");
  Client client{std::string(text_field(body, "client_id")), std::string(text_field(body, "client_secret")),
                std::string(text_field(body, "token_endpoint_auth_method")), redirect_uri};
  if (client.id.empty()) throw Error("the authorization server's answer to the registration has no client_id");
  const std::vector<std::string>& methods = server.authentication_methods;
  if (client.method.empty() && methods == std::vector<std::string>{"none"}) client.method = "none";
  if (client.method.empty()) client.method = authentication_method(server, !client.secret.empty());
  return client;
}

std::string authorization_url(const AuthorizationServer& server, const Login& login,
                              const Authorization& authorization) {
  const std::string& endpoint = server.authorization_endpoint;
  if (endpoint.empty()) throw Error(concat(server.issuer, " has no authorization_endpoint"));
  if (!server.supports_pkce) throw Error(concat(server.issuer, " does not support PKCE with S256"));
  http::FormFields fields{{"response_type", "code"},
                          {"client_id", login.client.id},
                          {"redirect_uri", authorization.redirect_uri},
                          {"state", authorization.state},
                          {"code_challenge", sha256_base64url(authorization.verifier)},
                          {"code_challenge_method", "S256"},
                          {"resource", login.resource}};
  if (!login.scope.empty()) fields.emplace_back("scope", login.scope);
  // OpenID Connect ignores this scope unless the user is asked for consent.
  if (is_in(concat(' ', login.scope, ' '), "offline_access")) fields.emplace_back("prompt", "consent");
  return concat(endpoint, endpoint.find('?') == std::string::npos ? '?' : '&', http::encode_form(fields));
}

http::FormFields read_redirect(const std::string& url, const AuthorizationServer& server,
                               const Authorization& authorization) {
  if (url.empty()) throw Error("the login was cancelled");
  const http::FormFields fields = http::query_fields(url);
  const auto value_of = [&](std::string_view name) { return http::find_header(fields, name).value_or(""); };
  if (value_of("state") != authorization.state)
    throw Error("the address that came back does not belong to this login: its `state` differs");
  // This is checked before an error is believed, and as a plain string (RFC 9207).
  if ((server.sends_issuer || !value_of("iss").empty()) && value_of("iss") != server.issuer)
    throw Error(concat("the answer should come from ", server.issuer, ", but its `iss` is \"", value_of("iss"), '"'));
  if (!value_of("error").empty()) throw Error(refusal("the login", value_of("error"), value_of("error_description")));
  if (value_of("code").empty()) throw Error("the address that came back has no `code`");
  return {{"code", value_of("code")},
          {"code_verifier", authorization.verifier},
          {"grant_type", "authorization_code"},
          {"redirect_uri", authorization.redirect_uri}};
}

http::Request token_request(const Login& login, const McpOAuth& settings, http::FormFields fields, std::int64_t now) {
  const Client& client = login.client;
  // A configured secret is not copied into the login, and so not into its file.
  const std::string& secret = client.id == settings.client_id ? settings.client_secret : client.secret;
  http::Headers headers{{"Content-Type", "application/x-www-form-urlencoded"}};
  fields.emplace_back("resource", login.resource);
  if (client.method == "client_secret_basic") {
    const std::string pair = concat(http::percent_encoded(client.id), ':', http::percent_encoded(secret));
    headers.emplace_back("Authorization", "Basic " + to_base64(pair));
  } else {
    fields.emplace_back("client_id", client.id);
  }
  if (client.method == "client_secret_post") fields.emplace_back("client_secret", secret);
  if (client.method == "private_key_jwt") {
    const Json claims = {{"iss", client.id},      {"sub", client.id}, {"aud", login.issuer},
                         {"jti", random_hex(32)}, {"iat", now},       {"exp", now + assertion_seconds}};
    fields.emplace_back("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    fields.emplace_back("client_assertion", signed_jwt(claims, settings.private_key));
  }
  // A code or a refresh token that is used twice may get the whole login revoked.
  return {"POST", login.token_endpoint, std::move(headers), http::encode_form(fields), /*repeatable=*/false};
}

void read_tokens(const http::Response& response, Login& login, std::int64_t now) {
  const Json body = body_of(response, "the request for a token");
  const std::string_view access_token = text_field(body, "access_token");
  if (access_token.empty()) throw Error("the authorization server's answer has no access_token");
  login.access_token = access_token;
  // Without a new refresh token, the old one stays good.
  if (const std::string_view rotated = text_field(body, "refresh_token"); !rotated.empty())
    login.refresh_token = rotated;
  const std::int64_t lifetime = lifetime_in(body);
  login.expires_at = lifetime > 0 ? now + lifetime : 0;
  login.refresh_at = lifetime > 0 ? login.expires_at - std::min(refresh_margin_seconds, lifetime / 10) : 0;
}

}  // namespace toolcell::mcp::oauth
