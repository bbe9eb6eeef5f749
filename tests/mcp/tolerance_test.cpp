// Servers that bend the protocol or have a bad moment, and failures that must name their cause.

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using Tolerance = McpTest;

TEST_F(Tolerance, EachToolIsListedOnceWhateverIsMadeOfIdsCursorsAndCapabilities) {
  for (const char* quirk : {"quotes-ids", "ignores-cursor", "refuses-empty-cursor", "declares-nothing"}) {
    const FakeServer fake({.quirk = quirk});
    const McpListing listing = connect(fake.config);
    EXPECT_THAT(names_in(listing), Contains("pid").Times(1)) << quirk;
    EXPECT_THAT(listing.warnings, Not(Contains(HasSubstr("left out")))) << quirk;
    EXPECT_EQ(outcome("mcp__fake__read_only()"), "read") << quirk;
  }
}

TEST_F(Tolerance, AServerWithoutToolsGetsAWarning) {
  EXPECT_THAT(connect(FakeServer({.quirk = "has-no-tools"}).config).warnings,
              ElementsAre("MCP server `fake` offers no tools"));
  EXPECT_THAT(connect(FakeServer({.quirk = "hides-a-fault"}).config).warnings, ElementsAre(HasSubstr("no database")));
}

TEST_F(Tolerance, AFilterThatNamesNoToolGetsAWarning) {
  FakeServer fake;
  fake.config.expected_tools =
      read_mcp_servers(parse_json(R"({"a": {"command": "x", "disabled_tools": ["pid", "ECHO"]}})"))
          .servers.at(0)
          .expected_tools;
  EXPECT_THAT(connect(fake.config).warnings, Contains(HasSubstr("which a filter names")).Times(1));
}

TEST_F(Tolerance, CallsThatAnExpiredSessionRefusesRunOnceInANewOne) {
  for (const char* transport : {"http", "sse"}) {
    const FakeServer fake({"legacy", transport});
    connect(fake.config);
    EXPECT_EQ(outcome("mcp__fake__forget_session()"), "forgotten");
    EXPECT_EQ(run("text((await Promise.all(Array.from({length: 20}, (_, n) => tools.mcp__fake__echo({n})))).length)"),
              "20");
    EXPECT_EQ(fake.heard(R"("name":"echo")"), 20) << transport;
    EXPECT_EQ(fake.heard(R"("method":"initialize")"), 2) << transport;
  }
}

TEST_F(Tolerance, ACallsOwnErrorHasItSentAgainOnlyIfThatIsAboutTheSession) {
  const FakeServer fake({"legacy", "http"});
  connect(fake.config);
  EXPECT_THAT(outcome("mcp__fake__fail_late({status: 404, message: 'paid, but receipt not found'})"),
              HasSubstr("MCP error -32002"));
  EXPECT_THAT(outcome("mcp__fake__fail_late({status: 400, message: 'clicked, then session id b7 crashed'})"),
              HasSubstr("MCP error -32002"));
  EXPECT_EQ(fake.heard(R"("name":"fail_late")"), 2);
  EXPECT_THAT(outcome("mcp__fake__fail_late({status: 404, message: 'Session not found'})"),
              HasSubstr("has ended the session"));
  EXPECT_EQ(fake.heard(R"("name":"fail_late")"), 4);
}

TEST_F(Tolerance, AnyResponseMayGiveTheSessionANewId) {
  const FakeServer fake({"legacy", "http"});
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__rename_session()"), "renamed");
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  EXPECT_EQ(fake.heard(R"("method":"initialize")"), 1);
}

TEST_F(Tolerance, AStreamIsResumedThroughAGatewaysFailure) {
  const FakeServer fake({"legacy", "http", "shaky-gateway"});
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__interrupt_stream()"), "resumed");
  EXPECT_EQ(outcome("mcp__fake__answer_elsewhere()"), "elsewhere");
}

TEST_F(Tolerance, ABusyServerIsWaitedForOnlyWithinTheDeadline) {
  const FakeServer busy({"modern", "http", "busy"});
  EXPECT_THAT(names_in(connect(busy.config)), Contains("pid"));
  const FakeServer spent({"modern", "http", "busy-for-long"});
  EXPECT_EQ(client->connect({spent.config}).at(0).error,
            "HTTP status 429 from MCP server `fake`: try again in 3600 s (the server said: quota spent)");
}

TEST_F(Tolerance, AServerThatIsMarkedAsSseMaySpeakStreamableHttp) {
  FakeServer fake({"legacy", "http"});
  fake.endpoint().sse = true;
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
}

TEST_F(Tolerance, NoMessageFollowsAnEndpointEventToAnotherOrigin) {
  FakeServer fake({"legacy", "sse", "points-elsewhere"});
  fake.endpoint().sse = true;
  EXPECT_THAT(client->connect({fake.config}).at(0).error, HasSubstr("to another origin, http://localhost:"));
  EXPECT_EQ(fake.heard("method"), 0);
}

TEST_F(Tolerance, AUrlThatServesNeitherTransportIsCalledSo) {
  FakeServer fake({"legacy", "sse", "has-no-stream"});
  EXPECT_EQ(client->connect({fake.config}).at(0).error,
            "HTTP status 405 from MCP server `fake`: neither Streamable HTTP nor HTTP+SSE is served at its URL");
}

TEST_F(Tolerance, AFailureHasTheServersOwnWords) {
  const FakeServer fake({"legacy", "http"});
  connect(fake.config);
  EXPECT_THAT(outcome("mcp__fake__page()"), HasSubstr("but this: <h1>Sign in</h1>"));
  EXPECT_EQ(
      outcome(
          R"(mcp__fake__raw({text: '{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"No","data":"too big"}}'}))"),
      "mcp_protocol_error: MCP error -1 from server `fake`: No: too big");
}

}  // namespace
}  // namespace toolcell::testing
