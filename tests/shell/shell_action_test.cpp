#include "fixture.hpp"

namespace toolcell::shell {
namespace {

using ShellAction = ShellTest;

TEST_F(ShellAction, KeepsStreamsApartAndGoesOnAfterAFailure) {
  EXPECT_EQ(call("shell", {{"commands", {"x=1; echo out; echo err >&2; exit 2", "cat; echo \"[$x]\""}}}),
            parse_json(R"({
    "output": [{"stdout": "out\n", "stderr": "err\n", "outcome": {"type": "exit", "exit_code": 2}},
               {"stdout": "[]\n", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]})"));
}

TEST_F(ShellAction, ATimeoutKillsTheCommandKeepsItsOutputAndStopsTheList) {
  const Lifeline lifeline(workspace.path() / "lifeline");
  const Json commands{"exec 9>lifeline; echo partial; : >printed; sleep 1000", "touch next"};
  Json result;
  // On a busy machine the time may be up before the shell has got far.
  for (int timeout = 100; !std::filesystem::exists(workspace.path() / "printed"); timeout *= 2) {
    result = call("shell", {{"commands", commands}, {"timeout_ms", timeout}});
  }
  EXPECT_EQ(result,
            parse_json(R"({"output": [{"stdout": "partial\n", "stderr": "", "outcome": {"type": "timeout"}}]})"));
  EXPECT_FALSE(lifeline.held());
  EXPECT_FALSE(std::filesystem::exists(workspace.path() / "next"));
}

TEST_F(ShellAction, MaxOutputLengthKeepsBothEndsAndIsEchoed) {
  const Json result = call("shell", {{"commands", {"seq 1000; echo oops >&2"}}, {"max_output_length", 100}});
  const std::string printed = result["output"][0]["stdout"];
  EXPECT_THAT(printed, ::testing::AllOf(StartsWith("1\n2\n"), HasSubstr(" bytes omitted ..."), EndsWith("1000\n")));
  EXPECT_EQ(printed.size(), 95);
  EXPECT_EQ(result["output"][0]["stderr"], "oops\n");
  EXPECT_EQ(result["max_output_length"], 100);
}

TEST_F(ShellAction, AllCommandsTogetherKeepABoundedOutputAndEachKeepsItsEnds) {
  const Json result = call("shell", {{"commands", std::vector<std::string>(12, "seq 200000; seq 200000 >&2")}});
  std::size_t kept = 0;
  for (const Json& entry : result["output"]) {
    const std::string printed = entry["stdout"];
    EXPECT_TRUE(printed.starts_with("1\n2\n") && printed.ends_with("200000\n"));
    kept += printed.size() + entry["stderr"].get<std::string>().size();
  }
  EXPECT_EQ(result["output"].size(), 12);
  EXPECT_LE(kept, 8U << 20U);
  EXPECT_THAT(([&] { call("shell", {{"commands", std::vector<std::string>(4097, ":")}}); }),
              ThrowsMessage<ToolError>(HasSubstr("limit of 4096 commands")));
}

TEST_F(ShellAction, OneBadCommandKeepsAllFromRunning) {
  EXPECT_THAT(([&] { call("shell", {{"commands", {"touch first", std::string(1, '\0')}}}); }),
              ThrowsMessage<ToolError>(HasSubstr("`commands[1]` cannot contain a NUL")));
  EXPECT_FALSE(std::filesystem::exists(workspace.path() / "first"));
  EXPECT_THAT(([&] { call("shell", {{"commands", "ls"}}); }),
              ThrowsMessage<ToolError>(HasSubstr("`commands` must be an array of strings")));
}

TEST_F(ShellAction, KeepsEarlierResultsIfALaterCommandCannotStart) {
  const Json entries = call("shell", {{"commands", {"echo gone; rmdir \"$PWD\"", "true", "true"}}})["output"];
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0]["stdout"], "gone\n");
  EXPECT_EQ(entries[1]["outcome"]["exit_code"], 126);
  EXPECT_THAT(entries[1]["stderr"].get<std::string>(), HasSubstr("cannot start commands[1]"));
}

}  // namespace
}  // namespace toolcell::shell
