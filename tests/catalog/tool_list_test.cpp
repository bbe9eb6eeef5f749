#include <stdexcept>
#include <system_error>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

ToolList read(std::string_view json) { return read_tool_list(parse_json(json)); }
std::string compact(std::string_view json) { return parse_json(json).dump(); }
std::string convert(std::string_view json, ToolFormat to) { return write_tool_list(read(json).specs(), to).dump(); }

constexpr std::string_view responses_list = R"([
  {"type":"function","name":"get","description":"Gets.","parameters":
    {"type":"object","properties":{},"required":[],"additionalProperties":false},"strict":true,
   "output_schema":{"type":"object"},"allowed_callers":["programmatic"],"defer_loading":true,"async":true},
  {"type":"namespace","name":"fees","description":"Library fees.","tools":[
    {"type":"function","name":"late-fee","parameters":null,"strict":false,"allowed_callers":["direct"]},
    {"type":"custom","name":"query","format":{"type":"grammar","syntax":"regex","definition":"a+"}}]}])";

TEST(ToolList, EveryFormatSurvivesARoundTrip) {
  constexpr std::string_view chat = R"([
    {"type":"function","function":{"name":"a","description":"A.","parameters":{"type":"object","properties":{}},
     "strict":false}},
    {"type":"custom","custom":{"name":"b","format":{"type":"grammar","grammar":{"syntax":"lark","definition":"x"}}}}])";
  constexpr std::string_view anthropic = R"([{"name":"a","input_schema":
    {"type":"object","properties":{},"required":[],"additionalProperties":false},"strict":true,
    "allowed_callers":["direct","code_execution_20260120"],"defer_loading":true,"input_examples":[{}]}])";
  constexpr std::string_view mcp = R"([{"name":"a","inputSchema":{"type":"object"},"outputSchema":{"type":"object"},
    "title":"A","annotations":{"readOnlyHint":true}}])";
  EXPECT_EQ(convert(responses_list, ToolFormat::responses), compact(responses_list));
  EXPECT_EQ(convert(chat, ToolFormat::chat), compact(chat));
  EXPECT_EQ(convert(anthropic, ToolFormat::anthropic), compact(anthropic));
  EXPECT_EQ(convert(mcp, ToolFormat::mcp), compact(mcp));
}

TEST(ToolList, ConversionKeepsWhatTheTargetCanHold) {
  EXPECT_EQ(convert(responses_list, ToolFormat::chat), compact(R"([
    {"type":"function","function":{"name":"get","description":"Gets.","parameters":
    {"type":"object","properties":{},"required":[],"additionalProperties":false},"strict":true}},
    {"type":"function","function":{"name":"fees__late-fee","strict":false}},
    {"type":"custom","custom":{"name":"fees__query",
      "format":{"type":"grammar","grammar":{"syntax":"regex","definition":"a+"}}}}])"));
  EXPECT_EQ(convert(responses_list, ToolFormat::anthropic), compact(R"([
    {"name":"get","description":"Gets.","input_schema":
    {"type":"object","properties":{},"required":[],"additionalProperties":false},"strict":true,
     "allowed_callers":["code_execution_20260120"],"defer_loading":true},
    {"name":"fees__late-fee","input_schema":{"type":"object","properties":{}},"strict":false,
     "allowed_callers":["direct"]},
    {"name":"fees__query","input_schema":
      {"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}}])"));
}

TEST(ToolList, AllowedCallersDecideWhoMayCall) {
  const auto callers = [](std::string_view listed) {
    return read(concat(R"([{"name":"a","allowed_callers":)", listed, "}]")).tools.at(0).spec.callers;
  };
  EXPECT_EQ(callers("null"), (Callers{.direct = true, .script = true, .program = false}));
  EXPECT_EQ(callers(R"(["direct"])"), (Callers{.direct = true, .script = false, .program = false}));
  EXPECT_EQ(callers(R"(["programmatic"])"), (Callers{.direct = false, .script = true, .program = true}));
  EXPECT_EQ(callers(R"(["direct","code_execution_20250825"])"), (Callers{true, true, true}));
}

TEST(ToolList, AToolMayHaveItsOwnResultCheckAndLimitOnRunningCalls) {
  const std::vector<ToolSpec> specs = read(R"([{"name":"a"},{"name":"b","result_check":"note","max_running_calls":2},
    {"type":"function","function":{"name":"c"},"result_check":"off"}])")
                                          .specs();
  EXPECT_EQ(specs.at(0).result_check, std::nullopt);
  EXPECT_EQ(specs.at(0).max_running_calls, 0);
  EXPECT_EQ(specs.at(1).result_check, ResultCheck::note);
  EXPECT_EQ(specs.at(1).max_running_calls, 2);
  EXPECT_EQ(specs.at(1).other_fields, nullptr);
  EXPECT_EQ(specs.at(2).result_check, ResultCheck::off);
}

TEST(ToolList, AnthropicsCustomToolIsAFunction) {
  EXPECT_EQ(read(R"([{"type":"custom","name":"a","input_schema":{}}])").tools.at(0).spec.kind, ToolKind::function);
}

TEST(ToolList, AnMcpToolGivesMcpResultsUnlessACommandAnswersIt) {
  const ToolList list = read(R"([{"name":"a","inputSchema":{}},{"name":"b","inputSchema":{},"command":["cat"]}])");
  EXPECT_TRUE(list.tools.at(0).spec.returns_mcp_result);
  EXPECT_FALSE(list.tools.at(1).spec.returns_mcp_result);
}

TEST(ToolList, OurFieldsMayStandOnEitherLevelOfAChatEntry) {
  const ToolList list = read(R"([{"type":"function","function":{"name":"a"},"command":["a"],"require_approval":true},
    {"type":"function","function":{"name":"b","command":["b"],"require_approval":"always","comment":"no typo"}}])");
  ASSERT_EQ(list.tools.size(), 2);
  for (const auto& [spec, command] : list.tools) {
    EXPECT_TRUE(spec.require_approval);
    EXPECT_THAT(command.value_or(ToolCommand{}).argv, ElementsAre(spec.name));
  }
}

TEST(ToolList, EntriesThatAreNotFunctionsComeBackUntouched) {
  constexpr std::string_view others = R"([{"type":"shell","environment":{"type":"local"}},{"type":"apply_patch"},
    {"type":"tool_search","execution":"client","parameters":{}},{"type":"programmatic_tool_calling"},
    {"type":"mcp","server_label":"mail","headers":null},{"type":"bash_20250124","name":"bash"},{"type":"web_search"}])";
  const ToolList list = read(others);
  EXPECT_TRUE(list.tools.empty());
  EXPECT_EQ(Json(list.other_entries).dump(), compact(others));
}

TEST(ToolList, AnErrorNamesTheToolAndTheField) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"([{"type":"fucntion","name":"a"}])", R"(tool 1 ("a"): "type" is "fucntion"; did you mean "function"?)"},
      {R"([{"type":"Shell"}])", R"(tool 1: "type" is "Shell"; did you mean "shell"?)"},
      {R"([{"type":"tool","name":"a","command":["x"]}])", R"(tool 1 ("a"): "type" is "tool", but must be "function")"},
      {R"([{"type":3,"name":"a"}])", R"(tool 1 ("a"): "type" must be a string, not 3)"},
      {R"([{"name":"a"},{"type":"function"}])", R"(tool 2: "name" is missing)"},
      {R"(["a"])", R"(tool 1 must be an object, not "a")"},
      {R"([{"name":"a","parameters":"{}"}])", R"(tool 1 ("a"): "parameters" must be an object, not "{}")"},
      {R"([{"name":"a","parameters":{},"inputSchema":{}}])", R"(tool 1 ("a"): "inputSchema" repeats)"},
      {R"([{"name":"a","strict":"true"}])", R"(tool 1 ("a"): "strict" must be true or false)"},
      {R"([{"name":"a","result_check":"warn"}])", R"(tool 1 ("a"): "result_check" must be "reject", "note" or "off")"},
      {R"([{"name":"a","max_running_calls":-1}])", R"(tool 1 ("a"): "max_running_calls" must be a whole number)"},
      {R"([{"name":"a","command":"ls -l"}])", R"(tool 1 ("a"): "command" must be an array of strings)"},
      {R"([{"name":"a","command":[]}])", R"(tool 1 ("a"): "command" must be an array of strings)"},
      {R"([{"name":"a","command":["a\u0000b"]}])", R"(tool 1 ("a"): "command" must be an array of strings)"},
      {R"([{"name":"a","allowed_callers":["script"]}])", R"(tool 1 ("a"): "allowed_callers" may hold)"},
      {R"([{"name":"a","require_approval":"yes"}])", R"(tool 1 ("a"): "require_approval" must be true)"},
      {R"([{"name":"a","requireApproval":true}])", R"(tool 1 ("a"): "requireApproval" is not a field; did you mean)"},
      {R"([{"function":{"name":"a","paramters":{}}}])", R"(tool 1 ("a"): "paramters" is not a field)"},
      {R"([{"type":"custom","name":"a","parameters":{}}])", R"(tool 1 ("a"): "parameters" needs the type "function")"},
      {R"([{"type":"custom","name":"a","format":{"type":"grammar"}}])", R"(tool 1 ("a"): "format.syntax" must be)"},
      {R"([{"name":"n","tools":[]}])", R"(tool 1 ("n"): "type" must be "namespace")"},
      {R"([{"type":"namespace","name":"n","require_approval":true}])", R"(tool 1 ("n"): "require_approval" belongs)"},
      {R"([{"type":"namespace","name":"n","tools":[{"type":"shell"}]}])", R"(tool 1 ("n"), member 1: "type" must be)"},
      {R"([{"name":"read-file"},{"name":"read.file"}])",
       R"(tool 2 ("read.file"): "name" collides with tool 1 ("read-file"), as scripts would call both tools.read_file)"},
      {R"([{"name":"n__a"},{"type":"namespace","name":"n","tools":[{"name":"a"}]}])",
       R"(tool 2 ("n"), member 1 ("a"): "name" collides with tool 1 ("n__a"))"},
      {R"({"mcpServers":{}})", "expected an array of tools"},
  };
  for (const auto& test : cases)
    EXPECT_THAT([&] { read(test.first); }, ThrowsMessage<std::invalid_argument>(StartsWith(test.second)));
}

TEST(ToolFile, IsReadAsPeopleSaveIt) {
  const testing::ScratchFolder folder;
  const std::string tool = R"({"name":"a","description":"http://x, ]","command":["./a","b"]})";
  for (const std::string& text :
       {concat("[", tool, "]"), concat("\xEF\xBB\xBF// mine\r\n[\r\n", tool, ", /* last */\r\n]\r\n"),
        concat(R"({"model":"m","tools":[)", tool, "]}"), concat(R"({"id":1,"result":{"tools":[)", tool, "]}}"), tool}) {
    const ToolList list = read_tool_file(folder.write("sub/tools.json", text));
    ASSERT_EQ(list.tools.size(), 1) << text;
    EXPECT_EQ(list.tools[0].spec.description, "http://x, ]");
    const ToolCommand command = list.tools[0].command.value_or(ToolCommand{});
    EXPECT_THAT(command.argv, ElementsAre("./a", "b"));
    EXPECT_EQ(command.folder, folder.path() / "sub");
  }
}

TEST(ToolFile, ALoneNamespaceIsNotMistakenForAWrapper) {
  EXPECT_EQ(read(R"({"type":"namespace","name":"n","tools":[{"name":"a"}]})").tools.at(0).spec.name_space, "n");
}

TEST(ToolFile, AnErrorNamesTheFileAndTheCause) {
  using namespace std::string_view_literals;
  const testing::ScratchFolder folder;
  const auto reading = [&](std::string_view text) {
    return [&, text] { read_tool_file(folder.write("t.json", text)); };
  };
  const auto says = [](const char* part) { return ThrowsMessage<std::invalid_argument>(HasSubstr(part)); };
  EXPECT_THAT(reading("\xFF\xFE[\0]\0"sv), says("t.json: the file is in UTF-16"));
  EXPECT_THAT(reading("\0[\0]"sv), says("t.json: the file is in UTF-16"));
  EXPECT_THAT(reading("[\n{]"), says("t.json: parse error at line 2"));
  EXPECT_THAT(reading(R"([{"strict": true, "strict": false}])"), says(R"("strict" is given twice in [0])"));
  EXPECT_THAT(reading("[{}]"), says(R"(t.json: tool 1: "name")"));
  EXPECT_THAT([&] { read_tool_file(folder.path() / "no.json"); },
              ThrowsMessage<std::system_error>(HasSubstr("no.json")));
}

TEST(ToolFile, AChatToolLosesNoFieldOnItsOuterLevel) {
  const ToolList list = read(R"({"type":"function","function":{"name":"x"},"parameters":{"type":"object"}})");
  EXPECT_EQ(list.tools.at(0).spec.parameters, parse_json(R"({"type":"object"})"));
  EXPECT_THAT([] { read(R"([{"function":{"name":"x","require_approval":true},"require_approval":false}])"); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("disagrees")));
}

}  // namespace
}  // namespace toolcell
