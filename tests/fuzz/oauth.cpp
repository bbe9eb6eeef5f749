#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "mcp/oauth/protocol.hpp"

namespace toolcell::fuzz {

/// The input is a challenge, a redirect, or any document that an authorization server sends.
void oauth(std::string_view input) {
  using namespace mcp::oauth;
  const std::string text(input);
  const Json document = json_in(input);
  const http::Url shop = http::Url::parse("https://shop.example/mcp").value_or(http::Url());
  const auto require_secure = [](const std::string& address) {
    const std::optional<http::Url> url = http::Url::parse(address);
    require(url && (url->origin.starts_with("https:") || url->is_loopback()), "nothing crosses a network in the clear");
  };

  accepts<Error>([&] { std::ranges::for_each(resource_metadata_urls(shop, read_challenge(input)), require_secure); });
  accepts<Error>([&] {
    const Resource resource = read_resource(document, shop);
    require(http::same_origin(resource.id, shop.text()), "a token is for the server that gets it");
    for (const std::string& issuer : resource.issuers)
      std::ranges::for_each(server_metadata_urls(issuer), require_secure);
  });
  accepts<Error>([&] { require_secure(read_authorization_server(document, "https://id.example").token_endpoint); });
  accepts<Error>([&] {
    require(!read_redirect(text, {}, {.state = "s"}).front().second.empty(), "a redirect that is accepted has a code");
  });
  const http::Response response{.status = 200, .body = text};
  accepts<Error>([&] { require(!read_registration(response, {}, "").id.empty(), "a client has an id"); });
  accepts<Error>([&] {
    Login login{.refresh_token = "old"};
    read_tokens(response, login, 1000);
    require(!login.refresh_token.empty() && login.refresh_at <= login.expires_at, "a login can be refreshed in time");
  });
}

}  // namespace toolcell::fuzz
