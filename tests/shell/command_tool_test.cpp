#include "shell/command_tool.hpp"

#include "fixture.hpp"

namespace toolcell::shell {
namespace {

class CommandTool : public ShellTest {
 public:
  Tool make(std::vector<std::string> command, Json output_schema = {}) {
    return command_tool({.name = "mine", .output_schema = std::move(output_schema)},
                        {.command = std::move(command), .folder = workspace.path(), .max_output_bytes = 4U << 20U});
  }
  Json run(const Tool& tool, Json arguments = Json::object()) {
    const Json result = finish(begin(tool, std::move(arguments)));
    return tool.returns_json_text ? parse_json(result.get<std::string>()) : result;
  }

  const Json any_object{{"type", "object"}};
};

TEST_F(CommandTool, ReadsItsArgumentsAndPrintsJsonOnlyWithASchema) {
  const Json arguments{{"text", "$(no shell) é"}};
  EXPECT_EQ(run(make({"cat", "/dev/stdin"}, any_object), arguments), arguments);
  EXPECT_EQ(run(make({"cat"}), arguments), "{\"text\":\"$(no shell) é\"}\n");
}

TEST_F(CommandTool, LargeArgumentsNeitherDeadlockNorNeedToBeRead) {
  const Json arguments{{"text", std::string(1U << 20U, 'x')}};
  EXPECT_EQ(run(make({"cat"}, any_object), arguments), arguments);
  EXPECT_EQ(run(make({"sh", "-c", "exec <&-; echo unread"}), arguments), "unread\n");
}

TEST_F(CommandTool, RunsFromItsFolderWithTheHarnesssCredentials) {
  const ScopedVariable key("MY_API_KEY", "k");
  std::filesystem::permissions(workspace.write("tool", "#!/bin/sh\necho $MY_API_KEY \"$1\""),
                               std::filesystem::perms::owner_all);
  EXPECT_EQ(run(make({"./tool", "a  *"})), "k a  *\n");
}

TEST_F(CommandTool, FailsWithItsStderrOrTheReason) {
  EXPECT_THAT([&] { run(make({"sh", "-c", "echo no such order >&2; exit 1"})); },
              ThrowsMessage<ToolError>("no such order"));
  EXPECT_THAT([&] { run(make({"false"})); }, ThrowsMessage<ToolError>("tool `mine` exited with code 1"));
  EXPECT_THAT([&] { run(make({"./missing"})); },
              ThrowsMessage<ToolError>(HasSubstr("cannot run ./missing: No such file")));
  EXPECT_THAT([&] { run(make({"yes"})); }, ThrowsMessage<ToolError>(HasSubstr("over the limit of 4194304 bytes")));
  EXPECT_THROW(make({}), std::invalid_argument);
}

TEST_F(CommandTool, IsKilledWhenCancelled) {
  const Lifeline lifeline(workspace.path() / "lifeline");
  const auto call = begin(make({"sh", "-c", "exec 9>lifeline; : >ready; sleep 1000"}), Json::object());
  run_until_exists("ready");
  call->stop.request_stop();
  EXPECT_THROW(finish(call), boost::system::system_error);
  run_until([&] { return !lifeline.held(); });
}

}  // namespace
}  // namespace toolcell::shell
