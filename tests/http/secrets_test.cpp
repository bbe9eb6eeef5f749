#include "http_client/secrets.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/concat.hpp"

namespace toolcell::http {
namespace {

Json redacted(const Secrets& secrets, Json result) {
  secrets.redact(result);
  return result;
}

TEST(Secrets, IncludeEachCookieAndTheValuesOfCredentialFlags) {
  Secrets secrets;
  secrets.add_from_header("Cookie", "sid=first-secret; key=second-secret");
  EXPECT_EQ(redacted(secrets, "first-secret and second-secret"), "[redacted] and [redacted]");
  secrets.add_from_command({"server", "--api-key", "one-key", "--token=two-key", "folder"});
  EXPECT_EQ(secrets.redact_error("one-key two-key folder"), "[redacted] [redacted] folder");
}

TEST(Secrets, IncludeSettingsAmongTheArguments) {
  Secrets secrets;
  secrets.add_from_command({"docker", "-e", "GH_TOKEN=first", "--env=API_KEY=second", "--header",
                            "Authorization: Bearer third", "db://me:f%6Furth@host", "MODE=fifth"});
  EXPECT_EQ(secrets.redact_error("first second third fourth fifth"),
            "[redacted] [redacted] [redacted] [redacted] fifth");
}

TEST(Secrets, AreNeitherAUsersNameNorThePathOfAKey) {
  Secrets secrets;
  secrets.add_from_command({"server", "postgresql://postgres@localhost/db"});
  secrets.add_from_variable("SSH_KEY_PATH", "/keys/deploy");
  EXPECT_EQ(secrets.redact_error("postgres /keys/deploy"), "postgres /keys/deploy");
}

TEST(Secrets, AreNoticedInJsonTextHoweverItIsEscaped) {
  Secrets plain;
  plain.add_secret("plain-secret");
  EXPECT_FALSE(plain.may_be_in(R"({"text":"line\n\"plain\" \u20ac"})"));
  EXPECT_TRUE(plain.may_be_in(R"(["a plain-secret"])"));
  EXPECT_TRUE(plain.may_be_in(R"(["plain\u002dsecret"])"));
  Secrets with_slash;
  with_slash.add_secret("with/a/slash");
  EXPECT_FALSE(with_slash.may_be_in(R"(["with/another/slash"])"));
  EXPECT_TRUE(with_slash.may_be_in(R"(["with\/a\/slash"])"));
}

TEST(Secrets, LeaveTheNamesInADeclaration) {
  Secrets secrets;
  secrets.add_secret("password");
  const auto declaration = [](const char* prose) {
    const Json properties = {{"password", {{"default", prose}}}, {"name", {{"title", prose}}}};
    return Json{{"name", "password_reset"},
                {"description", prose},
                {"inputSchema", {{"properties", properties}, {"required", {"password"}}}}};
  };
  Json declared = declaration("password");
  secrets.redact_declarations(declared);
  EXPECT_EQ(declared, declaration("[redacted]"));
}

TEST(Secrets, ThatAreOrdinaryWordsStayInData) {
  Secrets secrets;
  secrets.add_from_url("postgresql://postgres:postgres@localhost/shop");
  secrets.add_from_variable("DB_PASSWORD", "password");
  secrets.add_from_variable("PROJECT_KEY", "Marketing");
  secrets.add_from_variable("MAX_TOKENS", "10000000");
  const Json data = {{"postgres", "see docs/postgres.md and postgresql.conf"},
                     {"owner", "postgres"},
                     {"password_hint", "Marketing forgot the password of 10000000 users; user: postgres"}};
  EXPECT_EQ(redacted(secrets, data), data);
  EXPECT_EQ(secrets.redact_error("postgresql refused postgres"), "postgresql refused [redacted]");
}

TEST(Secrets, ThatAreOrdinaryWordsAreRedactedWhereTheyReadAsCredentials) {
  Secrets secrets;
  secrets.add_credential("postgres");
  for (const auto& [before, after] : {std::pair("postgresql://postgres:", "@db"),
                                      {"PGPASSWORD=", " psql"},
                                      {R"({"password": ")", R"("})"},
                                      {"--password ", ""},
                                      {"Bearer ", ""}}) {
    EXPECT_EQ(redacted(secrets, concat(before, "postgres", after)), concat(before, "[redacted]", after));
  }
  EXPECT_EQ(redacted(secrets, {{"DB_PASSWORD", "postgres"}}), Json({{"DB_PASSWORD", "[redacted]"}}));
}

TEST(Secrets, ThatAreNoWordsAreRedactedEverywhere) {
  for (const char* credential : {"hunter22", "xKqPzRtW", "correcthorsebattery", "supersecret", "123456789012"}) {
    Secrets secrets;
    secrets.add_credential(credential);
    EXPECT_EQ(redacted(secrets, concat("a", credential, "z")), "a[redacted]z") << credential;
  }
}

TEST(Secrets, IncludeTheLatestTokens) {
  Secrets secrets;
  secrets.add_secret("configured");
  for (std::size_t count = 0; count <= Secrets::max_tokens; ++count) secrets.add_token(concat("token-", count, '!'));
  EXPECT_EQ(redacted(secrets, "configured token-0! token-1! token-256!"), "[redacted] token-0! [redacted] [redacted]");
}

}  // namespace
}  // namespace toolcell::http
