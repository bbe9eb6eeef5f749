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
              "cwd": "/srv", "tool_timeout_sec": 1.5, "autoApprove": [],},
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
  for (const char* text : {R"({"servers": {"a": {"command": "x"}}, "inputs": []})", R"({"a": {"command": "x"}})",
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
      "b": {"type": "sse", "url": "https://b.example"}, "c": {"command": "x"}}})");
  EXPECT_EQ(config.servers.size(), 1);
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("`a` is left out: the variable NOT_SET is not set"),
                                           HasSubstr(R"(`b` is left out: its type is "sse")")));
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
