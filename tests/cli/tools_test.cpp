#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "program.hpp"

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

}  // namespace
}  // namespace toolcell::testing
