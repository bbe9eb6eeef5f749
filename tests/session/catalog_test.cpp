#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

class Catalog : public HostTest {};

const Json order_schema = parse_json(
    R"({"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}, "note": {"type": "string"}}})");

std::vector<std::string> names_in(const Json& declarations) {
  std::vector<std::string> names;
  for (const Json& tool : declarations) names.push_back(tool["name"]);
  return names;
}

TEST_F(Catalog, NamesThatCollideAreRefused) {
  host.add_function({.name = "read-file"}, echo);
  const auto names_both =
      ThrowsMessage<std::invalid_argument>(AllOf(HasSubstr("`read-file`"), HasSubstr("`read.file`")));
  EXPECT_THAT([&] { host.add_function({.name = "read.file"}, echo); }, names_both);
  EXPECT_THAT([&] { host.open_session({.tools = {function_tool({.name = "read.file"}, echo)}}); }, names_both);
}

TEST_F(Catalog, ANamespaceTakenForAnObjectGetsTheRealName) {
  host.add_function({.name = "find_user", .name_space = "crm"}, echo);
  EXPECT_THAT(run("await tools.crm.find_user({})").notes_text(), HasSubstr("Nearest: crm__find_user"));
}

TEST_F(Catalog, ABadSchemaIsRefusedAndAnUncheckablePartIsAWarning) {
  EXPECT_THAT([&] { host.add_function({.name = "bad", .parameters = {{"type", "objekt"}}}, echo); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("tool `bad`, parameters")));
  EXPECT_THAT(host.add_function({.name = "odd", .parameters = {{"pattern", "(?<"}}}, echo),
              ElementsAre(HasSubstr("tool `odd`")));
  EXPECT_EQ(rejection("tools.odd()"), "resolved");
}

TEST_F(Catalog, ArgumentsThatDoNotFitNeverReachTheTool) {
  int runs = 0;
  host.add_function({.name = "get", .parameters = order_schema}, [&](const Json&) { return ++runs; });
  EXPECT_THAT(rejection("tools.get({ id: 'A7' })"),
              AllOf(StartsWith("invalid_arguments: "), HasSubstr("id: "), HasSubstr("integer"), HasSubstr("A7")));
  EXPECT_EQ(runs, 0);
  EXPECT_EQ(rejection("tools.get({ id: 'A7' })", {.check_arguments = false}), "resolved");
}

TEST_F(Catalog, ResultsAreCheckedForEveryKindOfTool) {
  host.add_function({.name = "function", .output_schema = order_schema}, echo);
  host.add_client_tool({.name = "client", .output_schema = order_schema},
                       [&](const ToolCall& call) { host.resume(call.call_id, call.arguments); });
  for (const std::string tool : {"function", "client"}) {
    EXPECT_EQ(rejection("tools." + tool + "({ id: 1 })"), "resolved");
    EXPECT_THAT(rejection("tools." + tool + "({})"), StartsWith("invalid_result: "));
    EXPECT_EQ(rejection("tools." + tool + "({})", {.check_results = false}), "resolved");
  }
}

TEST_F(Catalog, TheNullsOfAStrictSchemaAreDroppedFromDirectCallsOnly) {
  host.add_function({.name = "get", .parameters = order_schema}, echo);
  Session session = host.open_session();
  EXPECT_EQ(session.call("get", parse_json(R"({"id": 1, "note": null})")).value.text(), R"({"id":1})");
  EXPECT_THAT(rejection("tools.get({ id: 1, note: null })"), StartsWith("invalid_arguments: "));
  EXPECT_THAT(session.call("get", JsonText::adopt("{oops")).error->what(),
              StartsWith("failed to parse function arguments"));
}

TEST_F(Catalog, AllowedCallersAreEnforced) {
  host.add_function({.name = "direct", .callers = {.script = false}}, echo);
  host.add_function({.name = "scripted", .callers = {.direct = false}}, echo);
  Session session = host.open_session();
  EXPECT_EQ(run(session, "text([Object.keys(tools), ALL_TOOLS.length, 'direct' in tools])").text(),
            R"([["scripted"],1,false])");
  EXPECT_EQ(session.call("scripted").error->code(), "caller_not_allowed");
  EXPECT_THAT(names_in(session.model_tools()), ElementsAre("exec", "wait", "direct"));
}

TEST_F(Catalog, ASessionsToolsAreItsOwnAndACellKeepsThoseItStartedWith) {
  Session session = host.open_session({.tools = {function_tool({.name = "own"}, echo)}});
  host.add_client_tool({.name = "gate"}, [](const ToolCall&) {});
  run(session, "yield_control(); await tools.gate(); text(Object.keys(tools))");
  EXPECT_TRUE(session.remove("own"));
  session.add(function_tool({.name = "later"}, echo));
  EXPECT_EQ(run(session, "text(Object.keys(tools))").text(), R"(["gate","later"])");
  EXPECT_EQ(run("text(Object.keys(tools))").text(), R"(["gate"])");
  host.resume(awaited<CallStarted>().call_id, Json());
  EXPECT_EQ(finish(session).text(), R"(["gate","own"])");
}

TEST_F(Catalog, WhatTheModelReadsOnlyEverGrows) {
  host.add_function({.name = "get_order", .description = "Reads an order.", .parameters = order_schema}, echo);
  host.add_function(
      {.name = "refund", .description = "Pays money back.", .parameters = order_schema, .defer_loading = true}, echo);
  Session session = host.open_session();
  const Json first = session.model_tools();
  EXPECT_THAT(names_in(first), ElementsAre("exec", "wait", "tool_search"));
  EXPECT_THAT(
      first[0]["description"].get<std::string>(),
      AllOf(HasSubstr("get_order(args"), HasSubstr("Pays money back."), ::testing::Not(HasSubstr("refund(args"))));

  host.add_function({.name = "added_later"}, echo);
  EXPECT_THAT(run(session, "text((await tools.tool_search({ query: 'money' })).tools[0].signature)").text(),
              HasSubstr("refund(args"));
  EXPECT_EQ(session.model_tools(), first);

  for (int twice = 0; twice < 2; ++twice) session.call("tool_search", Json{{"query", "money"}});
  Json second = session.model_tools();
  EXPECT_EQ(second.back()["name"], "refund");
  second.erase(second.size() - 1);
  EXPECT_EQ(second.dump(), first.dump());
}

TEST_F(Catalog, AServerIsTheJudgeOfItsOwnPatterns) {
  const Json colour = parse_json(R"({"properties": {"colour": {"type": "string", "pattern": "^#[0-9a-f]{6}$"}}})");
  host.add_function({.name = "own", .parameters = colour}, echo);
  host.add_function({.name = "served", .parameters = colour, .returns_mcp_result = true}, echo);
  EXPECT_THAT(rejection("tools.own({ colour: '#FF0000' })"), StartsWith("invalid_arguments: "));
  EXPECT_EQ(rejection("tools.served({ colour: '#FF0000' })"), "resolved");
  EXPECT_THAT(rejection("tools.served({ colour: 1 })"), StartsWith("invalid_arguments: "));
}

TEST_F(Catalog, ABudgetBringsASearchOnlyIfItDefersSomething) {
  EXPECT_THAT(names_in(host.open_session({.max_prompt_bytes = 4000}).model_tools()), ElementsAre("exec", "wait"));
  Session session = host.open_session({.max_prompt_bytes = 4000});
  for (const char* name : {"pay", "refund"})
    session.add(function_tool({.name = name, .description = std::string(3000, 'x'), .name_space = "bank"}, echo));
  const Json first = session.model_tools({.mixed = true});
  EXPECT_THAT(names_in(first), ElementsAre("exec", "wait", "tool_search"));
  EXPECT_LE(first[0].value("description", "").size(), 4000);

  for (const char* query : {"pay", "refund"}) {
    session.call("tool_search", Json{{"query", query}});
    EXPECT_THAT(names_in(session.model_tools({.mixed = true})), ElementsAre("exec", "wait", "tool_search", "bank"));
  }
  EXPECT_THAT(names_in(session.model_tools({.mixed = true})[3]["tools"]), ElementsAre("pay", "refund"));
}

TEST(LargePrompt, WithoutABudgetIsReportedOnce) {
  std::vector<std::string> reports;
  Host host({.on_diagnostic = [&](const Diagnostic& fault) { reports.push_back(fault.message); }});
  host.add_function({.name = "big", .description = std::string(200'000, 'x')}, echo);
  host.open_session({.max_prompt_bytes = 300'000}).model_tools();
  EXPECT_TRUE(reports.empty());
  for (int twice = 0; twice < 2; ++twice) host.open_session().model_tools();
  EXPECT_THAT(reports, ElementsAre(HasSubstr("--max-prompt-bytes")));
}

TEST_F(Catalog, EveryToolIsAFunctionOnRequest) {
  host.add_function({.name = "say", .kind = ToolKind::freeform, .callers = {.script = false}}, echo);
  const Json list = host.open_session().model_tools({.format = ToolFormat::chat, .functions_only = true});
  EXPECT_EQ(list[0]["function"]["parameters"]["required"], Json::array({"code"}));
  EXPECT_EQ(list[2]["function"]["parameters"]["required"], Json::array({"input"}));
}

TEST_F(Catalog, ASearchCoversTheHostsToolsAsTheyChangeAndTheSessionsOwn) {
  host.add_function({.name = "mail_read"}, echo);
  Session session = host.open_session({.tools = {function_tool({.name = "mail_own"}, echo)}, .tool_search = true});
  const std::string search = "text((await tools.tool_search({ query: 'mail' })).tools.map((t) => t.name).sort())";
  EXPECT_EQ(run(session, search).text(), R"(["mail_own","mail_read"])");
  host.remove("mail_read");
  host.add_function({.name = "mail_send"}, echo);
  EXPECT_EQ(run(session, search).text(), R"(["mail_own","mail_send"])");
  EXPECT_EQ(run(search, {.tool_search = true}).text(), R"(["mail_send"])");
}

TEST_F(Catalog, SharedToolsAreOneCopyInTheSessionsThatHaveThem) {
  host.add_function({.name = "mail_read"}, echo);
  const SharedTools mail({function_tool({.name = "mail_send", .defer_loading = true}, echo)});
  Session first = host.open_session({.tools = {function_tool({.name = "mail_own"}, echo)}, .shared_tools = {mail}});
  const Session second = host.open_session({.shared_tools = {mail}});
  EXPECT_EQ(run(first, "text((await tools.tool_search({ query: 'mail' })).tools.map((t) => t.name).sort())").text(),
            R"(["mail_own","mail_read","mail_send"])");
  EXPECT_EQ(run(first, "text(await tools.mail_send({ a: 1 }))").text(), R"({"a":1})");
  EXPECT_EQ(first.find_tool("mail_send"), second.find_tool("mail_send"));
  EXPECT_EQ(host.open_session().find_tool("mail_send"), nullptr);
  EXPECT_THROW(first.add(function_tool({.name = "mail-send"}, echo)), std::invalid_argument);
}

TEST_F(Catalog, AnImageTooLargeForAProviderIsScaledDownInAnAnswer) {
  Session session =
      host.open_session({.shrink_image = [](std::string_view, std::size_t) { return "data:image/png;base64,BBBB"; }});
  const Json image{{"type", "image"}, {"mimeType", "image/gif"}, {"data", std::string(6'000'000, 'A')}};
  session.add(function_tool({.name = "shot", .returns_mcp_result = true},
                            [&](const Json&) { return Json{{"content", {image}}}; }));
  for (const ModelCall& call : {ModelCall{"shot"}, ModelCall{"exec", "image((await tools.shot()).content[0])"}})
    EXPECT_EQ(session.answer(call).to_model_items().back().content, "data:image/png;base64,BBBB");
}

TEST_F(Catalog, TheHarnessCanReplaceTheSearch) {
  for (const char* name : {"first", "last"}) host.add_function({.name = name}, echo);
  const ToolSearch always_the_last = [](std::span<const ToolSpec> tools, std::string_view, std::size_t) {
    return std::vector{tools.size() - 1};
  };
  EXPECT_EQ(
      run("text((await tools.tool_search({ query: 'first' })).tools[0].name)", {.search = always_the_last}).text(),
      "last");
}

TEST_F(Catalog, AToolAnswersToTheNameThatWasDeclared) {
  host.add_function({.name = "get-order"}, echo);
  Session session = host.open_session({.tools = {function_tool({.name = "own-tool"}, echo)}});
  EXPECT_EQ(session.call("get-order").value.text(), "{}");
  EXPECT_TRUE(session.remove("own-tool"));
  EXPECT_TRUE(host.remove("get-order"));
}

TEST_F(Catalog, AFreeformToolsInputIsUnwrappedForDirectCallsOnly) {
  host.add_function({.name = "say", .kind = ToolKind::freeform}, echo);
  Session session = host.open_session();
  EXPECT_EQ(session.call("say", Json{{"input", "hi"}}).value.text(), R"("hi")");
  EXPECT_EQ(session.call("say", Json{{"input", 1}}).error->code(), "invalid_arguments");
  EXPECT_THAT(rejection("tools.say({ input: 'hi' })"), StartsWith("invalid_arguments: "));
}

TEST_F(Catalog, ADirectOnlyToolThatComesLateIsAppended) {
  host.add_function({.name = "m", .callers = {.script = false}}, echo);
  Session session = host.open_session();
  for (const char* name : {"z", "a"}) {
    session.model_tools();
    session.add(function_tool({.name = name, .callers = {.script = false}}, echo));
  }
  EXPECT_THAT(names_in(session.model_tools()), ElementsAre("exec", "wait", "m", "z", "a"));
}

TEST_F(Catalog, ExecAndWaitAreNeverDeclaredTwice) {
  EXPECT_THROW(host.add_function({.name = "exec", .callers = {.script = false}}, echo), std::invalid_argument);
  host.add_function({.name = "wait"}, echo);
  Session session = host.open_session();
  EXPECT_EQ(rejection("tools.wait()"), "resolved");
  EXPECT_THAT(names_in(session.model_tools()), ElementsAre("exec", "wait"));
  EXPECT_THROW(session.model_tools({.mixed = true}), std::invalid_argument);
}

}  // namespace
}  // namespace toolcell::testing
