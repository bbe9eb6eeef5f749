// The decisions of OAuth, and tokens from the harness. login_test.mjs has whole logins.

#include "fixture.hpp"
#include "mcp/oauth/crypto.hpp"
#include "mcp/oauth/protocol.hpp"

namespace toolcell::mcp::oauth {
namespace {

using ::testing::ElementsAre;

http::Url url_of(const std::string& text) { return http::Url::parse(text).value_or(http::Url()); }

TEST(OAuth, TheBearerChallengeIsFoundAmongOthers) {
  const Challenge challenge = read_challenge(
      R"(Basic realm="a, scope=b", scope=c, bearer error=invalid_token,scope = "read \"all\"", DPoP error=d)");
  EXPECT_EQ(std::tie(challenge.error, challenge.scope), std::tuple("invalid_token", R"(read "all")"));
}

TEST(OAuth, PkceGivesTheChallengeOfRfc7636) {
  EXPECT_EQ(sha256_base64url("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"),
            "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
}

TEST(OAuth, MetadataMustBeAboutTheServerOrAFolderAboveIt) {
  const http::Url server = url_of("https://shop.example/api/mcp");
  for (const char* id : {"https://shop.example", "https://SHOP.example:443/api/", "https://shop.example/api/mcp"})
    EXPECT_EQ(read_resource({{"resource", id}}, server).id, id);
  for (const char* id : {"https://bank.example/api/mcp", "https://shop.example/ap", "http://shop.example", ""})
    EXPECT_THROW(read_resource({{"resource", id}}, server), Error) << id;
  EXPECT_EQ(read_resource({{"resource", "http://inside:80"}}, server, "urn:shop").id, "urn:shop");
}

TEST(OAuth, AnAuthorizationServerNeedsHttpsAndItsOwnName) {
  const std::string issuer = "https://id.example/shop";
  EXPECT_THAT(server_metadata_urls(issuer),
              ElementsAre("https://id.example/.well-known/oauth-authorization-server/shop",
                          "https://id.example/.well-known/openid-configuration/shop",
                          "https://id.example/shop/.well-known/openid-configuration"));
  EXPECT_THROW(server_metadata_urls("http://id.example"), Error);
  EXPECT_THROW(default_authorization_server(url_of("http://shop.example/mcp")), Error);
  EXPECT_THROW(read_authorization_server({{"issuer", issuer}, {"token_endpoint", "http://id.example"}}, issuer), Error);
  EXPECT_THROW(read_authorization_server({{"issuer", "https://id.example"}, {"token_endpoint", issuer}}, issuer),
               Error);
}

TEST(OAuth, ARedirectMustHaveTheRightStateAndIssuer) {
  const AuthorizationServer server{.issuer = "https://id.example", .sends_issuer = true};
  const auto read = [&](const std::string& query) { return read_redirect("/back?" + query, server, {.state = "s"}); };
  EXPECT_EQ(read("code=a%2Bb&state=s&iss=https%3A%2F%2Fid.example#").at(0).second, "a+b");
  for (const char* query :
       {"code=a&state=t&iss=https://id.example", "code=a&state=s", "code=a&state=s&iss=https://id.example/"})
    EXPECT_THROW(read(query), Error) << query;
}

TEST(OAuth, ARefreshWithoutANewRefreshTokenKeepsTheOldOne) {
  Login login{.refresh_token = "old"};
  read_tokens({.status = 200, .body = R"({"access_token": "new", "expires_in": "3600"})"}, login, 1000);
  EXPECT_EQ(std::tie(login.access_token, login.refresh_token, login.refresh_at, login.expires_at),
            std::tuple("new", "old", 4540, 4600));
}

using HarnessToken = testing::McpTest;

TEST_F(HarnessToken, IsAskedForAgainWhenItIsRefusedAndIsRedacted) {
  testing::FakeServer fake({"modern", "http", "wants-token"});
  testing::Inbox<McpTokenRequest> asked;
  fake.endpoint().get_token = [&](const McpTokenRequest& request, const auto& reply) {
    asked.add(request);
    reply(request.rejected_token.empty() ? "first-token" : "second-token");
  };
  connect(fake.config);
  EXPECT_EQ(run("text((await tools.mcp__fake__surroundings()).structuredContent.authorization)"), "Bearer [redacted]");
  const McpTokenRequest second = asked.at(1);
  EXPECT_EQ(std::tie(second.server, second.rejected_token, second.scope), std::tuple("fake", "first-token", "notes"));
  client.reset();
}

}  // namespace
}  // namespace toolcell::mcp::oauth
