// A harness that calls every public function of release 0.1, as its users do. This file is never edited.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <iterator>
#include <string>
#include <variant>
#include <vector>

#include <boost/asio/use_future.hpp>
#include <gtest/gtest.h>

#include <toolcell/catalog.hpp>
#include <toolcell/containers.hpp>
#include <toolcell/host.hpp>
#include <toolcell/image.hpp>
#include <toolcell/items.hpp>
#include <toolcell/mcp.hpp>
#include <toolcell/patch.hpp>
#include <toolcell/runtime.hpp>

namespace harness_0_1 {
namespace {

using namespace toolcell;
using namespace std::chrono_literals;
using boost::asio::use_future;
using Strings = std::vector<std::string>;
namespace fs = std::filesystem;

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

std::string contents_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

class Release01 : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "toolcell-frozen-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = fs::canonical(name);
  }
  void TearDown() override { fs::remove_all(folder); }

  fs::path save(const std::string& name, const std::string& content) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << content;
    return folder / name;
  }

  fs::path folder;
};

TEST_F(Release01, JsonAndResults) {
  EXPECT_EQ(parse_json("[1]"), Json::array({1}));
  EXPECT_EQ(parse_json("[1,] // comment", hand_written), Json::array({1}));
  EXPECT_THROW(parse_json("["), std::invalid_argument);
  EXPECT_TRUE(JsonText().empty());
  EXPECT_EQ(JsonText::adopt("[1]"), JsonText(Json::array({1})));
  EXPECT_EQ(JsonText::adopt("7").parse(), 7);
  EXPECT_EQ(JsonText::adopt("7").release(), "7");

  const ToolResult failed = ToolError("no", "mine", 7);
  EXPECT_STREQ(failed.error->what(), "no");
  EXPECT_EQ(failed.error->code(), "mine");
  EXPECT_EQ(failed.error->number(), 7);
  EXPECT_FALSE(failed.mcp);
  EXPECT_EQ(ToolError("no").code(), "tool_failed");
  EXPECT_EQ(ToolResult(JsonText::adopt("7")).value.text(), "7");
  EXPECT_EQ(make_error_code(CallIdError::ended), CallIdError::ended);
}

class OneTool : public ToolDirectory {
 public:
  const std::string* find(const std::string& key) const override { return key == name_ ? &name_ : nullptr; }
  std::vector<std::string> keys() const override { return {name_}; }
  std::vector<ToolInfo> describe() const override { return {{name_}}; }

 private:
  std::string name_ = "echo";
};

TEST_F(Release01, RawSessions) {
  const Runtime runtime;
  RawSession session = runtime.open_session();
  session = runtime.open_session({.time_zone = "Asia/Tokyo"});
  EXPECT_FALSE(session.id().empty());
  EXPECT_TRUE(session.get_executor() && runtime.get_executor());
  EXPECT_EQ(session.exec({"text(new Date(0).getHours())"}).text(), "9");
  EXPECT_EQ(session.async_exec({"text(2)"}, use_future).get().text(), "2");
  EXPECT_EQ(session.async_exec({"text(3)"})(use_future).get().text(), "3");

  const auto echo = [&](const ToolCall& call) {
    runtime.set_waiting_for_person(call.call_id, true);
    runtime.set_deadline(call.call_id, 1s);
    runtime.resume(call.call_id, call.arguments);
  };
  const std::shared_ptr<const ToolDirectory> own = std::make_shared<OneTool>();
  for (const auto& tools : {own, tool_directory({{.name = "echo"}})}) {
    EXPECT_EQ(session.exec({.source = "text(await tools.echo(4))", .tools = tools, .hooks = {.on_call = echo}}).text(),
              "4");
  }
  EXPECT_EQ(runtime.resume("no such call", Json(1)), CallIdError::unknown);

  const std::string cell_id = session.exec({"yield_control(); await new Promise((go) => setTimeout(go, 1e8))"}).cell_id;
  session.interrupt();
  EXPECT_EQ(session.wait(cell_id).status, Status::terminated);
  session.async_close(use_future).get();
  session.close();
  EXPECT_EQ(session.exec({"text(1)"}).cause, Cause::session_closed);
}

TEST_F(Release01, SteeredCells) {
  const Runtime runtime(RuntimeOptions{});
  RawSession session = runtime.open_session();
  std::string cell_id;
  const auto deliver = [&](const ToolCall&) { session.deliver(cell_id, {{ClockReading(5ms), 1, Json("back")}}); };
  const Observation seen = session.exec(
      {.source = "text([Date.now(), await tools.echo(), Date.now()])",
       .tools = std::make_shared<OneTool>(),
       .hooks = {.on_start = [&](const std::string& id) { cell_id = id; }, .on_call = deliver},
       .steering = Steering{{1, 2, 3, 4}, ClockReading(2ms), [](std::uint64_t, std::optional<PendingTimer>) {}}});
  EXPECT_EQ(seen.text(), R"([2,"back",5])");
}

TEST_F(Release01, WaitingAndTerminating) {
  const Host host;
  Session session = host.open_session();
  const std::string sleeper = "text('a'); yield_control(); await new Promise((go) => setTimeout(go, 1e8))";
  const Observation first = session.exec(sleeper, {.yield_time = forever});
  EXPECT_EQ(first.status, Status::yielded);
  EXPECT_EQ(first.items, (std::vector<OutputItem>{{ItemKind::text, "a"}}));
  EXPECT_EQ(first.to_model_items().at(1).content, "a");
  EXPECT_EQ(first.to_model_output().at(1), (Json{{"type", "input_text"}, {"text", "a"}}));
  EXPECT_EQ(Observation().notes_text(), "");
  EXPECT_EQ(session.cells().at(0).cell_id, first.cell_id);
  EXPECT_EQ(session.async_cells(use_future).get().size(), 1U);

  const auto [cell_id, terminate, options] = read_wait_input({{"cell_id", first.cell_id}, {"yield_time_ms", 1}});
  EXPECT_FALSE(terminate);
  EXPECT_EQ(session.wait(cell_id, options).status, Status::yielded);
  std::future<Observation> waiting = session.async_wait(cell_id, {.yield_time = forever}, use_future);
  session.yield_now(cell_id);
  EXPECT_EQ(waiting.get().status, Status::yielded);
  EXPECT_EQ(session.terminate(cell_id).status, Status::terminated);
  EXPECT_EQ(session.async_terminate(cell_id, {}, use_future).get().cause, Cause::unknown_cell);
  EXPECT_THROW(read_wait_input(Json::object()), std::invalid_argument);

  const std::string second = session.async_exec(sleeper, {}, use_future).get().cell_id;
  session.interrupt();
  EXPECT_EQ(session.wait(second).status, Status::terminated);
  EXPECT_EQ(session.exec({"text(1)"}).text(), "1");
  EXPECT_EQ(session.exec("text(2)", {}).text(), "2");
  EXPECT_EQ(session.async_exec("throw 1")(use_future).get().cause, Cause::script);
  session.async_close(use_future).get();
  session.close();
  session = host.open_session({});
  EXPECT_EQ(session.exec("text(3)").text(), "3");
}

std::string kind_of(const Tool& tool) {
  return std::visit(
      Overloaded{[](const FunctionHandler&) { return "function"; }, [](const CoroutineHandler&) { return "coroutine"; },
                 [](const ClientHandler&) { return "client"; }},
      tool.handler);
}

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine must own its parameters.
boost::asio::awaitable<Json> give_two(Json) { co_return 2; }
boost::asio::awaitable<Json> give_directness(Json, CallContext context) { co_return context.direct(); }
// NOLINTEND(performance-unnecessary-value-param)

TEST_F(Release01, ToolsOfEveryKind) {
  Host host;
  const auto one = [](const Json&) { return 1; };
  const ClientHandler three = [&](const ToolCall& call) {
    host.set_waiting_for_person(call.call_id, true);
    host.resume(call.call_id, Json(3));
  };
  EXPECT_EQ(kind_of(function_tool({"a"}, one)), "function");
  EXPECT_EQ(kind_of(coroutine_tool({"a"}, give_two)), "coroutine");
  EXPECT_EQ(kind_of(client_tool({"a"}, {})), "client");

  host.add_function({"one"}, one);
  host.add_coroutine({.name = "two"}, give_two);
  host.add_client_tool({.name = "three"}, three);
  host.add(coroutine_tool({"direct"}, give_directness));
  const Strings warnings = host.add(client_tool({"unhandled"}, {}));
  EXPECT_TRUE(warnings.empty());
  EXPECT_THROW(host.add_function({"one"}, one), std::invalid_argument);
  EXPECT_TRUE(host.get_executor());

  Session session = host.open_session({.on_client_call = three});
  session.add(
      function_tool({"whose"}, [](const Json&, const CallContext& context) { return Json(context.session_id); }));
  EXPECT_EQ(session.tools().size(), 6U);
  EXPECT_EQ(session.exec("for (const name of ['one', 'two', 'three', 'direct', 'unhandled']) text(await tools[name]())")
                .text(),
            "1\n2\n3\nfalse\n3");
  EXPECT_EQ(session.call("whose").value.parse(), session.id());
  EXPECT_EQ(session.call("one", Json::object()).value.text(), "1");
  EXPECT_EQ(session.async_call("direct", {}, use_future).get().value.text(), "true");
  EXPECT_EQ(session.model_tools().at(0).at("name"), "exec");
  EXPECT_EQ(session.model_tools({}).at(1).at("name"), "wait");
  EXPECT_EQ(session.model_tools({ToolFormat::anthropic, true}).at(2).at("name"), "direct");

  session.remove("whose");
  host.remove("one");
  EXPECT_FALSE(session.remove("whose") || host.remove("one"));
  EXPECT_EQ(host.resume("no such call", Json(1)), CallIdError::unknown);
}

TEST_F(Release01, SchemasAndPolicyRefuseCalls) {
  const Json object = {{"type", "object"}, {"required", {"a"}}};
  const auto echo = [](const Json& arguments) { return arguments; };
  const Policy policy = read_policy_file(save("policy.json", R"({"rules": [{"decision": "deny", "tool": "banned"}]})"));
  Session session = Host().open_session(
      {.tools = {function_tool({.name = "in", .parameters = object}, echo),
                 function_tool({.name = "out", .output_schema = object}, echo),
                 function_tool({.name = "guarded", .require_approval = true}, echo), function_tool({"banned"}, echo)},
       .policy = policy});
  EXPECT_EQ(
      session.exec("for (const name of Object.keys(tools)) await tools[name]({}).catch((e) => text(e.code))").text(),
      "invalid_arguments\ninvalid_result\nrejected\ndenied");
}

std::string type_of(const Event& event) {
  return std::visit(
      Overloaded{[](const CellStarted&) { return "cell_started"; }, [](const CellEnded&) { return "cell_ended"; },
                 [](const CallStarted&) { return "call_started"; }, [](const CallEnded&) { return "call_ended"; },
                 [](const ApprovalRequested&) { return "approval_requested"; },
                 [](const ApprovalAnswered&) { return "approval_answered"; },
                 [](const PlanUpdated&) { return "plan_updated"; },
                 [](const QuestionsAsked&) { return "questions_asked"; }},
      event.body);
}

TEST_F(Release01, EventsApprovalsAndQuestions) {
  Strings types;
  Host host;
  // Whatever this returns, dropping it must not end the subscription.
  host.subscribe([&](const Event& event) {
    types.push_back(type_of(event));
    EXPECT_EQ(event.to_json().parse().at("type"), types.back());
  });
  const EventHandler answer = [&](const Event& event) {
    if (std::holds_alternative<ApprovalRequested>(event.body)) host.answer_approval(event.call_id, {true});
    if (std::holds_alternative<QuestionsAsked>(event.body)) host.answer_questions(event.call_id, {{"q", {"yes"}}});
  };
  Session session = host.open_session(
      {.tools = {function_tool({.name = "pay", .require_approval = true}, [](const Json&) { return "paid"; })},
       .approvals = Approvals::ask,
       .plan_tool = true,
       .question_tool = Callers{},
       .on_event = answer});
  const Observation seen = session.exec(R"(
    text(await tools.pay({}));
    await tools.update_plan({plan: [{step: "a", status: "pending"}]});
    const options = [{label: "yes", description: "d"}];
    text(await tools.request_user_input({questions: [{id: "q", header: "h", question: "?", options}]}));)");
  session.close();
  EXPECT_EQ(seen.text(), "paid\n{\"answers\":{\"q\":{\"answers\":[\"yes\"]}}}");
  EXPECT_EQ(types, (Strings{"cell_started", "call_started", "approval_requested", "approval_answered", "call_ended",
                            "call_started", "plan_updated", "call_ended", "call_started", "questions_asked",
                            "call_ended", "cell_ended"}));
}

// store.json is what release 0.1 exported after a script had stored these values.
TEST_F(Release01, AnExportedStoreOpensWhole) {
  const std::string exported = contents_of(FROZEN_0_1 "/store.json");
  Session session = Host().open_session();
  session.import_store(JsonText::adopt(exported));
  EXPECT_EQ(session.exec(R"(text(["", "@3.1", "__proto__", "nested", "é😀"].map((key) => load(key))))").text(),
            R"([null,"mine",{"a":1},{"z":[1.5,1e+21,true,{}],"a":"line\n\"two\""},-7])");
  EXPECT_EQ(nlohmann::json::parse(session.export_store().text()), nlohmann::json::parse(exported));
  EXPECT_THROW(session.import_store(Json::array()), std::invalid_argument);
}

TEST_F(Release01, Catalogs) {
  const std::string declarations = R"([{"type": "function", "name": "find_order", "description": "Finds an order.",
    "parameters": {"type": "object", "properties": {"id": {"type": "string"}}}, "command": ["cat"]}, {"type": "shell"}])";
  const ToolList list = read_tool_file(save("tools.json", declarations));
  EXPECT_EQ(list.tools.at(0).command->argv, Strings{"cat"});
  EXPECT_EQ(list.other_entries.at(0).at("type"), "shell");
  EXPECT_EQ(read_tool_list(parse_json(declarations)).tools.size(), 1U);
  EXPECT_EQ(read_tool_list(parse_json(declarations), folder).tools.at(0).command->folder, folder);

  const std::vector<ToolSpec> specs = list.specs();
  EXPECT_EQ(write_tool_list(specs, ToolFormat::chat).at(0).at("function").at("name"), "find_order");
  for (const std::string& text : {tool_signature(specs[0]), describe_tool(specs[0]), declaration_file(specs),
                                  declaration_file(specs, {.lenient = true}), exec_spec(specs).description}) {
    EXPECT_NE(text.find("find_order("), std::string::npos) << text;
  }
  EXPECT_EQ(exec_spec(specs, {.freeform_exec = false}).kind, ToolKind::function);
  EXPECT_EQ(wait_spec().name, wait_spec({}).name);
  EXPECT_EQ(exec_and_wait(specs).at(0).at("type"), "custom");
  EXPECT_EQ(exec_and_wait(specs, {}, ToolFormat::anthropic).at(0).at("input_schema").at("required"),
            Json::array({"code"}));
  EXPECT_EQ(tool_search_spec().name, "tool_search");
  const ToolIndex index(specs);
  EXPECT_EQ(index.search("order"), std::vector<std::size_t>{0});
  EXPECT_TRUE(index.search("zebra", 1).empty());
}

TEST_F(Release01, Patches) {
  const std::string envelope = "*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n*** End Patch\n";
  const FileReader read = [](const fs::path&) { return "old\n"; };
  EXPECT_EQ(plan_patch(envelope, read).changes.at(0).after, "new\n");
  EXPECT_NE(unified_diff(plan_patch(envelope, read, folder)).find("-old\n+new\n"), std::string::npos);

  const fs::path file = save("a.txt", "old\n");
  const PatchWorkspace workspace({.workspace = folder});
  EXPECT_EQ(workspace.root(), folder);
  EXPECT_EQ(workspace.paths(envelope), std::vector<fs::path>{"a.txt"});
  workspace.write(workspace.plan(envelope));
  EXPECT_EQ(contents_of(file), "new\n");
  EXPECT_THROW(workspace.apply(envelope, "."), ToolError);
  workspace.apply(PatchOperation{FileAction::remove, "a.txt"});
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(Release01, Images) {
  using namespace std::string_literals;
  const std::string gif = "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"s;
  EXPECT_EQ(fit_image({10, 20}, ImageDetail::high), (ImageSize{10, 20}));
  EXPECT_EQ(prepare_image(gif, ImageDetail::high).mime_type, "image/png");
  EXPECT_THROW(prepare_image("not an image", ImageDetail::high), ToolError);
  save("dot.gif", gif);
  for (const Tool& tool : {view_image_tool({.workspace = folder}), view_image_tool(folder, {})}) {
    const Observation seen =
        Host().open_session({.tools = {tool}}).exec("image(await tools.view_image({path: 'dot.gif'}))");
    EXPECT_TRUE(seen.items.at(0).content.starts_with("data:image/png;base64,"));
  }
}

TEST_F(Release01, Items) {
  const auto exec = [](const std::string& id, const std::string& source) {
    return Json{{"type", "custom_tool_call"}, {"call_id", id}, {"name", "exec"}, {"input", source}};
  };
  ItemSession items(Host(), {.tools = {client_tool({"ask"}, {})}});
  EXPECT_EQ(items.get_executor(), items.session().get_executor());
  const Json call = items.run({exec("a", "text(await tools.ask({}))")}).at(0);
  EXPECT_EQ(call.at("caller").at("caller_id"), "a");
  const Json reply = {{"type", "function_call_output"}, {"call_id", call.at("call_id")}, {"output", "yes"}};
  EXPECT_EQ(items.async_run({reply}, use_future).get().at(0).at("output").at(1).at("text"), "yes");
  items.interrupt();
  items.end_input();
  items.async_close(use_future).get();

  std::promise<Json> offered;
  const auto on_item = [&](const Json& item) {
    offered.set_value(item);
    return true;
  };
  ItemSession streaming(Host(), {}, {.on_item = on_item});
  streaming.send({exec("b", "text(1)")});
  EXPECT_EQ(offered.get_future().get().at("call_id"), "b");
  streaming.close();

  const std::vector<ToolSpec> specs{{"ask"}};
  EXPECT_EQ(mcp_list_tools_item("mail", specs).at("tools").at(0).at("name"), "ask");
  EXPECT_EQ(mcp_list_tools_item("mail", {}, "down").at("error"), "down");
}

TEST_F(Release01, McpServers) {
  const McpConfig config = read_mcp_config(save("mcp.json", R"({"mcpServers": {"gone": {"command": "false"}}})"));
  EXPECT_EQ(std::get<McpProgram>(config.servers.at(0).transport).command, Strings{"false"});
  const Json declaration = {{"type", "mcp"}, {"server_label", "web"}, {"server_url", "https://example.com/mcp"}};
  EXPECT_EQ(std::get<McpEndpoint>(read_mcp_declaration(declaration).transport).url, "https://example.com/mcp");
  EXPECT_EQ((McpElicitation{.calls = {{.session_id = "s"}}}.session_id()), "s");

  const Host host;
  Session session = host.open_session();
  McpClient for_all(host);
  McpClient for_one(host, session, {});
  EXPECT_EQ(for_all.get_executor(), host.get_executor());
  for_all.connect(config.servers);
  EXPECT_TRUE(for_all.disconnect("gone"));
  EXPECT_FALSE(for_one.async_connect(config.servers, use_future).get().at(0).error.empty());
  for_one.disconnect("gone");
}

TEST_F(Release01, Skills) {
  const fs::path file = save("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\n");
  const std::vector<Skill> skills{load_skill(folder / "tidy")};
  EXPECT_EQ(skills[0], (Skill{"tidy", "Tidies up.", file}));
  EXPECT_TRUE(read_skills(nullptr).empty());
  EXPECT_EQ(read_skills(parse_json(R"([{"type": "skill_reference", "skill_id": "tidy"}])"), {folder}), skills);
  EXPECT_NE(describe_skills(skills).find("Tidies up."), std::string::npos);

  SessionOptions options{.workspace = folder};
  add_skills(options, skills);
  Containers containers;
  EXPECT_FALSE(open_shell_environment({{"type", "local"}}, containers, options).tool);
  EXPECT_FALSE(open_shell_environment(nullptr, containers, options, folder).created);
  EXPECT_EQ(read_container_options({{"name", "box"}}).name, read_container_options({{"name", "box"}}, {folder}).name);
}

TEST_F(Release01, Containers) {
  Containers containers(ContainerSettings{});
  try {
    containers.create();
  } catch (const ToolError& error) {
    ASSERT_EQ(error.code(), container_error::refused);
    GTEST_SKIP() << error.what();
  }
  const std::string id = containers.create({.name = "box"}).id;
  EXPECT_EQ(containers.get(id).name, "box");
  containers.put_file(id, "in/a.txt", "hello");
  EXPECT_EQ(containers.list_files(id), (std::vector<ContainerFile>{{"/mnt/data/in/a.txt", 5}}));
  EXPECT_EQ(containers.list_files(id, "in").size(), 1U);
  EXPECT_EQ(containers.fetch_file(id, "in/a.txt"), containers.fetch_file(id, "in/a.txt", 5));
  EXPECT_EQ(containers.shell_tool(id).spec.name, "shell");
  containers.remove(id);
  EXPECT_EQ(containers.list().size(), 1U);
}

}  // namespace
}  // namespace harness_0_1
