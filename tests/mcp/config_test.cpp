#include <cstdlib>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

McpConfig read(std::string_view text) { return read_mcp_config(ScratchFolder().write("mcp.json", text)); }

std::string refusal_of(std::string_view text) {
  try {
    read(text);
    return "accepted";
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

McpServer declared(const std::string& fields) {
  return read_mcp_declaration(
      parse_json(R"({"type": "mcp", "server_label": "mail", "server_url": "https://mail.example")" + fields + '}'));
}

/// Which of the tools `send` and `read`, of which the second only reads, a filter picks.
std::string picked_by(const McpToolFilter& filter) {
  const ToolSpec reader{.name = "read", .other_fields = parse_json(R"({"annotations": {"readOnlyHint": true}})")};
  return std::string(filter({.name = "send"}) ? "send" : "") + (filter(reader) ? "read" : "");
}

TEST(Config, IsReadAsPeopleSaveItWithItsVariablesExpandedOnce) {
  ::setenv("TICKETS_TOKEN", "${HOME} x", 1);
  const McpConfig config = read(
      "\xEF\xBB\xBF// servers\r\n"
      R"({"mcpServers": {
    "_comment": "ours",
    "notes": {"command": "notes mcp", "args": ["--port", 80, "$HOME", "${"], "env": {"LOG": "${NOT_SET:-warn}", "ON": true},
              "cwd": "/srv", "tool_timeout_sec": "1.5", "autoApprove": [],},
    "off": {"command": "x", "disabled": true},
    "tickets": {"type": "streamable-http", "url": "https://t.example", "headers": {"X": "Bearer ${env:TICKETS_TOKEN}"}}}})");
  ASSERT_EQ(config.servers.size(), 2);
  const auto& notes = std::get<McpProgram>(config.servers[0].transport);
  EXPECT_THAT(notes.command, ElementsAre("notes mcp", "--port", "80", "$HOME", "${"));
  EXPECT_THAT(notes.variables, ElementsAre(Pair("LOG", "warn"), Pair("ON", "true")));
  EXPECT_EQ(notes.folder, "/srv");
  EXPECT_EQ(config.servers[0].call_timeout, 1500ms);
  EXPECT_FALSE(config.servers[0].require_approval);
  EXPECT_THAT(std::get<McpEndpoint>(config.servers[1].transport).headers, ElementsAre(Pair("X", "Bearer ${HOME} x")));
  EXPECT_THAT(config.servers[1].secrets, ElementsAre("${HOME} x"));
}

TEST(Config, MayHaveTheShapesOfOtherClients) {
  for (const char* text :
       {R"({"servers": {"a": {"command": "x"}}, "inputs": []})", R"({"a": {"command": "x"}})",
        R"({"context_servers": {"a": {"command": {"path": "x", "args": []}, "settings": {}}}})",
        R"({"mcpServers": {"a": {"command": "y"}}, "projects": {".": {"mcpServers": {"a": {"command": "x"}}}}})",
        R"({"mcp": {"a": {"type": "local", "command": ["x"]}}})"}) {
    EXPECT_THAT(std::get<McpProgram>(read(text).servers.at(0).transport).command, ElementsAre("x")) << text;
  }
  const McpConfig config = read(R"({"a": {"command": "x", "tools": ["*"], "disabledTools": ["send"]}})");
  EXPECT_EQ(picked_by(config.servers.at(0).allowed_tools), "read");
}

TEST(Config, HeedsAFieldInEachOfItsSpellings) {
  const McpConfig config = read(R"({
      "a": {"command": "x", "disabled_tools": [], "excludeTools": ["send"]},
      "b": {"command": "x", "allowed_tools": ["read", "send"], "includeTools": ["read"]},
      "c": {"command": "x", "env": {"A": "1"}, "environment": {"B": "2"}}})");
  EXPECT_EQ(picked_by(config.servers.at(0).allowed_tools), "read");
  EXPECT_EQ(picked_by(config.servers.at(1).allowed_tools), "read");
  EXPECT_THAT(std::get<McpProgram>(config.servers.at(2).transport).variables,
              ElementsAre(::testing::Pair("A", "1"), ::testing::Pair("B", "2")));
}

TEST(Config, LeavesOutOnlyTheServersThatCannotBeUsedHere) {
  const McpConfig config = read(R"({"mcpServers": {"a": {"command": "${NOT_SET}"},
      "b": {"type": "ws", "url": "https://b.example"}, "d": {"url": ""}, "e": {"url": "${input:key}"},
      "f": {"command": "x", "require_aproval": true}, "g": 7, "c": {"command": "x"}}})");
  EXPECT_EQ(config.servers.size(), 1);
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("`a` is left out: the variable NOT_SET is not set"),
                                           HasSubstr(R"(`b` is left out: its type is "ws")"),
                                           HasSubstr(R"(`d` is left out: its "url" is empty)"),
                                           HasSubstr("`e` is left out: nobody can be asked for ${input:key}"),
                                           HasSubstr(R"(did you mean "require_approval")"),
                                           HasSubstr(R"(server "g" must be an object)")));
}

TEST(Config, PassesVariablesInEachClientsWay) {
  ::setenv("CITY", "Oslo", 1);
  const ScratchFolder folder;
  folder.write("key.txt", "k-0123456789\n");
  const std::string env_file = folder.write(
      ".env", "\xEF\xBB\xBF# why\r\nexport A = one # why\r\nB=\"two\r\n\\\"2\\\"\"\r\nwhat\r\nC='#3'\r\nD=lost");
  const McpConfig config =
      read_mcp_config(folder.write("mcp.json", R"({"a": {"type": "local", "command": "x", "env_vars": ["CITY"],
      "env": {"D": "{env:CITY}", "E": "{file:key.txt}", "F": "$CITY", "G": "pa$SWORD"}, "envFile": ")" +
                                                   env_file + "\"}}"));
  EXPECT_THAT(std::get<McpProgram>(config.servers.at(0).transport).variables,
              ElementsAre(Pair("A", "one"), Pair("B", "two\n\"2\""), Pair("C", "#3"), Pair("CITY", "Oslo"),
                          Pair("D", "Oslo"), Pair("E", "k-0123456789"), Pair("F", "$CITY"), Pair("G", "pa$SWORD")));
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("write ${CITY}"), HasSubstr("line 5 is not NAME=value")));
}

TEST(Config, LeavesOpencodesReferencesAloneInAnotherClientsEntry) {
  const McpConfig config = read(R"({"a": {"command": "x", "args": ["{env:HOME}", "{file:x}"]}})");
  EXPECT_THAT(std::get<McpProgram>(config.servers.at(0).transport).command, ElementsAre("x", "{env:HOME}", "{file:x}"));
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("write ${HOME}"), HasSubstr("{file:x} is passed as it is")));
}

TEST(Config, PassesCredentialsInEachClientsWay) {
  ::setenv("CITY", "Oslo", 1);
  const McpConfig config = read(R"({
      "a": {"baseUrl": "u", "bearer_token_env_var": "CITY", "http_headers": {"X": "1"}, "env_http_headers": {"Y": "CITY"}},
      "b": {"type": "sse", "url": "u", "scopes": ["one"], "oauth": {"clientId": "id", "scope": "two three", "callbackPort": 81}},
      "c": {"url": "u", "auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "${env:CITY}"}},
      "d": {"url": "u", "oauth": false}})");
  const auto endpoint = [&](std::size_t position) {
    return std::get<McpEndpoint>(config.servers.at(position).transport);
  };
  EXPECT_THAT(endpoint(0).headers,
              ElementsAre(Pair("Authorization", "Bearer Oslo"), Pair("X", "1"), Pair("Y", "Oslo")));
  const McpOAuth oauth = endpoint(1).oauth.value_or(McpOAuth());
  EXPECT_EQ(std::tie(oauth.client_id, oauth.redirect_uri), std::tuple("id", "http://localhost:81/callback"));
  EXPECT_THAT(oauth.scopes, ElementsAre("one", "two", "three"));
  EXPECT_TRUE(endpoint(1).sse);
  EXPECT_EQ(endpoint(2).oauth.value_or(McpOAuth()).client_secret, "Oslo");
  EXPECT_FALSE(endpoint(3).oauth);
  EXPECT_THAT(config.warnings, ElementsAre());
}

TEST(Config, OfASessionUsesTheUsersLoginsOnlyIfItSaysSo) {
  const McpConfig config = read_mcp_servers(parse_json(R"({"a": {"url": "u"}, "b": {"url": "u", "oauth": true}})"));
  EXPECT_FALSE(std::get<McpEndpoint>(config.servers.at(0).transport).oauth);
  EXPECT_TRUE(std::get<McpEndpoint>(config.servers.at(1).transport).oauth);
}

TEST(Config, AsksAsCodexsModesSay) {
  for (const auto& [fields, asking] : std::map<std::string, std::string>{
           {R"("default_tools_approval_mode": "prompt")", "sendread"},
           {R"("default_tools_approval_mode": "writes")", "send"},
           {R"("default_tools_approval_mode": "auto")", "send"},
           {R"("default_tools_approval_mode": "prompt", "tools": {"send": {"approval_mode": "approve"}})", "read"},
           {R"("tools": {"read": {"approval_mode": "prompt"}})", "read"}}) {
    EXPECT_EQ(picked_by(read(R"({"a": {"command": "x", )" + fields + "}}").servers.at(0).require_approval), asking)
        << fields;
  }
}

TEST(Config, TakesAStarInATableOfToolsForThoseThatItDoesNotName) {
  const McpConfig config = read(R"({"a": {"command": "x", "tools": {"*": false, "read": true}},
      "b": {"command": "x", "tools": {"*": {"approval_mode": "prompt"}, "read": {"approval_mode": "approve"}}},
      "c": {"command": "x", "isActive": false}})");
  EXPECT_EQ(picked_by(config.servers.at(0).allowed_tools), "read");
  EXPECT_EQ(picked_by(config.servers.at(1).require_approval), "send");
  EXPECT_EQ(config.servers.size(), 2);
}

TEST(Config, OfAProjectIsLoggedInToWithThatWorkspace) {
  const McpConfig config = read(R"({"projects": {".": {"mcpServers": {"a": {"url": "u", "scope": "project"}}}}})");
  const McpOAuth oauth = std::get<McpEndpoint>(config.servers.at(0).transport).oauth.value_or(McpOAuth());
  EXPECT_THAT(oauth.login_command, ::testing::EndsWith(" --workspace ."));
  EXPECT_THAT(oauth.scopes, ElementsAre());
}

TEST(Config, WarnsOfABareVariableUnlessAShellExpandsIt) {
  EXPECT_THAT(read(R"({"a": {"command": ["bash", "-c", "x $ONE"]}, "b": {"command": ["x", "-c", "$TWO"]}})").warnings,
              ElementsAre(HasSubstr("$TWO")));
}

TEST(Config, HeedsTheListsOfServersToUseAndToSkip) {
  const std::string servers = R"("mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}}})";
  for (const std::string list : {R"({"mcp": {"allowed": ["b"]},)", R"({"mcp": {"excluded": ["a"]},)",
                                 R"({"projects": {".": {"disabledMcpServers": ["a"]}},)"}) {
    EXPECT_THAT(read(list + servers).servers, ElementsAre(::testing::Field(&McpServer::name, "b"))) << list;
  }
}

TEST(Config, WarnsOfEachRestrictionOrCredentialThatItDoesNotHonour) {
  for (const auto& [field, name] :
       std::map<std::string, std::string>{{R"("headersHelper": "get-token")", "headersHelper"},
                                          {R"("sandboxEnabled": true)", "sandboxEnabled"},
                                          {R"("trust": false)", "trust"},
                                          {R"("oauth": {"tokenUrl": "u"})", "tokenUrl"},
                                          {R"("env": {"KEY": "1"})", R"("env")"},
                                          {R"("bearer_token_env_var": "NOT_SET")", "NOT_SET"},
                                          {R"("allowTools": [])", "allowTools"},
                                          {R"("yet_unheard_of": false)", "yet_unheard_of"}}) {
    EXPECT_THAT(read(R"({"a": {"url": "u", )" + field + "}}").warnings, ElementsAre(HasSubstr(name)));
  }
  for (const auto& [setting, name] : std::map<std::string, std::string>{
           {R"("permissions": {"deny": ["mcp__a"]})", "permissions.deny"},
           {R"("agent": {"plan": {"tools": {"a_*": false}}})", "agent.*.tools"},
           {R"("disabledMcpjsonServers": ["mail"])", "and so not to mail"},
           {R"("servers": {"b": {"command": "x"}})", R"("servers" are left out)"},
           {R"("projects": {"/no/such": {"mcpServers": {"b": {}}}})", R"("projects" are left out)"}}) {
    EXPECT_THAT(read(R"({"mcpServers": {}, )" + setting + '}').warnings, ElementsAre(HasSubstr(name)));
  }
  const Json servers =
      parse_json(R"({"a": {"command": "${workspaceFolder}/x", "timeout": 5, "autoApprove": ["send"]}})");
  EXPECT_THAT(read_mcp_servers(servers, ".").warnings, ElementsAre());
  EXPECT_THAT(read_mcp_servers(servers, "/usr").warnings, ElementsAre(HasSubstr("not the workspace, /usr")));
}

TEST(Config, NamesAMistakeWithoutShowingACredential) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {R"({"mcpServers": {"a": {}}})", R"(server "a": "command" or "url" is needed)"},
           {R"({"mcpServers": {"a": {"command": "x", "args": "hunter2"}}})", R"("args" must be an array)"},
           {R"({"mcpServers": {"a": {"url": "x", "headers": ["hunter2"]}}})", R"("headers" must be an object)"},
           {R"({"mcpServers": {"a": {"url": "x", "require_aproval": true}}})", R"(did you mean "require_approval")"},
           {"{\"mcpServers\": {\"a\": {\"url\": \"hunter2\n", "line 2"},
           {std::string("\xFF\xFE{\0}\0", 6), "UTF-16"},
           {"```json\n{}\n```", "Markdown fence"},
           {"[]", "mcpServers"}}) {
    EXPECT_THAT(refusal_of(text), AllOf(HasSubstr("mcp.json: "), HasSubstr(cause), Not(HasSubstr("hunter2"))));
  }
}

TEST(Declaration, AsksForApprovalUnlessItSaysOtherwise) {
  EXPECT_EQ(picked_by(declared("").require_approval), "sendread");
  EXPECT_FALSE(declared(R"(, "require_approval": "never")").require_approval);
  EXPECT_EQ(picked_by(declared(R"(, "require_approval": {"never": {"read_only": true}})").require_approval), "send");
  EXPECT_EQ(
      picked_by(
          declared(R"(, "require_approval": {"never": {}, "always": {"tool_names": ["read"]}})").require_approval),
      "read");
  EXPECT_THROW(declared(R"(, "require_approval": {"never": {"names": ["read"]}})"), std::invalid_argument);
}

TEST(Declaration, GivesItsFiltersCallersAndHeaders) {
  const McpServer server = declared(R"(, "allowed_tools": ["send"], "allowed_callers": ["programmatic"],
      "defer_loading": true, "authorization": "${HOME}")");
  EXPECT_EQ(picked_by(server.allowed_tools), "send");
  EXPECT_EQ(server.callers, (Callers{.direct = false, .script = true, .program = true}));
  EXPECT_TRUE(server.defer_loading);
  EXPECT_THAT(std::get<McpEndpoint>(server.transport).headers, ElementsAre(Pair("Authorization", "Bearer ${HOME}")));
  EXPECT_EQ(picked_by(declared(R"(, "allowed_tools": [])").allowed_tools), "");
}

}  // namespace
}  // namespace toolcell::testing
