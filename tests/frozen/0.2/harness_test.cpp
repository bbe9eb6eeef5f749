// A harness that calls every public function that release 0.2 adds, as its users do. This file is never edited.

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
#include <toolcell/host.hpp>
#include <toolcell/image.hpp>
#include <toolcell/items.hpp>
#include <toolcell/mcp.hpp>
#include <toolcell/openapi.hpp>
#include <toolcell/patch.hpp>
#include <toolcell/program.hpp>
#include <toolcell/trusted_files.hpp>

namespace harness_0_2 {
namespace {

using namespace toolcell;
using namespace std::chrono_literals;
using boost::asio::use_future;
using Strings = std::vector<std::string>;
using Texts = std::map<std::string, std::string>;
namespace fs = std::filesystem;

Json json_at(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return parse_json(std::string(std::istreambuf_iterator<char>(file), {}));
}

Tool echo_tool(ToolSpec spec) {
  return function_tool(std::move(spec), [](const Json& arguments) { return arguments; });
}

class Release02 : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "toolcell-frozen-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = fs::canonical(name);
  }
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder;
};

TEST_F(Release02, AnswersInEveryForm) {
  Session session = Host().open_session({.tools = {echo_tool({"echo"})}});
  const auto output_of = [&](const char* call, ToolFormat format) {
    return session.answer(read_model_call(parse_json(call))).to_model_output(format);
  };
  const Json responses =
      output_of(R"js({"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": "text(1)"})js", {});
  EXPECT_EQ(responses.at("type"), "custom_tool_call_output");
  EXPECT_EQ(responses.at("output").back().at("text"), "1");
  const Json chat = output_of(R"({"id": "b", "function": {"name": "echo", "arguments": "{}"}})", ToolFormat::chat);
  EXPECT_EQ(chat.at(0).at("tool_call_id"), "b");
  EXPECT_EQ(chat.at(0).at("content"), "{}");
  const Json block = output_of(R"({"type": "tool_use", "id": "c", "name": "no", "input": {}})", ToolFormat::anthropic);
  EXPECT_EQ(block.at("tool_use_id"), "c");
  EXPECT_EQ(block.at("is_error"), true);
  EXPECT_EQ(output_of(R"({"name": "echo", "arguments": {}})", ToolFormat::mcp).at("content").at(0).at("text"), "{}");
  EXPECT_THROW(read_model_call(Json::array()), std::invalid_argument);

  const Answer answer = session.async_answer({"exec", "text(2)"}, use_future).get();
  EXPECT_FALSE(answer.is_error());
  EXPECT_EQ(answer.to_model_items().back().content, "2");
  EXPECT_EQ(answer.to_model_output().at("type"), "custom_tool_call_output");
  EXPECT_EQ(session.async_answer({"echo", Json::object()})(use_future).get().result->value.text(), "{}");
  EXPECT_EQ(session.model_tools({.functions_only = true}).at(0).at("type"), "function");
}

TEST_F(Release02, ContextsSubscriptionsAndScopes) {
  Host host;
  std::vector<Json> lines;
  int questions = 0;
  const Subscription subscription = host.subscribe([&](const Event& event) {
    lines.push_back(event.to_json({.results = true}).parse());
    if (!std::holds_alternative<ApprovalRequested>(event.body)) return;
    ++questions;
    host.answer_approval(event.call_id, {.approved = true, .scope = ApprovalScope::script});
  });
  const auto whose = [](const Json&, const CallContext& call) {
    call.reserve_result(1);
    return Json(call.request.caller_id);
  };
  Session session = host.open_session({.tools = {function_tool({.name = "whose", .require_approval = true}, whose)},
                                       .approvals = Approvals::ask,
                                       .metadata = {{"user", "ann"}}});
  const Answer answer = session.answer({"exec", "text([await tools.whose(), await tools.whose()])", {"mine"}});
  session.close();
  EXPECT_TRUE(host.unsubscribe(subscription));
  EXPECT_FALSE(host.unsubscribe(subscription));
  EXPECT_EQ(answer.observation->text(), R"(["mine","mine"])");
  EXPECT_EQ(questions, 1);
  const Json& call_ended = lines.at(lines.size() - 2);
  EXPECT_EQ(call_ended.at("result"), "mine");
  EXPECT_EQ(call_ended.at("caller_id"), "mine");
  EXPECT_EQ(call_ended.at("metadata").at("user"), "ann");
}

TEST_F(Release02, SharedToolsSearchAndCancelling) {
  const SharedTools shared({echo_tool({.name = "feed-zebras", .defer_loading = true})});
  EXPECT_TRUE(shared.warnings().empty());
  Session session = Host().open_session({.shared_tools = {shared}});
  EXPECT_EQ(session.find_tool("feed_zebras")->spec.name, "feed-zebras");
  EXPECT_EQ(session.find_tool("other"), nullptr);
  EXPECT_EQ(session.search_tools({{"query", "zebras"}}).at("tools").at(0).at("name"), "feed_zebras");

  session.add(client_tool({"ask"}, [&](const ToolCall& call) { session.cancel_call(call.call_id); }));
  EXPECT_EQ(session.exec("await tools.ask().catch((error) => text(error.code))").text(), "cancelled");
  EXPECT_NO_THROW(session.check_may_block());
  EXPECT_TRUE(session.can_be_waited_for());
  EXPECT_FALSE(session.is_in_fork());
}

TEST_F(Release02, ResultsAndTheirDetails) {
  const ToolError detailed = ToolError("no").with_details(Json{{"status", 7}});
  EXPECT_EQ(detailed.details().parse().at("status"), 7);
  ToolResult noted = Json(1);
  noted.note = "mind this";
  Tool raw = echo_tool({"raw"});
  raw.takes_json_text = raw.returns_json_text = true;

  Host host;
  host.add(raw);
  host.add_client_tool({"fail"}, [&](const ToolCall& call) { host.resume(call.call_id, detailed); });
  host.add_client_tool({"noted"}, [&](const ToolCall& call) { host.resume(call.call_id, noted); });
  const Observation seen = host.open_session({.cells = {.print_last_expression = true}}).exec(R"(
    const all: unknown[] = [await tools.raw({a: 1}), await tools.fail().catch((e) => e.status), await tools.noted()];
    all)");
  EXPECT_EQ(seen.text(), R"([{"a":1},7,1])");
  EXPECT_NE(seen.notes_text().find("mind this"), std::string::npos);

  EXPECT_EQ(to_input_part({ItemKind::text, "a"}), (Json{{"type", "input_text"}, {"text", "a"}}));
  EXPECT_NE(script_error_text("boom").find("boom"), std::string::npos);
  EXPECT_GE(notification_cost("four"), 4U);
}

TEST_F(Release02, Diagnostics) {
  Strings heard;
  const RuntimeOptions options{.on_diagnostic = [&](const Diagnostic& told) { heard.push_back(told.message); }};
  Runtime(options).diagnostics()({"runtime"});
  Host(options).diagnostics()({"host"});
  EXPECT_EQ(heard, (Strings{"runtime", "host"}));
  testing::internal::CaptureStderr();
  print_diagnostic({"printed"});
  EXPECT_NE(testing::internal::GetCapturedStderr().find("printed"), std::string::npos);
}

TEST_F(Release02, AProgramIsStoredAndResumed) {
  const SessionOptions options{.tools = {client_tool({.name = "ask", .callers = {.program = true}}, {})}};
  const std::string code = "text([await tools.ask({}), await tools.ask({}).catch((error) => error.code)])";
  std::vector<Checkpoint> stored;
  std::promise<ProgramPause> paused;
  const auto store = [&](const Json& checkpoint, const CheckpointStored& done) {
    stored.emplace_back(checkpoint);
    done();
  };
  const auto on_pause = [&](const ProgramPause& pause) { paused.set_value(pause); };
  Session session = Host().open_session(options);
  Program first(session, {.id = "p", .code = code, .store_checkpoint = store, .on_pause = on_pause});
  first.start();
  const std::string call_id = paused.get_future().get().waiting_for.at(0);
  EXPECT_TRUE(first.is_paused());
  EXPECT_EQ(Program::run_id_in(call_id), first.run_id());
  EXPECT_EQ(Checkpoint(stored.at(0)).release().at("call_id"), "p");
  session.close();

  session = Host().open_session(options);
  EXPECT_THROW(Program(session, {.id = "p", .code = "other", .checkpoints = stored}), ProgramError);
  std::promise<ProgramEnd> ended;
  std::optional<Program> second;
  ProgramOptions resumed{.id = "p", .code = code, .checkpoints = stored};
  resumed.on_request = [&](const ProgramRequest& request) {
    if (request.call_id == call_id) second->reply({call_id, ToolOutput{"yes"}});
    if (request.call_id != call_id) second->cancel_call(request.call_id);
  };
  resumed.on_end = [&](const ProgramEnd& end) { ended.set_value(end); };
  second.emplace(session, std::move(resumed));
  second->start({});
  EXPECT_EQ(ended.get_future().get().observation->text(), R"(["yes","cancelled"])");
  second->end_replies();
  session.close();
}

TEST_F(Release02, AProgramIsSteppedAndTerminated) {
  Session session = Host().open_session();
  std::promise<ProgramEnd> ended;
  std::optional<Program> program;
  int pauses = 0;
  const auto on_pause = [&](const ProgramPause& pause) {
    if (++pauses == 1) program->step({.timer = pause.timer->number, .after = pause.checksum});
    if (pauses == 2) program->terminate();
  };
  program.emplace(session, ProgramOptions{.id = "p",
                                          .code = "for (;;) text(await new Promise((go) => setTimeout(go, 1e9, 'a')))",
                                          .mode = ProgramMode::stepped,
                                          .on_pause = on_pause,
                                          .on_end = [&](const ProgramEnd& end) { ended.set_value(end); }});
  program->start();
  const Observation seen = *ended.get_future().get().observation;
  session.close();
  EXPECT_EQ(seen.status, Status::terminated);
  EXPECT_EQ(seen.items.at(0).content, "a");
}

TEST_F(Release02, ThePartsOfPrograms) {
  EXPECT_EQ(ToolOutput{"7"}.to_result({.name = "a", .output_schema = {{"type", "number"}}}).value.parse(), 7);
  EXPECT_TRUE(ProgramToolAccess().allows({.name = "a", .callers = {.program = true}}));
  EXPECT_FALSE(ProgramToolAccess().allows({.name = "a"}));
  EXPECT_EQ(ProgramError(program_error::diverged, "why").code(), "diverged");
  EXPECT_THROW(Checkpoint(Json::object()).release(), ProgramError);
  std::optional<std::string> heard;
  const CheckpointStored stored([&](std::optional<std::string> failure) { heard = std::move(failure); });
  stored("full");
  EXPECT_EQ(heard, "full");
  EXPECT_TRUE(ItemSession::handles("toolcell.step"));
  EXPECT_FALSE(ItemSession::handles("toolcell.hello"));
}

TEST_F(Release02, PoliciesPatchesAndImages) {
  EXPECT_EQ(read_policy({{"default", "ask"}}).by_default, Decision::ask);
  EXPECT_THROW(read_policy({{"default", "perhaps"}}), std::invalid_argument);

  std::ofstream(folder / "a.txt") << "a\n";
  const PatchWorkspace workspace({.workspace = folder});
  const PatchOperation removal{FileAction::remove, "a.txt"};
  std::stop_source stopped;
  stopped.request_stop();
  EXPECT_THROW(workspace.apply(removal, {}, stopped.get_token()), ToolError);
  trust_file(folder / "a.txt");
  EXPECT_THROW(workspace.apply(removal), ToolError);
  PatchWorkspace({.workspace = folder, .protect_trusted_files = false}).apply(removal);
  EXPECT_FALSE(fs::exists(folder / "a.txt"));

  const ImageShrinker shrink = shrink_image_url;
  EXPECT_TRUE(shrink("data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs=", 1000));
  EXPECT_FALSE(shrink_image_url("data:image/png;base64,AAAA", 1000));
}

TEST_F(Release02, AnOpenApiEntry) {
  setenv("FROZEN_TOKEN", "from-a-variable", /*replace=*/1);
  const Json entry = json_at(FROZEN_0_2 "/tools.json").at(0);
  const OpenApiEntry read = read_openapi_entry(entry, FROZEN_0_2);
  EXPECT_EQ(read.warnings, Strings());
  const OpenApi& api = read.api.value();
  EXPECT_EQ((Strings{api.name, api.base_url, api.description}), (Strings{"pets", "http://127.0.0.1:1/v1", "Pets."}));
  EXPECT_EQ(api.headers, (Texts{{"Authorization", "Bearer from-a-variable"}}));
  EXPECT_EQ(api.result_check, ResultCheck::reject);
  EXPECT_EQ(api.call_timeout, 200s);
  EXPECT_TRUE(api.defer_loading && api.callers.program);
  EXPECT_TRUE(read_openapi_entry(entry).api);

  const std::vector<Tool> tools = openapi_tools(api).tools;
  ASSERT_EQ(tools.size(), 2U);
  EXPECT_EQ((Strings{tools[0].spec.name_space, tools[0].spec.name}), (Strings{"pets", "getPet"}));
  EXPECT_TRUE(!tools[0].spec.require_approval && tools[1].spec.require_approval);
}

TEST_F(Release02, AnMcpConfiguration) {
  setenv("FROZEN_TOKEN", "from-a-variable", /*replace=*/1);
  for (const char* name : {"mcp.json", "variables.env"}) fs::copy(fs::path(FROZEN_0_2) / name, folder / name);
  const fs::path before = fs::current_path();
  fs::current_path(folder);
  const McpConfig config = read_mcp_config("mcp.json", folder);
  fs::current_path(before);
  EXPECT_EQ(config.warnings, Strings());
  ASSERT_EQ(config.servers.size(), 5U);

  const McpServer& local = config.servers[0];
  const auto& program = std::get<McpProgram>(local.transport);
  EXPECT_EQ(program.command, (Strings{"notes", folder, "from-a-variable", "fallback", "/"}));
  EXPECT_EQ(program.variables, (Texts{{"A", "entry"}, {"B", "file"}, {"FROZEN_TOKEN", "from-a-variable"}}));
  EXPECT_TRUE(local.allowed_tools({"read"}) && !local.allowed_tools({"drop"}) && !local.allowed_tools({"other"}));

  const auto endpoint = [&](std::size_t index) { return std::get<McpEndpoint>(config.servers.at(index).transport); };
  EXPECT_TRUE(endpoint(1).sse);
  EXPECT_FALSE(endpoint(1).oauth);
  EXPECT_EQ(endpoint(1).headers, (Texts{{"Authorization", "Bearer from-a-variable"}, {"X-Key", "from-a-variable"}}));
  const McpOAuth service = endpoint(2).oauth.value();
  EXPECT_TRUE(service.client_credentials);
  EXPECT_EQ((Strings{service.client_id, service.client_secret, service.issuer, service.resource}),
            (Strings{"nightly", "from-a-variable", "https://id.example", "https://reports.example"}));
  EXPECT_EQ(service.scopes, (Strings{"read", "write"}));
  const McpOAuth person = endpoint(3).oauth.value();
  EXPECT_TRUE(person.stores_login);
  EXPECT_EQ((Strings{person.client_metadata_url, person.redirect_uri}),
            (Strings{"https://app.example/client.json", "http://localhost:8123/callback"}));
  const McpOAuth keyed = endpoint(4).oauth.value();
  EXPECT_TRUE(keyed.private_key.starts_with("A=file"));
  EXPECT_EQ(keyed.redirect_uri, "https://app.example/back");
}

TEST_F(Release02, McpServersAndLogins) {
  setenv("XDG_STATE_HOME", folder.c_str(), /*replace=*/1);
  const Json servers = {{"gone", {{"command", "false"}}}, {"web", {{"url", "https://web.example/mcp"}}}};
  const McpConfig config = read_mcp_servers(servers);
  EXPECT_EQ(read_mcp_servers({{"mcpServers", servers}}, folder).servers.size(), 2U);
  EXPECT_FALSE(forget_mcp_login(config.servers.at(1)));
  const Host host;
  EXPECT_FALSE(McpClient(host).log_in(config.servers.at(0)).error.empty());
}

}  // namespace
}  // namespace harness_0_2
