// What holds in both eras and on every transport, then what is particular to each transport.

#include <csignal>
#include <cstdlib>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;

class AnyServer : public McpTest, public ::testing::WithParamInterface<FakeKind> {
 protected:
  FakeServer fake{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Of, AnyServer,
                         ::testing::Values(FakeKind{"legacy", "stdio"}, FakeKind{"modern", "stdio"},
                                           FakeKind{"legacy", "http"}, FakeKind{"modern", "http"},
                                           FakeKind{"legacy", "sse"}),
                         [](const auto& kind) { return kind.param.era + '_' + kind.param.transport; });

TEST_P(AnyServer, GivesScriptsTheToolsOfEveryPage) {
  const McpListing listing = connect(fake.config);
  EXPECT_THAT(names_in(listing), IsSupersetOf({"echo", "read-only", "interrupt_stream"}));
  EXPECT_EQ(listing.tools.at(0).name_space_description, "For tests.");
  EXPECT_EQ(run("text(JSON.stringify(await tools.mcp__fake__echo({n: 1})))"),
            R"({"content":[{"type":"text","text":"{\"n\":1}"}],"structuredContent":{"n":1}})");
  EXPECT_EQ(run("text(await tools.mcp__fake__echo({n: 1}))"), R"({"structuredContent":{"n":1}})");
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  EXPECT_EQ(run(R"(const all = await Promise.all(Array.from({length: 200}, (_, n) => tools.mcp__fake__echo({n})));
                   text(all.every((result, n) => result.structuredContent.n === n)))"),
            "true");
}

TEST_P(AnyServer, TellsAToolsRefusalFromAFaultAndChecksWhatItCan) {
  EXPECT_THAT(connect(fake.config).warnings, Contains(HasSubstr("mcp__fake__odd_schema")));
  EXPECT_EQ(run("text((await tools.mcp__fake__refuse()).isError)"), "true");
  EXPECT_EQ(outcome("mcp__fake__fault()"), "mcp_protocol_error: MCP error -32050 from server `fake`: the disk is full");
  EXPECT_EQ(session.call("mcp__fake__fault").error.value_or(ToolError("")).number(), -32050);
  EXPECT_THAT(outcome("mcp__fake__echo({n: 'one'})"), StartsWith("invalid_arguments"));
  EXPECT_THAT(outcome("mcp__fake__wrong_shape()"), StartsWith("invalid_result"));
  EXPECT_EQ(outcome("mcp__fake__odd_schema({n: 1})"), "ran");
}

TEST_P(AnyServer, HasAResultRefusedThatTheCellCouldNotHold) {
  session = host.open_session({.cells = {.limits = {.memory_bytes = 8 * mebibyte}}});
  connect(fake.config);
  EXPECT_THAT(outcome("mcp__fake__large({mebibytes: 9})"),
              StartsWith("limit: MCP server `fake` sent too much: the results on their way to the script exceeded"));
  EXPECT_EQ(run("text((await tools.mcp__fake__large({mebibytes: 1})).content[0].text.length)"), "1048576");
}

TEST_P(AnyServer, ReportsProgressWithItsCall) {
  connect(fake.config);
  const std::string cell = begin("mcp__fake__progress()");
  EXPECT_EQ(outcome_of(cell), "done");
  EXPECT_EQ(progress.at(0).message, "step 1");
  const McpProgress last = progress.at(1);
  EXPECT_EQ(std::tie(last.server, last.call.cell_id, last.progress, last.total), std::tuple("fake", cell, 2, 2));
}

TEST_P(AnyServer, HasItsQuestionAnsweredWithTheDefaultsFilledIn) {
  connect(fake.config);
  const std::string cell = begin("mcp__fake__ask()");
  const Question question = questions.at(0);
  EXPECT_EQ(question.asked.server, "fake");
  EXPECT_EQ(question.asked.message, "Which colour?");
  EXPECT_EQ(question.asked.calls.at(0).cell_id, cell);
  question.reply({McpAnswer::Action::accept, {{"colour", "red"}}});
  EXPECT_EQ(outcome_of(cell), R"({"action":"accept","content":{"colour":"red","count":3}})");
}

TEST_P(AnyServer, KeepsACellFromYieldingWhileItsQuestionIsOpen) {
  connect(fake.config);
  const std::string cell = begin("mcp__fake__ask()");
  const Question question = questions.at(0);
  std::future<Observation> seen = session.async_wait(cell, {.yield_time = 1ms}, boost::asio::use_future);
  EXPECT_EQ(seen.wait_for(50ms), std::future_status::timeout);
  question.reply({});
  seen.wait();
}

TEST_P(AnyServer, HasItsQuestionWithdrawnWhenTheCallEnds) {
  connect(fake.config);
  const std::string cell = begin("mcp__fake__ask()");
  const Question question = questions.at(0);
  session.terminate(cell);
  wait_until([&] { return question.asked.stop.stop_requested(); });
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  client.reset();
  question.reply({});
}

TEST_P(AnyServer, IsToldOfACancelledCall) {
  connect(fake.config);
  const std::string cell = begin("mcp__fake__wait()");
  fake.wait_to_hear(R"("name":"wait")");
  session.terminate(cell);
  const bool by_closing = GetParam().era == "modern" && GetParam().transport == "http";
  fake.wait_to_hear(by_closing ? R"({"closed":"wait"})" : "notifications/cancelled");
  EXPECT_EQ(fake.heard("notifications/cancelled"), by_closing ? 0 : 1);
}

TEST_P(AnyServer, ChangesItsToolsForLaterCellsOnly) {
  connect(fake.config);
  const std::string earlier = session
                                  .exec(R"(yield_control(); await tools.mcp__fake__ask();
      text(["mcp__fake__added" in tools, "mcp__fake__refuse" in tools]))",
                                        {.yield_time = forever})
                                  .cell_id;
  EXPECT_EQ(outcome("mcp__fake__change()"), "changed");
  EXPECT_THAT(names_in(listings.at(0)), AllOf(Contains("added"), Not(Contains("refuse"))));
  EXPECT_EQ(outcome("mcp__fake__added()"), "new");
  EXPECT_EQ(run("text('mcp__fake__refuse' in tools)"), "false");
  questions.at(0).reply({});
  EXPECT_EQ(outcome_of(earlier), "[false,true]");
}

TEST_P(AnyServer, FailsACallThatItDoesNotAnswerInTime) {
  fake.config.call_timeout = 100ms;
  connect(fake.config);
  EXPECT_THAT(outcome("mcp__fake__wait()"), StartsWith("mcp_timeout: MCP server `fake` did not answer tools/call"));
}

TEST_P(AnyServer, FailsItsOpenCallsAndLosesItsToolsWhenDisconnected) {
  connect(fake.config);
  const std::string cell = begin("mcp__fake__wait()");
  fake.wait_to_hear(R"("name":"wait")");
  EXPECT_TRUE(client->disconnect("fake"));
  EXPECT_THAT(outcome_of(cell), StartsWith("mcp_unavailable: MCP server `fake` has been disconnected"));
  EXPECT_TRUE(session.tools().empty());
  EXPECT_FALSE(client->disconnect("fake"));
}

TEST_P(AnyServer, MayPrintAnythingBeforeItsResponse) {
  connect(fake.config);
  for (const std::string text :
       {"ping", R"({"jsonrpc":"2.0","id)", R"({"level":"debug","id":ID,"sent":{"jsonrpc":"2.0"}})",
        R"({"jsonrpc":"2.0","id":ID,"method":"tools/ca)"}) {
    EXPECT_EQ(outcome("mcp__fake__noisy({text: '" + text + "'})"), "heard") << text;
  }
}

TEST_P(AnyServer, FailsTheCallThatItAnswersWithNonsense) {
  connect(fake.config);
  for (const std::string text :
       {R"({"jsonrpc":"2.0","id":ID,"result":7})", R"({"jsonrpc":"2.0","id":ID})",
        R"({"jsonrpc":"2.0","id":ID,"result":{"resultType":"odd"}})",
        R"({"jsonrpc":"2.0","id":ID,"result":{"content":"hi"}})", R"({"jsonrpc":"2.0","id":ID,"result":{"n":NaN}})"}) {
    EXPECT_THAT(outcome("mcp__fake__raw({text: '" + text + "'})"), StartsWith("mcp_bad_response: MCP server `fake`"));
    EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  }
  EXPECT_EQ(
      outcome(R"(mcp__fake__raw({text: '[{"jsonrpc":"2.0","id":ID,"result":{"content":[{"text":"\\ud800"}]}}]'}))"),
      "\uFFFD");
}

using Stdio = McpTest;

TEST_F(Stdio, AServerThatIsKilledFailsItsOwnCallsAndIsRestartedWithoutThem) {
  FakeServer fake;
  const FakeServer other({}, "other");
  fake.program().variables["API_TOKEN"] = "sk-0123456789";
  client->connect({fake.config, other.config});
  const std::string bystander = begin("mcp__other__ask()");
  const std::string waiting = begin("mcp__fake__wait()");
  fake.wait_to_hear(R"("name":"wait")");

  const auto killed = AllOf(StartsWith("mcp_unavailable: MCP server `fake` exited with code 137"),
                            EndsWith("last words, with [redacted]"));
  EXPECT_THAT(outcome("mcp__fake__die()"), killed);
  EXPECT_THAT(outcome_of(waiting), killed);
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  EXPECT_EQ(fake.heard(R"("name":"wait")"), 1);
  questions.at(0).reply({McpAnswer::Action::decline});
  EXPECT_EQ(outcome_of(bystander), R"({"action":"decline"})");
}

TEST_F(Stdio, AServerThatHangsIsRestartedWhileOthersGoOn) {
  FakeServer fake;
  const FakeServer other({}, "other");
  fake.config.call_timeout = 300ms;
  client->connect({fake.config, other.config});
  const std::string frozen = begin("mcp__fake__freeze()");
  fake.wait_to_hear(R"("name":"freeze")");
  EXPECT_EQ(outcome("mcp__other__read_only()"), "read");
  EXPECT_THAT(outcome_of(frozen), StartsWith("mcp_timeout"));
  wait_until([&] { return outcome("mcp__fake__read_only()") == "read"; });
  EXPECT_EQ(fake.heard(R"("name":"freeze")"), 1);
}

TEST_F(Stdio, AFloodOfStderrHoldsNothingUpAndIsNotKept) {
  const FakeServer fake;
  connect(fake.config);
  const std::string endless = begin("mcp__fake__flood({stream: 'stderr', mebibytes: 1e9})");
  EXPECT_EQ(outcome("mcp__fake__flood({stream: 'stderr', mebibytes: 20})"), "flooded");
  client->disconnect("fake");
  const std::string error = outcome_of(endless);
  EXPECT_THAT(error, EndsWith("xxxx"));
  EXPECT_LT(error.size(), 2200);
}

TEST_F(Stdio, AResultReachesTheScriptAsItWasWritten) {
  const FakeServer fake;
  connect(fake.config);
  // A tree would have rounded the number.
  EXPECT_EQ(run(R"(const result = '{ "_meta": {}, "structuredContent": {"n": 123456789012345678901234567890} }';
                   await tools.mcp__fake__raw({text: `{"result": ${result}, "jsonrpc": "2.0", "id": ID}`}))"),
            "");
  EXPECT_EQ(run(R"(text(load("@1.1.exact")))"),
            R"({"content":[],"structuredContent":{"n":"123456789012345678901234567890"}})");
}

TEST_F(Stdio, AnEndlessMessageIsRefused) {
  const FakeServer fake;
  connect(fake.config);
  EXPECT_THAT(outcome("mcp__fake__flood({stream: 'stdout', mebibytes: 1e9})"), HasSubstr("a message of over 64 MiB"));
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
}

TEST_F(Stdio, ServersThatCannotStartSayWhyAndHarmNoOther) {
  const FakeServer ancient({.quirk = "ancient"}, "ancient");
  const FakeServer fake;
  const auto all = client->connect({{"missing", McpProgram{{"no-such-program"}}},
                                    {"broken", McpProgram{{"sh", "-c", "echo no database >&2; exit 3"}}},
                                    {.name = "mute", .transport = McpProgram{{"sleep", "600"}}, .start_timeout = 100ms},
                                    ancient.config,
                                    fake.config});
  EXPECT_THAT(all.at(0).error, StartsWith("MCP server `missing` did not start: cannot run no-such-program"));
  EXPECT_EQ(all.at(1).error, "MCP server `broken` exited with code 3. The end of its log:\nno database");
  EXPECT_EQ(all.at(2).error, "MCP server `mute` did not answer initialize in time");
  EXPECT_THAT(all.at(3).error, HasSubstr(R"(only "2023-01-01")"));
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
}

TEST_F(Stdio, AServerThatFailsItsFirstStartIsTriedAgain) {
  FakeServer fake;
  std::vector<std::string>& command = fake.program().command;
  command.insert(command.begin(), {"sh", "-c", R"([ -e "$0" ] && exec "$@")", fake.folder.path() / "database"});
  EXPECT_THAT(client->connect({fake.config}).at(0).error, HasSubstr("exited with code 1"));
  fake.folder.write("database", "");
  EXPECT_EQ(listings.at(0).error, "");
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
}

TEST_F(Stdio, ServersStartSideBySide) {
  FakeServer first({}, "first");
  const FakeServer second({}, "second");
  std::vector<std::string>& command = first.program().command;
  command.insert(command.begin(),
                 {"sh", "-c", R"(until [ -s "$0" ]; do sleep 0.01; done; exec "$@")", second.folder.path() / "heard"});
  EXPECT_EQ(client->connect({first.config, second.config}).at(0).error, "");
}

TEST_F(Stdio, LegacyServersWithQuirksWork) {
  for (const char* quirk : {"exits-at-discover", "ignores-discover", "repeats-cursor"}) {
    const FakeServer fake({.quirk = quirk});
    EXPECT_THAT(names_in(connect(fake.config)), Contains("pid").Times(1)) << quirk;
    EXPECT_EQ(outcome("mcp__fake__read_only()"), "read") << quirk;
  }
}

TEST_F(Stdio, AServerGetsOnlyItsOwnVariablesAndCannotRepeatItsCredentials) {
  ::setenv("HARNESS_ONLY", "1", 1);
  FakeServer fake;
  fake.program().variables = {{"LOG_LEVEL", "everything"}, {"API_TOKEN", "sk-0123456789"}};
  connect(fake.config);
  EXPECT_EQ(run(R"(const seen = (await tools.mcp__fake__surroundings()).structuredContent;
                   text([seen.LOG_LEVEL, seen.API_TOKEN, "PATH" in seen, "HARNESS_ONLY" in seen]))"),
            R"(["everything","[redacted]",true,false])");
}

TEST_F(Stdio, AServerThatWillNotStopIsGoneWithTheClient) {
  const FakeServer fake({.quirk = "stubborn"});
  connect(fake.config);
  const int pid = std::stoi(outcome("mcp__fake__pid()"));
  client.reset();
  EXPECT_EQ(::kill(pid, 0), -1);
}

TEST_F(Stdio, ASessionsServerIsUnseenByOthersAndKeepsToItsRules) {
  FakeServer fake;
  fake.config.allowed_tools = [](const ToolSpec& spec) { return spec.name == "echo" || spec.name == "pid"; };
  fake.config.require_approval = [](const ToolSpec& spec) { return spec.name == "pid"; };
  McpClient own(host, session);
  EXPECT_THAT(names_in(own.connect({fake.config}).at(0)), ElementsAre("echo", "pid"));
  EXPECT_EQ(outcome("mcp__fake__echo()"), "{}");
  EXPECT_THAT(outcome("mcp__fake__pid()"), StartsWith("rejected"));
  EXPECT_TRUE(host.open_session().tools().empty());
}

TEST_F(Stdio, AClientWithoutAHandlerRefusesQuestions) {
  const FakeServer legacy({"legacy"}, "legacy");
  const FakeServer modern({"modern"}, "modern");
  McpClient plain(host);
  plain.connect({legacy.config, modern.config});
  EXPECT_EQ(outcome("mcp__legacy__ask()"), "-32601");
  EXPECT_THAT(outcome("mcp__modern__ask()"), HasSubstr("which this client does not offer"));
  EXPECT_EQ(legacy.heard("elicitation"), 0);
}

TEST(OwnExecutor, NeedNotRunForServersToConnect) {
  const FakeServer fake;
  boost::asio::io_context context;
  McpClient client(Host({.executor = context.get_executor(), .spares = 0}));
  EXPECT_THAT(names_in(client.connect({fake.config}).at(0)), Contains("echo"));

  std::vector<McpListing> again;
  client.async_connect({fake.config}, [&](std::vector<McpListing> all) { again = std::move(all); });
  while (again.empty()) context.run_one();
  EXPECT_THAT(names_in(again.at(0)), Contains("echo"));
}

TEST_F(Stdio, CancellingAConnectStopsTheServersThatAreStillStarting) {
  const FakeServer fake;
  const McpServer mute{.name = "mute", .transport = McpProgram{{"sleep", "600"}}, .start_timeout = forever};
  boost::asio::cancellation_signal signal;
  auto listed =
      client->async_connect({fake.config, mute}, bind_cancellation_slot(signal.slot(), boost::asio::use_future));
  wait_until([&] { return outcome("mcp__fake__read_only()") == "read"; });
  signal.emit(boost::asio::cancellation_type::terminal);
  EXPECT_EQ(listed.get().at(1).error, "MCP server `mute` has been disconnected");
  EXPECT_FALSE(client->disconnect("mute"));
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
}

TEST(Diagnostics, TakeWhatAHandlerThrows) {
  const FakeServer fake;
  Inbox<std::string> reported;
  const Host host({.spares = 0, .on_diagnostic = [&](const Diagnostic& fault) { reported.add(fault.message); }});
  Session session = host.open_session();
  McpClient client(host, {.on_elicitation = [](const auto&, const auto&) { throw std::logic_error("no terminal"); }});
  client.connect({fake.config});
  session.exec("yield_control(); await tools.mcp__fake__ask()", {.yield_time = forever});
  EXPECT_THAT(reported.at(0), HasSubstr("no terminal"));
}

using Http = McpTest;

TEST_F(Http, RepeatsMarkedArgumentsInHeadersAndLeavesOutAToolWithABadMark) {
  const FakeServer fake({"modern", "http"});
  const McpListing listing = connect(fake.config);
  EXPECT_THAT(names_in(listing), Not(Contains("bad_route")));
  EXPECT_THAT(listing.warnings, Contains(HasSubstr(R"(the tool "bad_route" of MCP server `fake` is left out)")));
  EXPECT_EQ(outcome("mcp__fake__routed({zone: 'west', size: 4})"), R"(["west","4"])");
  EXPECT_EQ(outcome(R"(mcp__fake__routed({zone: 'a\r\nb'}))"), R"(["=?base64?YQ0KYg==?=",null])");
}

TEST_F(Http, NeverResendsACallWhoseConnectionIsClosed) {
  const FakeServer fake({"legacy", "http"});
  connect(fake.config);
  EXPECT_THAT(outcome("mcp__fake__hang_up()"), StartsWith("mcp_unavailable: MCP server `fake` gave no response"));
  EXPECT_EQ(fake.heard(R"("name":"hang_up")"), 1);
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
}

TEST_F(Http, ResumesALegacyStreamRenewsALostSessionAndEndsIt) {
  const FakeServer fake({"legacy", "http"});
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__interrupt_stream()"), "resumed");
  EXPECT_EQ(outcome("mcp__fake__forget_session()"), "forgotten");
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  client.reset();
  fake.wait_to_hear("DELETE");
}

TEST_F(Http, KeepsHeaderValuesOutOfErrorsAndCredentialsOutOfResults) {
  FakeServer fake({"modern", "http"});
  fake.endpoint().headers = {{"Authorization", "Bearer sk-0123456789"}, {"X-Tenant", "north-wing"}};
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__deny()"),
            "mcp_http_error: HTTP status 401 from MCP server `fake`: bad token [redacted] for [redacted]");
  EXPECT_EQ(run(R"(const seen = (await tools.mcp__fake__surroundings()).structuredContent;
                   text([seen.authorization, seen["x-tenant"]]))"),
            R"(["Bearer [redacted]","north-wing"])");
}

TEST_F(Http, RefusesAHeaderThatWouldBecomeTwo) {
  FakeServer fake({"modern", "http"});
  fake.endpoint().headers = {{"X-Tenant", "a\r\nX-Role: b"}};
  EXPECT_EQ(client->connect({fake.config}).at(0).error,
            "MCP server `fake` cannot be reached: the header X-Tenant has a line break or control character");
}

TEST_F(Http, FollowsARedirectionOnlyWithinItsOrigin) {
  FakeServer fake({"modern", "http"});
  fake.endpoint().url = fake.folder.read("url") + "/elsewhere";
  EXPECT_THAT(client->connect({fake.config}).at(0).error,
              AllOf(StartsWith("HTTP status 307"), HasSubstr("/mcp; if that is the server")));
  EXPECT_EQ(fake.heard("method"), 0);
  for (const char* path : {"/moved", "/gone"}) {
    fake.endpoint().url = fake.folder.read("url") + path;
    connect(fake.config);
    EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  }
}

TEST_F(Http, VerifiesCertificates) {
  const FakeServer fake({"modern", "https"});
  EXPECT_THAT(client->connect({fake.config}).at(0).error, HasSubstr("certificate"));
  EXPECT_EQ(fake.heard("method"), 0);
  ::setenv("SSL_CERT_FILE", "", 1);
  ::setenv("SSL_CERT_DIR", (fake.folder.path() / "authorities").c_str(), 1);
  connect(fake.config);
  ::unsetenv("SSL_CERT_DIR");
  ::setenv("SSL_CERT_FILE", (fake.folder.path() / "cert.pem").c_str(), 1);
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__read_only()"), "read");
  ::unsetenv("SSL_CERT_FILE");
}

TEST_F(Stdio, AResponseIsFoundAfterNoiseWithoutANewline) {
  const FakeServer fake;
  connect(fake.config);
  EXPECT_EQ(
      outcome(
          R"(mcp__fake__raw({text: 'Loading...{"jsonrpc":"2.0","id":ID,"result":{"content":[{"text":"found"}]}}'}))"),
      "found");
}

TEST_F(Stdio, AnErrorSaysWhichPageTheUserMustVisit) {
  const FakeServer fake;
  connect(fake.config);
  EXPECT_EQ(outcome(R"(mcp__fake__raw({text: `{"jsonrpc":"2.0","id":ID,"error":{"code":-32042,"message":"Sign in.",` +
                       `"data":{"elicitations":[{"message":"Open","url":"https://example.com/a"}]}}}`}))"),
            "mcp_protocol_error: MCP error -32042 from server `fake`: Sign in.\nOpen https://example.com/a");
}

TEST_F(Http, ListensOnAfterAPassingFailureAndAnEventThatIsNotJson) {
  const FakeServer fake({"legacy", "http", "shaky-stream"});
  connect(fake.config);
  outcome("mcp__fake__change()");
  EXPECT_THAT(names_in(listings.at(0)), ::testing::Contains("added"));
}

TEST_F(Http, AnErrorAboutAnArgumentNamedSessionDoesNotEndTheSession) {
  const FakeServer fake({"legacy", "http"});
  connect(fake.config);
  EXPECT_EQ(outcome("mcp__fake__bad_argument()"),
            "mcp_protocol_error: MCP error -32602 from server `fake`: session is required");
}

}  // namespace
}  // namespace toolcell::testing
