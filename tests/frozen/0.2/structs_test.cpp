// The structs, members, enums and constants that release 0.2 adds, as a harness spells them. This file is never edited.
//
// Each struct is made twice: by the names of its new members, and by position with a value for the last. Both compile,
// and the last member gets its value, only for as long as further members are added at the end.

#include <chrono>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include <gtest/gtest.h>

#include <toolcell/answer.hpp>
#include <toolcell/catalog.hpp>
#include <toolcell/containers.hpp>
#include <toolcell/diagnostic.hpp>
#include <toolcell/error_codes.hpp>
#include <toolcell/item_errors.hpp>
#include <toolcell/items.hpp>
#include <toolcell/mcp.hpp>
#include <toolcell/openapi.hpp>
#include <toolcell/patch.hpp>
#include <toolcell/program.hpp>
#include <toolcell/program_spec.hpp>

namespace structs_0_2 {
namespace {

using namespace toolcell;
using namespace std::chrono_literals;
using Strings = std::vector<std::string>;
using Headers = std::map<std::string, std::string>;
using Id = const std::string&;

/// Takes values whose making is the whole test.
void compiles(const auto&...) {}

TEST(Release02Structs, OfTheRuntime) {
  const auto request = std::make_shared<const RequestContext>();
  const auto notes = [](Id) { return Strings(); };
  compiles(ToolCall{.context = request}, Limits{.kept_bytes = 1}, CellEnd{.error = "x"},
           CellSettings{.typescript = TypeScript::always, .print_last_expression = true},
           CellHooks{.watch_output = [](Id, const OutputItem&) {}, .closing_notes = notes},
           Steering{.exact_integers = false}, Diagnostic{.message = "x", .session_id = "x"},
           RuntimeOptions{.on_diagnostic = DiagnosticHandler([](const Diagnostic&) {}),
                          .on_start_failure = [](const std::string&) {},
                          .memory_budget_bytes = 1});

  EXPECT_EQ((ToolCall{{}, {}, {}, {}, {}, {}, request}.context), request);
  EXPECT_EQ((Limits{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, 7}.kept_bytes), 7U);
  EXPECT_EQ((CellEnd{{}, {}, {}, {}, "x"}.error), "x");
  EXPECT_TRUE((CellSettings{{}, {}, "UTC", "en", {}, {}, true}.print_last_expression));
  EXPECT_TRUE((CellHooks{{}, {}, {}, {}, {}, {}, {}, {}, notes}.closing_notes));
  EXPECT_FALSE((Steering{{}, {}, {}, false}.exact_integers));
  EXPECT_EQ((Diagnostic{{}, "x"}.session_id), "x");
  EXPECT_EQ((RuntimeOptions{{}, {}, {}, {}, {}, {}, 7}.memory_budget_bytes), 7U);
}

TEST(Release02Structs, OfTools) {
  const auto definitions = std::make_shared<const SchemaDefinitions>(SchemaDefinitions{{"x", Json::object()}});
  const RequestContext request{.caller_id = "x", .metadata = Json::object(), .traceparent = "x"};
  bool reserved = false;
  const auto reserve = [&](std::size_t) { reserved = true; };
  compiles(CallContext{.request = request, .reserve_result = reserve}, Intent{.paths_ignore_case = true},
           Tool{.spec = {}, .handler = {}, .takes_json_text = true, .returns_json_text = true},
           ToolSpec{.result_check = ResultCheck::note,
                    .max_running_calls = 1,
                    .script_name = "x",
                    .remote = true,
                    .definitions = definitions},
           PromptOptions{.max_prompt_bytes = 1}, ShellEnvironment{.warnings = {"x"}});

  EXPECT_EQ((RequestContext{{}, {}, "x"}.traceparent), "x");
  CallContext{{}, {}, {}, {}, {}, reserve}.reserve_result(1);
  EXPECT_TRUE(reserved);
  EXPECT_TRUE((Intent{{}, {}, {}, {}, {}, {}, true}.paths_ignore_case));
  EXPECT_TRUE((Tool{{}, {}, {}, {}, true}.returns_json_text));
  EXPECT_TRUE(
      (ToolSpec{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, definitions}.definitions));
  EXPECT_EQ((PromptOptions{{}, {}, {}, {}, {}, {}, 7}.max_prompt_bytes), 7U);
  EXPECT_EQ((ShellEnvironment{{}, {}, {}, {}, {"x"}}.warnings), Strings{"x"});
}

TEST(Release02Structs, OfSessions) {
  const std::vector shared{SharedTools({})};
  const auto on_status = [](const SandboxStatus&) {};
  const auto elsewhere = [](Id, Id) { return true; };
  const SandboxStatus status{.backend = SandboxBackend::landlock,
                             .bubblewrap = "x",
                             .passed_over = {"x"},
                             .hides_state_folder = false,
                             .warnings = {"y"}};
  compiles(SessionOptions{.result_check = ResultCheck::off,
                          .metadata = Json::object(),
                          .output_in_events = true,
                          .max_prompt_bytes = 1,
                          .shrink_image = ImageShrinker([](std::string_view, std::size_t) { return std::nullopt; }),
                          .shared_tools = shared},
           ModelToolOptions{.functions_only = true},
           SandboxOptions{.protect_trusted_files = false, .on_status = on_status},
           PatchOptions{.protect_trusted_files = false, .writable_roots = {"x"}},
           ItemOptions{.store_checkpoint = CheckpointStore(), .handled_elsewhere = elsewhere});

  const SessionOptions options{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
                               {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, shared};
  EXPECT_EQ(options.shared_tools.size(), 1U);
  EXPECT_TRUE((ModelToolOptions{{}, {}, true}.functions_only));
  EXPECT_TRUE((SandboxOptions{{}, {}, {}, {}, {}, {}, {}, {}, {}, on_status}.on_status));
  EXPECT_TRUE((SandboxStatus{SandboxBackend::landlock, "x", {"x"}, false, {"y"}} == status));
  EXPECT_EQ((PatchOptions{{}, {}, {}, {}, {}, {"x"}}.writable_roots.at(0)), "x");
  EXPECT_TRUE((ItemOptions{{}, {}, {}, {}, {}, elsewhere}.handled_elsewhere));
}

TEST(Release02Structs, OfAnswersAndEvents) {
  compiles(ModelCall{.name = "x",
                     .arguments = Json::object(),
                     .context = RequestContext(),
                     .name_space = "x",
                     .kind = ToolKind::freeform,
                     .observe = ObserveOptions(),
                     .on_cell_start = [](Id) {},
                     .on_call_start = [](Id) {},
                     .on_output = [](const OutputItem&) {},
                     .prefer_registered_tool = true,
                     .tool = Tool(),
                     .program_id = "x"},
           Answer{.caller_id = "x",
                  .kind = ToolKind::freeform,
                  .observation = Observation(),
                  .result = ToolResult(Json(1)),
                  .is_json = true},
           CellEnded{.error = "x", .output = std::vector<OutputItem>()}, Approval{.scope = ApprovalScope::script},
           EventDetails{.results = true}, Event{.context = RequestContext()}, Subscription{.id = 1});

  EXPECT_EQ((ModelCall{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, "x"}.program_id), "x");
  EXPECT_TRUE((Answer{{}, {}, {}, {}, true}.is_json));
  EXPECT_TRUE((CellEnded{{}, {}, {}, {}, std::vector<OutputItem>()}.output));
  EXPECT_EQ((Approval{{}, {}, {}, ApprovalScope::session}.scope), ApprovalScope::session);
  EXPECT_TRUE(EventDetails{true}.results);
  EXPECT_EQ((Event{{}, {}, {}, {}, {}, {"x"}}.context.caller_id), "x");
  EXPECT_EQ(Subscription{7}.id, 7U);
}

TEST(Release02Structs, OfPrograms) {
  const auto on_end = [](const ProgramEnd&) {};
  const ClientReply reply{.id = "x", .content = ToolOutput{.output = "x"}};
  const ProgramError error(program_error::diverged, "x");
  compiles(
      ProgramRequest{
          .call_id = "x", .tool = std::make_shared<const Tool>(), .body = ResultRequested{.arguments = Json(1)}},
      QuestionAnswers{.by_question = {{"q", {"yes"}}}},
      ProgramPause{.waiting_for = {"x"}, .timer = PendingTimer(), .checksum = "x"},
      ProgramStep{.reply = reply, .timer = 1, .time = ClockReading(1ms), .after = "x"},
      ProgramEnd{.observation = Observation(), .error = error}, ProgramToolAccess{.built_in = {"x"}, .loaded = {"x"}},
      ProgramOptions{.id = "x",
                     .code = "x",
                     .checkpoints = std::vector<Checkpoint>(),
                     .mode = ProgramMode::stepped,
                     .context = RequestContext(),
                     .store_checkpoint = [](const Json&, const CheckpointStored&) {},
                     .on_cell_start = [](Id) {},
                     .on_request = [](const ProgramRequest&) {},
                     .on_request_cancelled = [](Id) {},
                     .on_call_event = [](Id, const Event&) {},
                     .on_pause = [](const ProgramPause&) {},
                     .on_refusal = [](Id, const ProgramError&) {},
                     .on_end = on_end});

  EXPECT_EQ(ResultRequested{Json(1)}.arguments.text(), "1");
  EXPECT_EQ(ToolOutput{"x"}.output, "x");
  EXPECT_EQ((QuestionAnswers{{{"q", {"yes"}}}}.by_question.size()), 1U);
  EXPECT_EQ((ProgramRequest{{}, {}, QuestionsAsked()}.body.index()), 2U);
  EXPECT_EQ((ClientReply{{}, QuestionAnswers()}.content.index()), 3U);
  EXPECT_EQ((ProgramPause{{}, {}, "x"}.checksum), "x");
  EXPECT_EQ((ProgramStep{{}, {}, {}, "x"}.after), "x");
  EXPECT_TRUE((ProgramEnd{{}, error}.error));
  EXPECT_TRUE((ProgramToolAccess{{}, {"x"}}.loaded.contains("x")));
  EXPECT_TRUE((ProgramOptions{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, on_end}.on_end));
  // A harness visits these, so a further alternative would break it.
  static_assert(
      std::is_same_v<decltype(ProgramRequest::body), std::variant<ResultRequested, ApprovalRequested, QuestionsAsked>>);
  static_assert(
      std::is_same_v<decltype(ClientReply::content), std::variant<ToolOutput, ToolResult, Approval, QuestionAnswers>>);
}

TEST(Release02Structs, OfMcpAndOpenApi) {
  const std::stop_source source;
  const auto get_token = [](const McpTokenRequest&, const std::function<void(std::string)>&) {};
  const auto on_login = [](const McpLogin&, const std::function<void(std::string)>&) {};
  const auto get_headers = [](const CallContext&) { return Headers(); };
  const OpenApi::Filter filter = [](const ToolSpec&) { return true; };
  const McpOAuth oauth{.client_id = "x",
                       .client_secret = "x",
                       .private_key = "x",
                       .issuer = "x",
                       .client_metadata_url = "x",
                       .client_credentials = true,
                       .scopes = {"x"},
                       .resource = "x",
                       .redirect_uri = "x",
                       .stores_login = true,
                       .login_command = "x"};
  const OpenApi api{.name = "x",
                    .spec = "x",
                    .base_url = "x",
                    .headers = Headers(),
                    .description = "x",
                    .allowed_tools = filter,
                    .require_approval = filter,
                    .callers = Callers(),
                    .defer_loading = true,
                    .result_check = ResultCheck::off,
                    .call_timeout = 1ms,
                    .secrets = {"x"},
                    .passwords = {"x"},
                    .expected_tools = {"x"},
                    .get_headers = get_headers};
  compiles(McpTokenRequest{.server = "x", .rejected_token = "x", .scope = "x", .stop = source.get_token()},
           McpEndpoint{.sse = true, .oauth = oauth, .get_token = get_token},
           McpServer{.passwords = {"x"}, .expected_tools = {"x"}},
           McpLogin{.server = "x", .url = "x", .stop = source.get_token()}, McpOptions{.on_login = on_login},
           OpenApiEntry{.api = api, .warnings = {"x"}}, OpenApiTools{.tools = {Tool()}, .warnings = {"x"}});

  EXPECT_EQ((McpOAuth{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, "x"}.login_command), "x");
  EXPECT_TRUE((McpTokenRequest{{}, {}, {}, source.get_token()}.stop.stop_possible()));
  EXPECT_TRUE((McpEndpoint{{}, {}, {}, {}, get_token}.get_token));
  EXPECT_EQ((McpServer{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {"x"}}.expected_tools), Strings{"x"});
  EXPECT_TRUE((McpLogin{{}, {}, source.get_token()}.stop.stop_possible()));
  EXPECT_TRUE((McpOptions{{}, {}, {}, {}, on_login}.on_login));
  EXPECT_TRUE((OpenApi{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, get_headers}.get_headers));
  EXPECT_EQ((OpenApiEntry{{}, {"x"}}.warnings), Strings{"x"});
  EXPECT_EQ((OpenApiTools{{}, {"x"}}.warnings), Strings{"x"});
}

// These have no `default`, as a harness's switches may not, so a further enumerator fails to compile.

int number_of(ApprovalScope value) {
  switch (value) {
    case ApprovalScope::call:
      return 0;
    case ApprovalScope::script:
      return 1;
    case ApprovalScope::session:
      return 2;
  }
  return -1;
}

int number_of(ProgramMode value) {
  switch (value) {
    case ProgramMode::pausing:
      return 0;
    case ProgramMode::continuous:
      return 1;
    case ProgramMode::stepped:
      return 2;
  }
  return -1;
}

int number_of(ResultCheck value) {
  switch (value) {
    case ResultCheck::reject:
      return 0;
    case ResultCheck::note:
      return 1;
    case ResultCheck::off:
      return 2;
  }
  return -1;
}

int number_of(TypeScript value) {
  switch (value) {
    case TypeScript::off:
      return 0;
    case TypeScript::fallback:
      return 1;
    case TypeScript::always:
      return 2;
  }
  return -1;
}

TEST(Release02Enums, KeepTheirValuesAndNames) {
  for (int number = 0; number < 3; ++number) {
    EXPECT_EQ(number_of(static_cast<ApprovalScope>(number)), number);
    EXPECT_EQ(number_of(static_cast<ProgramMode>(number)), number);
    EXPECT_EQ(number_of(static_cast<ResultCheck>(number)), number);
    EXPECT_EQ(number_of(static_cast<TypeScript>(number)), number);
  }
  EXPECT_EQ(to_string(ApprovalScope::script), "script");
}

std::string joined(const Strings& codes) {
  std::string all;
  for (const std::string& code : codes) all += (all.empty() ? "" : " ") + code;
  return all;
}

TEST(Release02Constants, KeepTheirMeaning) {
  EXPECT_EQ(joined({call_error::unknown_tool, call_error::invalid_arguments, call_error::caller_not_allowed,
                    call_error::denied, call_error::rejected, call_error::not_runnable, call_error::tool_failed,
                    call_error::invalid_result, call_error::limit, call_error::cancelled, call_error::outcome_unknown}),
            "unknown_tool invalid_arguments caller_not_allowed denied rejected not_runnable tool_failed invalid_result "
            "limit cancelled outcome_unknown");
  EXPECT_EQ(joined({item_error::bad_item, item_error::unknown_call, item_error::call_ended, item_error::repeated_call,
                    item_error::unknown_program, item_error::session_closed, item_error::limit}),
            "bad_item unknown_call call_ended repeated_call unknown_program session_closed limit");
  EXPECT_EQ(joined({program_error::bad_checkpoint, program_error::newer_checkpoint, program_error::changed_code,
                    program_error::changed_settings, program_error::diverged, program_error::missing_tool,
                    program_error::checkpoint_not_stored, program_error::unknown_call, program_error::call_ended,
                    program_error::stale_program, program_error::limit}),
            "bad_checkpoint newer_checkpoint changed_code changed_settings diverged missing_tool checkpoint_not_stored "
            "unknown_call call_ended stale_program limit");
  EXPECT_EQ(joined({mcp_error::unavailable, mcp_error::timeout, mcp_error::bad_response, mcp_error::protocol_error,
                    mcp_error::http_error}),
            "mcp_unavailable mcp_timeout mcp_bad_response mcp_protocol_error mcp_http_error");
  EXPECT_EQ(joined({openapi_error::http_error, openapi_error::unavailable, openapi_error::timeout}),
            "http_error http_unavailable http_timeout");
  static_assert(max_openapi_bytes >= 64 * mebibyte && max_patch_total_bytes >= 128 * mebibyte);
}

TEST(Release02Defaults, StayAsTheyWere) {
  const SessionOptions options;
  EXPECT_EQ(options.result_check, ResultCheck::reject);
  EXPECT_TRUE(options.sandbox.protect_trusted_files && PatchOptions().protect_trusted_files);
  EXPECT_FALSE(options.max_prompt_bytes || options.output_in_events || options.cells.print_last_expression);
  EXPECT_EQ(Approval().scope, ApprovalScope::call);
  EXPECT_EQ(ProgramOptions().mode, ProgramMode::pausing);
  EXPECT_EQ(OpenApi().result_check, ResultCheck::note);
  EXPECT_FALSE(McpOAuth().stores_login);
  EXPECT_TRUE(Steering().exact_integers);
}

}  // namespace
}  // namespace structs_0_2
