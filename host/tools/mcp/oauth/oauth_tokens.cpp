// Tokens by OAuth: performs the requests that protocol.hpp describes, and keeps the login.

#include <ctime>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "http_client/client.hpp"
#include "mcp/oauth/login_file.hpp"
#include "mcp/shared_task.hpp"
#include "mcp/shell_quoted.hpp"
#include "mcp/token_source.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp {
namespace oauth {
namespace {

constexpr std::chrono::seconds request_timeout{30};
/// Longer than another process can hold the lock while it waits for its own request.
constexpr std::chrono::seconds lock_timeout = request_timeout + std::chrono::seconds(10);
constexpr std::chrono::milliseconds lock_retry_pause{20};
constexpr int max_metadata_redirects = 3;

std::int64_t unix_time() { return std::time(nullptr); }

class OAuthTokens final : public TokenSource {
 public:
  OAuthTokens(const McpServer& server, std::shared_ptr<ServerContext> context, std::stop_token stop, bool fresh_login)
      : server_name_(server.name),
        url_(std::get<McpEndpoint>(server.transport).url),
        settings_(std::get<McpEndpoint>(server.transport).oauth.value_or(McpOAuth())),
        context_(std::move(context)),
        stop_(std::move(stop)),
        awaits_login_(fresh_login) {
    context_->secrets().add_secret(settings_.client_secret);
    if (settings_.stores_login && !settings_.client_credentials) file_.emplace(server_name_, url_);
  }

  Awaitable<std::string> token(std::stop_token stop) override {
    if (awaits_login_) co_return "";
    reload();
    if (login_.refresh_at == 0 || unix_time() < login_.refresh_at || !can_refresh()) co_return login_.access_token;
    // Until the token expires nobody waits for its refresh, and if that fails, the next request tries again.
    if (unix_time() < login_.expires_at) {
      refreshing_.start(context_->client().executor, shared_from_this(), refresh(login_.access_token));
    } else {
      co_await refreshing_.join(shared_from_this(), refresh(login_.access_token), stop);
    }
    co_return login_.access_token;
  }

  Awaitable<std::string> replace(std::string rejected, Challenge challenge, std::stop_token stop) override {
    if (awaits_login_) co_return "";
    reload();
    // A refresh that is under way may be that of an earlier token.
    if (refreshing_.is_running()) co_await refreshing_.join(shared_from_this(), refresh(rejected), stop);
    // A refresh cannot add to a token's scope.
    if (login_.access_token == rejected && can_refresh() && !challenge.asks_for_more_scope())
      co_await refreshing_.join(shared_from_this(), refresh(rejected), stop);
    co_return login_.access_token == rejected ? "" : login_.access_token;
  }

  std::string advice(const Challenge& challenge) const override {
    const bool lacks_scope = challenge.asks_for_more_scope();
    std::string text =
        lacks_scope ? concat("it needs a login with the scope \"", challenge.scope, '"') : "it needs an OAuth login";
    if (!why_logged_out_.empty()) text += concat(", because ", why_logged_out_);
    if (settings_.login_command.empty() || settings_.client_credentials) return text;
    return concat(text, ". Run: ", settings_.login_command,
                  lacks_scope ? " --scope " + shell_quoted(challenge.scope) : "");
  }

  bool can_log_in(bool may_ask_user) const override {
    return settings_.client_credentials || (may_ask_user && context_->client().options.on_login);
  }

  Awaitable<> log_in(Challenge challenge, std::stop_token stop) override {
    try {
      co_await logging_in_.join(shared_from_this(), perform_login(std::move(challenge)), stop);
    } catch (const std::runtime_error& error) {
      throw_if_stopped(stop);
      throw unavailable(concat("could not be logged in to: ", error.what()));
    }
  }

 private:
  bool can_refresh() const {
    return settings_.client_credentials ? !login_.token_endpoint.empty() : !login_.refresh_token.empty();
  }

  void adopt(Login login) {
    for (const std::string& secret : {login.access_token, login.refresh_token, login.client.secret})
      context_->secrets().add_token(secret);
    login_ = std::move(login);
  }

  /// Another process may have logged in, refreshed or logged out. Reading the file takes far less than a request.
  void reload() {
    try {
      if (std::optional<Login> stored = file_ ? file_->read_if_changed() : std::nullopt) {
        adopt(std::move(*stored));
        why_logged_out_.clear();
      }
    } catch (const std::runtime_error& error) {
      why_logged_out_ = error.what();
    }
  }

  Awaitable<Descriptor> lock_file() {
    if (!file_) co_return Descriptor();
    for (const Time deadline = Clock::now() + lock_timeout; Clock::now() < deadline;) {
      if (Descriptor lock = file_->lock(/*wait=*/false)) co_return lock;
      co_await sleep_for(lock_retry_pause, stop_);
    }
    throw Error("another process has been refreshing the same login for too long");
  }

  Awaitable<http::Response> fetch(http::Request request, std::stop_token stop) {
    if (!http_) http_.emplace(context_->client().executor);
    request.headers.emplace_back("Accept", "application/json");
    request.max_response_bytes = mebibyte;
    const std::string origin = http::Url::parse(request.url).value_or(http::Url()).origin;
    try {
      co_return co_await http_->fetch(std::move(request), Clock::now() + request_timeout, std::move(stop));
    } catch (const http::Error& error) {
      throw Error(concat("the request to ", origin, " failed: ", error.what()));
    }
  }

  /// This cannot be cancelled: once the request is out, its response may have the only valid refresh token.
  Awaitable<> request_tokens(Login& login, http::FormFields fields) {
    const std::int64_t now = unix_time();
    http::Request request = token_request(login, settings_, std::move(fields), now);
    const std::stop_token unstoppable;
    const http::Response response = co_await fetch(std::move(request), unstoppable);
    read_tokens(response, login, now);
  }

  http::FormFields grant_without_user(const Login& login) const {
    if (!settings_.client_credentials) return {{"grant_type", "refresh_token"}, {"refresh_token", login.refresh_token}};
    if (login.scope.empty()) return {{"grant_type", "client_credentials"}};
    return {{"grant_type", "client_credentials"}, {"scope", login.scope}};
  }

  /// Does nothing if another process has replaced `stale` by the time that we have the lock.
  Awaitable<> refresh(std::string stale) {
    try {
      const Descriptor lock = co_await lock_file();
      reload();
      if (login_.access_token != stale || !can_refresh()) co_return;
      if (file_) file_->check_writable();
      adopt(co_await refreshed(login_));
      save_or_report();
    } catch (const std::runtime_error& error) {
      throw no_token(concat("needs a new token, but the refresh failed: ", error.what()));
    }
  }

  /// After a refusal, the result has the old tokens, or none if they can never be accepted again. The MCP server's
  /// own refusal then leads to a login.
  Awaitable<Login> refreshed(Login login) {
    try {
      http::FormFields grant = grant_without_user(login);
      co_await request_tokens(login, std::move(grant));
      why_logged_out_.clear();
    } catch (const Error& error) {
      if (error.code().empty() || settings_.client_credentials) throw;
      why_logged_out_ = error.what();
      if (error.code() == "invalid_grant" || (error.code() == "invalid_client" && !login.client.redirect_uri.empty()))
        login = {.issuer = login.issuer, .scope = login.scope};
    }
    co_return login;
  }

  /// The new tokens are in memory, so this process can go on even if the others cannot.
  void save_or_report() {
    try {
      if (file_) file_->save(login_);
    } catch (const std::system_error& error) {
      context_->client().diagnose(
          {concat("the refreshed login of MCP server `", server_name_, "` was not saved: ", error.what())});
    }
  }

  /// The first of the documents that exists, or null.
  Awaitable<Json> fetch_metadata(std::vector<std::string> urls) {
    for (std::string& url : urls) {
      http::Response response;
      for (int count = 0; count <= max_metadata_redirects; ++count) {
        http::Request request{.url = url};
        response = co_await fetch(std::move(request), stop_);
        if (!http::same_origin(url, response.redirect_url)) break;
        url = response.redirect_url;
      }
      // The failure may be temporary, so it must not lead to the default endpoints, as missing metadata does.
      if (response.status == 429 || response.status == 500 || response.status >= 503)
        throw Error(concat(url, " answered with the status ", response.status));
      if (Json metadata = message_or_null(response.body); response.is_success() && metadata.is_object())
        co_return metadata;
    }
    co_return nullptr;
  }

  Awaitable<Resource> discover_resource(const http::Url& url, const Challenge& challenge) {
    const Json metadata = co_await fetch_metadata(resource_metadata_urls(url, challenge));
    if (!metadata.is_null()) co_return read_resource(metadata, url, settings_.resource);
    Resource resource{.id = settings_.resource};
    if (resource.id.empty()) resource.id = url.origin + (url.path == "/" ? "" : url.path);
    co_return resource;
  }

  Awaitable<AuthorizationServer> discover_server(const http::Url& url, const Resource& resource) {
    std::string issuer = resource.issuers.empty() ? url.origin : resource.issuers.front();
    const bool is_offered = std::ranges::count(resource.issuers, settings_.issuer) > 0;
    if (!settings_.issuer.empty() && (is_offered || resource.issuers.empty())) issuer = settings_.issuer;
    const Json metadata = co_await fetch_metadata(server_metadata_urls(issuer));
    if (!metadata.is_null()) co_return read_authorization_server(metadata, issuer);
    if (issuer != url.origin) throw Error(concat("its authorization server, ", issuer, ", publishes no metadata"));
    co_return default_authorization_server(url);
  }

  /// A client's id and secret are shown only to the authorization server that they belong to.
  Awaitable<Client> identify_client(const AuthorizationServer& server, const std::string& scope) {
    if (!settings_.client_id.empty() && settings_.issuer.empty() && !login_.issuer.empty() &&
        login_.issuer != server.issuer) {
      throw Error(concat("its authorization server has changed from ", login_.issuer, " to ", server.issuer,
                         R"(; if the client belongs to the new one, give that as "issuer" in the server's "oauth")"));
    }
    if (Client known = known_client(settings_, server); !known.id.empty()) co_return known;
    if (settings_.client_credentials) throw Error("client credentials need a client_id");
    // A login that the user asks for registers anew, in case the old registration is what no longer works.
    if (!awaits_login_ && login_.issuer == server.issuer && login_.client.redirect_uri == settings_.redirect_uri)
      co_return login_.client;
    const http::Response response = co_await fetch(registration_request(server, settings_.redirect_uri, scope), stop_);
    co_return read_registration(response, server, settings_.redirect_uri);
  }

  Awaitable<http::FormFields> ask_user(const AuthorizationServer& server, const Login& login) {
    const Authorization authorization{settings_.redirect_uri, random_hex(32), random_hex(64)};
    const HarnessReply<std::string> reply;
    context_->client().options.on_login({server_name_, authorization_url(server, login, authorization), stop_},
                                        reply.sender(context_->client()));
    const std::optional<std::string> redirected = co_await reply.wait(never, stop_);
    co_return read_redirect(redirected.value_or(""), server, authorization);
  }

  Awaitable<> perform_login(Challenge challenge) {
    if (!settings_.client_credentials && settings_.redirect_uri.empty()) throw Error("it has no redirect_uri");
    {
      // The user should not go through a login that cannot be kept.
      const Descriptor lock = co_await lock_file();
      if (file_) file_->check_writable();
    }
    const http::Url url = http::Url::parse(url_).value_or(http::Url());
    const Resource resource = co_await discover_resource(url, challenge);
    const AuthorizationServer server = co_await discover_server(url, resource);
    reload();
    Login login{.issuer = server.issuer, .token_endpoint = server.token_endpoint, .resource = resource.id};
    login.scope =
        choose_scope(settings_, challenge, resource, server, login_.issuer == server.issuer ? login_.scope : "");
    login.client = co_await identify_client(server, login.scope);
    context_->secrets().add_token(login.client.secret);

    http::FormFields grant = grant_without_user(login);
    if (!settings_.client_credentials) grant = co_await ask_user(server, login);
    co_await request_tokens(login, std::move(grant));
    const Descriptor lock = co_await lock_file();
    adopt(std::move(login));
    if (file_) file_->save(login_);
    awaits_login_ = false;
    why_logged_out_.clear();
  }

  std::string server_name_;
  std::string url_;
  McpOAuth settings_;
  std::shared_ptr<ServerContext> context_;
  std::stop_token stop_;
  /// While this is set, no token is sent.
  bool awaits_login_;
  std::optional<LoginFile> file_;
  Login login_;
  std::string why_logged_out_;
  std::optional<http::Client> http_;
  SharedTask refreshing_;
  SharedTask logging_in_;
};

}  // namespace
}  // namespace oauth

std::shared_ptr<TokenSource> oauth_tokens(const McpServer& server, std::shared_ptr<ServerContext> context,
                                          std::stop_token stop, bool fresh_login) {
  return std::make_shared<oauth::OAuthTokens>(server, std::move(context), std::move(stop), fresh_login);
}

}  // namespace toolcell::mcp

bool toolcell::forget_mcp_login(const McpServer& server) {
  const auto* endpoint = std::get_if<McpEndpoint>(&server.transport);
  if (endpoint == nullptr) return false;
  if (endpoint->url.empty()) return mcp::oauth::LoginFile::remove_all(server.name);
  const mcp::oauth::LoginFile file(server.name, endpoint->url);
  const Descriptor lock = file.lock(/*wait=*/true);
  return file.remove();
}
