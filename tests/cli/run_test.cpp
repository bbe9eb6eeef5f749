#include <algorithm>
#include <csignal>
#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "support/eventually.hpp"
#include "support/processes.hpp"
#include "support/program.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class CommandLine : public ::testing::Test {
 protected:
  Outcome run(std::vector<std::string> arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), "run");
    return Program(toolcell(std::move(arguments)), folder.path(), input).finish();
  }

  ScratchFolder folder;
};

std::vector<Json> json_lines(const std::string& text) {
  std::istringstream lines(text);
  std::vector<Json> values;
  for (std::string line; std::getline(lines, line);) values.push_back(parse_json(line));
  return values;
}

TEST_F(CommandLine, RunsFilesInputAndSourcesInTheOrderGiven) {
  folder.write("a b.js", "text('file')");
  const Outcome outcome =
      run({"-e", "text([1, 2])", "a b.js", "-e", "[3, 4].forEach((n) => text(n))", "-", "a b.js"}, "text('input')");
  EXPECT_EQ(outcome.out, "[1,2]\nfile\n3\n4\ninput\nfile\n");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.code, 0);
}

TEST_F(CommandLine, TakesASourceInBracketsAsItIs) { EXPECT_EQ(run({"-e", "[text(1), text(2)]"}).out, "1\n2\n"); }

TEST_F(CommandLine, StopsAtTheFirstFailureAndKeepsItsOutput) {
  folder.write("fails.js", "text('before');\nthrow new Error('boom');");
  const Outcome outcome = run({"fails.js", "-e", "text('never')"});
  EXPECT_EQ(outcome.out, "before\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("fails.js: Error: boom"), HasSubstr("line 2")));
  EXPECT_EQ(outcome.code, 1);
}

TEST_F(CommandLine, EachKindOfBadInputIsNamedAndHasItsExitCode) {
  folder.write("broken.json", "[{\"name\": \"a\",\n \"command\": oops}]");
  folder.write("tools.json",
               R"([{"name": "fails", "command": ["sh", "-c", "echo disk is full >&2; exit 1"]}, {"name": "theirs"}])");
  folder.write("policy.json", R"({"rulez": []})");
  folder.write("huge.js", std::string(5 << 20, '1'));
  struct Example {
    std::vector<std::string> arguments;
    int code;
    std::string message;
  };
  for (const Example& example : std::vector<Example>{
           {{"-e", "text(1"}, 1, "SyntaxError"},
           {{"-e", "await tools.exec_comand({})"}, 1, "Nearest: exec_command"},
           {{"--tools", "tools.json", "-e", "await tools.fails()"}, 1, "disk is full"},
           {{"--tools", "tools.json", "-e", "await tools.theirs()"}, 1, "has no \"command\""},
           {{"-e", "// @exec: {\"timeout\": 1}\n1"}, 1, "exec pragma only supports"},
           {{"-e", "await new Promise(() => {})"}, 1, "nothing can settle"},
           {{"-e", "text('never')", "missing.js"}, 2, "missing.js: No such file"},
           {{"--tools", "broken.json", "-e", "1"}, 2, "broken.json"},
           {{"--policy", "policy.json", "-e", "1"}, 2, "rulez"},
           {{"--workspace", "nowhere", "-e", "1"}, 2, "nowhere"},
           {{"--time-zone", "Mars/Olympus", "-e", "1"}, 2, "Mars/Olympus"},
           {{"--approvals", "ask", "-e", "1"}, 2, "needs a terminal"},
           {{"--sandbox", "tight", "-e", "1"}, 2, "tight"},
           {{}, 2, "needs a script"},
           {{"huge.js"}, 3, "4 MiB"},
       }) {
    const Outcome outcome = run(example.arguments);
    EXPECT_EQ(outcome.code, example.code) << example.message;
    EXPECT_THAT(outcome.err, HasSubstr(example.message));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(CommandLine, ARunawayKeepsItsOutputAndExitsWithThree) {
  const Outcome spinning = run({"--cpu-seconds", "0.2", "-e", "text('early'); for (;;);"});
  EXPECT_EQ(spinning.out, "early\n");
  EXPECT_THAT(spinning.err, HasSubstr("--cpu-seconds"));
  EXPECT_EQ(spinning.code, 3);
  const Outcome growing = run({"-e", "text('early'); const rows = []; for (;;) rows.push({ n: rows.length });"});
  EXPECT_EQ(growing.out, "early\n");
  EXPECT_THAT(growing.err, AllOf(HasSubstr("256 MiB"), HasSubstr("--memory-mib")));
  EXPECT_EQ(growing.code, 3);
}

TEST_F(CommandLine, AScriptPastTheHostsBudgetIsToldOfThatFlag) {
  const Outcome outcome =
      run({"--memory-budget-mib", "32", "-e", "const rows = []; for (;;) rows.push({ n: rows.length });"});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("--memory-budget-mib raises"), Not(HasSubstr("--memory-mib"))));
  EXPECT_EQ(outcome.code, 3);
}

TEST_F(CommandLine, OutputIsWholeUnlessABudgetIsGiven) {
  EXPECT_EQ(run({"-e", "for (let i = 0; i < 40; i++) text('x'.repeat(2 ** 20 - 1))"}).out.size(), 40 << 20);
  EXPECT_THAT(run({"--max-output-tokens", "2", "-e", "text('0123456789')"}).out,
              HasSubstr("0123…1 tokens truncated…6789"));
  EXPECT_EQ(run({"-e", "// @exec: {\"max_output_tokens\": 100}\ntext('a'); throw 'boom'"}).out, "a\n");
}

TEST_F(CommandLine, JsonIsOneObjectForEachScript) {
  const Outcome outcome =
      run({"--json", "-e", "text('a'); yield_control(); image('data:x', 'low'); notify('n')", "-e", "throw 'boom'"});
  const std::vector<Json> results = json_lines(outcome.out);
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["items"].dump(),
            R"([{"type":"text","text":"a"},{"type":"image","image_url":"data:x","detail":"low"}])");
  EXPECT_EQ(results[0]["notifications"].dump(), R"(["n"])");
  EXPECT_EQ(results[0]["status"], "completed");
  EXPECT_EQ(results[1]["cause"], "script");
  EXPECT_EQ(results[1]["error"], "boom");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.code, 1);
}

TEST_F(CommandLine, AReaderThatLeavesEndsTheScript) {
  const Outcome outcome =
      Program({"sh", "-c", "{ \"$0\" run -e 'for (;;) text(1)'; echo $? >&2; } | head -n 1", toolcell({}).front()},
              folder.path())
          .finish();
  EXPECT_EQ(outcome.out, "1\n");
  EXPECT_EQ(outcome.err, "141\n");
}

TEST_F(CommandLine, InATraceEveryStartHasOneEnd) {
  run({"--trace", "trace.jsonl", "-e",
       "await tools.exec_command({ cmd: 'true', sandbox_permissions: 'require_escalated' }).catch(text)", "-e",
       "tools.exec_command({ cmd: 'sleep 600' })"});
  std::vector<std::string> events;
  for (const Json& event : json_lines(folder.read("trace.jsonl")))
    events.push_back(event["type"].get<std::string>() + " " + event.value("outcome", ""));
  EXPECT_THAT(events, ElementsAre("cell_started ", "call_started ", "approval_requested ", "approval_answered ",
                                  "call_ended failed", "cell_ended ", "cell_started ", "call_started ",
                                  "call_ended cancelled", "cell_ended "));
}

TEST_F(CommandLine, ATerminalShowsTheCallsInProgressAndCtrlCEndsThemAll) {
  Program program(
      toolcell({"run", "-e",
                "text('early'); await tools.exec_command({ cmd: 'touch begun; sleep 600', yield_time_ms: 30000 })"}),
      folder.path(), "", true);
  program.await_on_screen(R"(exec_command({"cmd":"touch begun)");
  wait_until([&] { return std::filesystem::exists(folder.path() / "begun"); });
  EXPECT_EQ(program.out(), "early\n");
  const std::vector<pid_t> started = descendants_of(program.pid());
  program.type("\x03");
  const Outcome outcome = program.finish();
  EXPECT_EQ(outcome.code, 130);
  EXPECT_THAT(outcome.err, HasSubstr("interrupted"));
  EXPECT_TRUE(std::ranges::none_of(started, is_running));
}

TEST_F(CommandLine, APersonApprovesOrRefusesAtTheTerminal) {
  folder.write("policy.json", R"({"rules": [{"decision": "ask", "tool": "exec_command"}]})");
  Program program(
      toolcell(
          {"run", "--policy", "policy.json", "-e",
           R"(for (const cmd of ["echo one", "echo two #\x1b[2K"]) text(await tools.exec_command({ cmd, login: false }).then((r) => r.output, (e) => e.code)))"}),
      folder.path(), "", true);
  program.await_on_screen("$ echo one");
  program.type("y\n");
  program.await_on_screen("$ echo two #\\x1b[2K");
  program.type("\n");
  EXPECT_EQ(program.finish().out, "one\n\nrejected\n");
}

TEST_F(CommandLine, APlanIsShownAndAQuestionAsked) {
  const std::string script = R"(
    await tools.update_plan({ plan: [{ step: "choose", status: "in_progress" }] });
    const options = ["red", "blue"].map((label) => ({ label, description: "" }));
    text(await tools.request_user_input({ questions: [{ id: "colour", header: "Colour", question: "Which?", options }] }));)";
  Program program(toolcell({"run", "-e", script}), folder.path(), "", true);
  program.await_on_screen("[>] choose");
  program.await_on_screen("2. blue");
  program.type("2\n");
  EXPECT_EQ(program.finish().out, R"({"answers":{"colour":{"answers":["blue"]}}})"
                                  "\n");
  EXPECT_THAT(run({"-e", script}).err, AllOf(HasSubstr("Which?"), HasSubstr("no terminal"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace toolcell::testing
