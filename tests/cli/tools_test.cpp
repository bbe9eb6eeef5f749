#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "support/program.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class OtherCommands : public ::testing::Test {
 protected:
  OtherCommands() {
    folder.write("tools.json", R"([
      {"type": "function", "name": "get-order", "description": "Reads an order.\nMore.", "parameters": {"type": "object", "properties": {"id": {"type": "integer"}}}},
      {"name": "refund", "description": "Pays money back.", "input_schema": {"type": "object", "properties": {"ids": {"type": "array", "items": {"type": "string"}, "uniqueItems": true}}}},
      {"type": "shell"}])");
  }

  Outcome call(std::vector<std::string> arguments) const {
    return Program(toolcell(std::move(arguments)), folder.path()).finish();
  }

  ScratchFolder folder;
};

TEST_F(OtherCommands, ToolsListsAFileOrElseTheBuiltInOnes) {
  EXPECT_EQ(call({"tools", "--tools", "tools.json"}).out, "get_order  Reads an order.\nrefund     Pays money back.\n");
  EXPECT_THAT(call({"tools"}).out, AllOf(HasSubstr("exec_command"), HasSubstr("view_image")));
}

TEST_F(OtherCommands, ToolsConvertsAndSaysWhatItLeavesOut) {
  const Outcome chat = call({"tools", "--tools", "tools.json", "--format", "chat"});
  EXPECT_EQ(parse_json(chat.out)[1]["function"]["name"], "refund");
  EXPECT_THAT(chat.err, HasSubstr("\"shell\""));
  EXPECT_EQ(parse_json(call({"tools", "--tools", "tools.json", "--format", "responses"}).out).size(), 3);
  EXPECT_THAT(call({"tools", "--tools", "tools.json", "--format", "ts"}).out, HasSubstr("get_order(args"));
}

TEST_F(OtherCommands, ToolsSearches) {
  EXPECT_THAT(call({"tools", "--tools", "tools.json", "--search", "money"}).out,
              AllOf(StartsWith("refund"), Not(HasSubstr("order"))));
}

TEST_F(OtherCommands, StrictExportNamesTheKeywordInTheWay) {
  const Outcome outcome = call({"tools", "--tools", "tools.json", "--strict"});
  EXPECT_EQ(parse_json(outcome.out)[0]["parameters"]["required"].dump(), R"(["id"])");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("`refund`"), HasSubstr("uniqueItems")));
  EXPECT_EQ(outcome.code, 1);
}

TEST_F(OtherCommands, ABadSchemaNamesTheFileTheToolAndTheField) {
  folder.write("bad.json", R"([{"name": "odd", "parameters": {"properties": {"n": {"minimum": "low"}}}}])");
  const Outcome outcome = call({"tools", "--tools", "bad.json"});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("bad.json"), HasSubstr("`odd`"), HasSubstr("minimum")));
  EXPECT_EQ(outcome.code, 2);
}

TEST_F(OtherCommands, DoctorPassesHereAndSaysWhatIsWrong) {
  const Outcome healthy = call({"doctor", "--json"});
  EXPECT_EQ(parse_json(healthy.out)["ok"], true) << healthy.out;
  EXPECT_EQ(healthy.code, 0);
  const Outcome sick = call({"doctor", "--tools", "missing.json"});
  EXPECT_THAT(sick.out, HasSubstr("FAIL  configuration  missing.json"));
  EXPECT_EQ(sick.code, 2);
}

TEST_F(OtherCommands, HelpAndVersion) {
  EXPECT_EQ(call({"--version"}).out, "toolcell " TOOLCELL_VERSION "\n");
  EXPECT_THAT(call({"run", "--help"}).out, HasSubstr("--cpu-seconds"));
  EXPECT_EQ(call({}).code, 2);
}

TEST_F(OtherCommands, ARuleThatMatchesNoToolIsAWarningAndFailsTheDoctor) {
  folder.write("crm.json", R"([{"name": "crm__delete_user"}])");
  folder.write("policy.json", R"({"rules": [{"decision": "deny", "tool": "crm.delete_user"},
      {"decision": "deny", "tool": "exec_comand"}, {"decision": "ask", "tool": "view_*"}]})");
  const Outcome ran = call({"run", "--tools", "crm.json", "--policy", "policy.json", "-e", "1"});
  EXPECT_THAT(ran.err, AllOf(HasSubstr("`crm.delete_user` matches no tool; did you mean `crm__delete_user`?"),
                             HasSubstr("did you mean `exec_command`?"), Not(HasSubstr("view_"))));
  EXPECT_EQ(ran.code, 0);
  EXPECT_THAT(call({"doctor", "--policy", "policy.json"}).out, HasSubstr("FAIL  configuration  policy.json: the rule"));
}

TEST_F(OtherCommands, ACollisionWithAnyBuiltInToolNamesTheFileAndTheWayOut) {
  const Json names = parse_json(call({"run", "-e", "text(Object.keys(tools))"}).out);
  ASSERT_FALSE(names.empty());
  for (const Json& name : names) {
    folder.write("clash.json", Json::array({Json{{"name", name}}}).dump());
    const Outcome refused = call({"run", "--tools", "clash.json", "-e", "1"});
    EXPECT_THAT(refused.err, AllOf(HasSubstr("clash.json"), HasSubstr("--no-builtin-tools"))) << name;
    EXPECT_EQ(refused.code, 2);
  }
  const Outcome listed = call({"tools", "--tools", "clash.json"});
  EXPECT_THAT(listed.err, HasSubstr("warning: clash.json"));
  EXPECT_EQ(listed.code, 0);
  EXPECT_EQ(call({"run", "--tools", "clash.json", "--no-builtin-tools", "-e", "1"}).code, 0);
}

TEST_F(OtherCommands, RootsStartFromTheCurrentFolderAndMustExist) {
  folder.write("work/file", "");
  folder.write("data/file", "seen");
  const std::string copy = "text((await tools.exec_command({ cmd: 'cat ../data/file', login: false })).output)";
  EXPECT_EQ(call({"run", "--workspace", "work", "--readable-root", "data", "-e", copy}).out, "seen\n");
  for (const std::string flag : {"--readable-root", "--writable-root"}) {
    const Outcome missing = call({"run", "--workspace", "work", flag, "file", "-e", "1"});
    EXPECT_THAT(missing.err, HasSubstr("able root file: No such file"));
    EXPECT_EQ(missing.code, 2);
  }
}

TEST_F(OtherCommands, AScriptMayGiveViewImageANullDetail) {
  EXPECT_THAT(
      call({"run", "-e", "await tools.view_image({ path: 'gone', detail: null }).catch((e) => text(e.code))"}).out,
      StartsWith("image_unreadable"));
}

}  // namespace
}  // namespace toolcell::testing
