#include "patch/tool.hpp"

#include <thread>

#include <gmock/gmock.h>

#include "fixtures.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;
using patch::recognise_shell_patch;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class PatchTool : public ::testing::Test {
 protected:
  Json call(const Json& arguments, const std::string& cell_id = "1") const {
    return std::get<FunctionHandler>(tool.handler)(arguments, {.cell_id = cell_id});
  }

  ScratchFolder scratch;
  PatchWorkspace workspace{{.workspace = scratch.path()}};
  Tool tool = patch::apply_patch_tool(workspace);
};

TEST_F(PatchTool, AnswersAScriptWithAnEmptyObjectOrAnError) {
  EXPECT_EQ(call(envelope("*** Add File: a\n+1\n")).dump(), "{}");
  EXPECT_EQ(scratch.read("a"), "1\n");
  EXPECT_EQ(failure_of([&] { call(envelope("")); }), "patch_invalid: patch rejected: empty patch");
  EXPECT_THAT(failure_of([&] { call(7); }), HasSubstr("expects a string"));
}

TEST_F(PatchTool, AnswersADirectCallWithAReport) {
  scratch.write("old", "1\n");
  scratch.write("from", "1\n");
  const std::string report =
      call(envelope("*** Delete File: old\n*** Update File: from\n*** Move to: to\n 1\n*** Add File: ./new\n"), "");
  EXPECT_THAT(report, ::testing::MatchesRegex("Exit code: 0\nWall time: [0-9]+\\.[0-9] seconds\nOutput:\nSuccess.*"));
  EXPECT_THAT(report, EndsWith("\nSuccess. Updated the following files:\nA ./new\nM to\nD old\n"));

  const auto failure = failure_of([&] { call(envelope("*** Add File: to/x\n"), ""); });
  EXPECT_THAT(failure, StartsWith("patch_write_failed: Exit code: 1\n"));
  EXPECT_THAT(failure, HasSubstr("Output:\nFailed to write file " + (scratch.path() / "to/x").native()));
}

TEST_F(PatchTool, AnswersAnOperationWithAStatusEvenIfItFails) {
  const auto answer = [&](std::string_view operation) { return call(parse_json(operation)).dump(); };
  EXPECT_EQ(answer(R"({"type":"create_file","path":"a","diff":"+1"})"),
            R"({"status":"completed","output":"Created a"})");
  EXPECT_EQ(answer(R"({"operation":{"type":"update_file","path":"a","diff":"-1\n+2"}})"),
            R"({"status":"completed","output":"Updated a"})");
  EXPECT_EQ(answer(R"({"type":"update_file","path":"a","diff":"-1"})"),
            R"({"status":"failed","output":"Invalid Context 0:\n1"})");
  EXPECT_EQ(answer(R"({"type":"update_file","path":"a"})"),
            R"({"status":"failed","output":"the operation needs a string `diff`"})");
  EXPECT_THAT(answer(R"({"type":"move_file"})"), HasSubstr("must be create_file, update_file or delete_file"));
  EXPECT_EQ(answer(R"({"type":"delete_file","path":"a"})"), R"({"status":"completed","output":"Deleted a"})");
}

TEST_F(PatchTool, DeclaresEveryNameOfWhatItWouldTouch) {
  fs::create_symlink("secrets", scratch.path() / "link");
  EXPECT_THAT(
      tool.intent(envelope("*** Update File: x/../a\n*** Move to: link/key\n+1\n*** Delete File: ../b\n")).paths,
      ::testing::UnorderedElementsAre("a", "link/key", "secrets/key", scratch.path().parent_path() / "b"));
  EXPECT_THAT(tool.intent({{"type", "delete_file"}, {"path", (scratch.path() / "a").native()}}).paths,
              ElementsAre("a"));
  EXPECT_THAT(tool.intent("not a patch").paths, ElementsAre());
}

TEST_F(PatchTool, LosesNoUpdateWhenCallsOverlap) {
  scratch.write("log", "");
  const auto append = envelope("*** Update File: log\n+x\n");
  const auto by_tool = [&] {
    for (int i = 0; i < 50; ++i) call(append);
  };
  {
    const std::jthread first(by_tool);
    const std::jthread second(by_tool);
    for (int i = 0; i < 50; ++i) patch::apply_shell_patch(workspace, {.envelope = append}, "");
  }
  EXPECT_EQ(scratch.read("log").size(), 300U);
}

TEST_F(PatchTool, AppliesAHeredocFromItsFolder) {
  scratch.write("work/sub dir/a", "1\n");
  const auto found =
      recognise_shell_patch("cd 'sub dir' && apply_patch <<'P'\n" + envelope("*** Update File: a\n+$HOME\n") + "P\n");
  ASSERT_TRUE(found);
  EXPECT_THAT(shell_patch_intent(workspace, *found, "work").paths, ElementsAre("work/sub dir/a"));
  EXPECT_THAT(apply_shell_patch(workspace, *found, "work"), EndsWith("files:\nM a\n"));
  EXPECT_EQ(scratch.read("work/sub dir/a"), "1\n$HOME\n");
  EXPECT_THAT(failure_of([&] { apply_shell_patch(workspace, *found, ""); }), HasSubstr("sub dir is not a folder"));
}

TEST_F(PatchTool, RefusesABarePatchAsACommand) {
  const auto found = recognise_shell_patch(envelope("*** Add File: a\n"));
  ASSERT_TRUE(found);
  EXPECT_THAT(failure_of([&] { apply_shell_patch(workspace, *found, ""); }),
              HasSubstr("apply_patch verification failed: patch detected without explicit call to apply_patch."));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST(ShellPatch, IsRecognisedHoweverItIsSpelled) {
  for (const auto& [line, folder] : Files{{"apply_patch <<'EOF'", ""},
                                          {"\n applypatch<< \"EOF\" ", ""},
                                          {"cd a/b&&apply_patch <<EOF", "a/b"},
                                          {R"(cd "a b"/c\ d && apply_patch <<\EOF)", "a b/c d"}}) {
    const auto found = recognise_shell_patch(line + "\nbody\n EOF\nEOF\n");
    ASSERT_TRUE(found) << line;
    EXPECT_EQ(found->envelope, "body\n EOF\n");
    EXPECT_EQ(found->folder, folder);
  }
}

TEST(ShellPatch, LeavesAnythingMoreToTheShell) {
  for (const std::string line :
       {"cat <<EOF", "apply_patch x <<EOF", "apply_patch <<EOF && ls", "apply_patch <<EOF >log", "apply_patch <<<EOF",
        "ls; apply_patch <<EOF", "cd a; apply_patch <<EOF", "cd a b && apply_patch <<EOF", "cd ~ && apply_patch <<EOF",
        "cd \"$D\" && apply_patch <<EOF", "cd - && apply_patch <<EOF", "apply_patch <<OTHER", "apply_patch <<'EOF",
        "apply_patch <<EOF\nEOF\nls"}) {
    EXPECT_FALSE(recognise_shell_patch(line + "\nbody\nEOF\n")) << line;
  }
}

}  // namespace
}  // namespace toolcell::testing
