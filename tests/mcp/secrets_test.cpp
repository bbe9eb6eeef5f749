#include "mcp/secrets.hpp"

#include <gtest/gtest.h>

#include <toolcell/mcp.hpp>

namespace toolcell::mcp {
namespace {

TEST(Secrets, IncludeEachCookieAndTheValuesOfCredentialFlags) {
  const Secrets cookies({.transport = McpEndpoint{.headers = {{"Cookie", "sid=first-secret; key=second-secret"}}}});
  Json result = "first-secret and second-secret";
  cookies.blank(result);
  EXPECT_EQ(result, "[redacted] and [redacted]");
  const Secrets flags(
      {.transport = McpProgram{.command = {"server", "--api-key", "one-key", "--token=two-key", "folder"}}});
  EXPECT_EQ(flags.blank_in_error("one-key two-key folder"), "[redacted] [redacted] folder");
}

TEST(Secrets, IncludeSettingsAmongTheArguments) {
  const Secrets secrets(
      {.transport = McpProgram{.command = {"docker", "-e", "GH_TOKEN=first", "--env=API_KEY=second", "--header",
                                           "Authorization: Bearer third", "db://me:f%6Furth@host", "MODE=fifth"}}});
  EXPECT_EQ(secrets.blank_in_error("first second third fourth fifth"),
            "[redacted] [redacted] [redacted] [redacted] fifth");
}

TEST(Secrets, AreNeitherAUsersNameNorThePathOfAKey) {
  const Secrets secrets({.transport = McpProgram{.command = {"server", "postgresql://postgres@localhost/db"},
                                                 .variables = {{"SSH_KEY_PATH", "/keys/deploy"}}}});
  EXPECT_EQ(secrets.blank_in_error("postgres /keys/deploy"), "postgres /keys/deploy");
}

TEST(Secrets, LeaveTheNamesInADeclaration) {
  const Secrets secrets({.secrets = {"password"}});
  const auto declaration = [](const char* prose) {
    const Json properties = {{"password", {{"default", prose}}}, {"name", {{"title", prose}}}};
    return Json{{"name", "password_reset"},
                {"description", prose},
                {"inputSchema", {{"properties", properties}, {"required", {"password"}}}}};
  };
  Json blanked = declaration("password");
  secrets.blank_in_declarations(blanked);
  EXPECT_EQ(blanked, declaration("[redacted]"));
}

}  // namespace
}  // namespace toolcell::mcp
