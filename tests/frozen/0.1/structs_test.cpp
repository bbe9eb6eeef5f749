// The structs, enums and constants of release 0.1, as a harness spells them. This file is never edited.
//
// Each struct is made twice: by the names of all its members, and by position with a value for the last. Both compile,
// and the last member gets its value, only for as long as new members are added at the end.

#include <chrono>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include <gtest/gtest.h>

#include <toolcell/async.hpp>
#include <toolcell/call.hpp>
#include <toolcell/catalog.hpp>
#include <toolcell/cell.hpp>
#include <toolcell/containers.hpp>
#include <toolcell/events.hpp>
#include <toolcell/host.hpp>
#include <toolcell/image.hpp>
#include <toolcell/items.hpp>
#include <toolcell/json.hpp>
#include <toolcell/limits.hpp>
#include <toolcell/mcp.hpp>
#include <toolcell/observation.hpp>
#include <toolcell/patch.hpp>
#include <toolcell/policy.hpp>
#include <toolcell/runtime.hpp>
#include <toolcell/session.hpp>
#include <toolcell/steering.hpp>
#include <toolcell/tool.hpp>
#include <toolcell/tool_spec.hpp>
#include <toolcell/workspace.hpp>

namespace structs_0_1 {
namespace {

using namespace toolcell;
using namespace std::chrono_literals;
using Time = std::chrono::system_clock::time_point;
using Strings = std::vector<std::string>;
using Paths = std::vector<std::filesystem::path>;

/// Takes values whose making is the whole test.
void compiles(const auto&...) {}

TEST(Release01Structs, OfTheRuntimeKeepTheirNames) {
  const Usage usage{.wall_time = 1us, .cpu_time = 1us, .calls = 1};
  const OutputItem item{.kind = ItemKind::text, .content = "x", .detail = ImageDetail::low};
  const Limits limits{.memory_bytes = mebibyte,
                      .cpu_time = 1s,
                      .wall_time = forever,
                      .unobserved_time = 1s,
                      .source_bytes = 1,
                      .live_cells = 1,
                      .value_bytes = 1,
                      .value_depth = 1,
                      .calls = 1,
                      .unanswered_bytes = 1,
                      .timers = 1,
                      .notification_bytes = 1,
                      .store_bytes = 1,
                      .running_calls = 1,
                      .output_bytes = 1,
                      .output_items = 1};
  const Pacing pacing{.min_wait = 1ms,
                      .max_backoff = 1ms,
                      .max_yield_time = 1ms,
                      .max_output_tokens = 1,
                      .hold_yield_for_deadline = true};
  const CellHooks hooks{.on_start = [](const std::string&) {},
                        .on_call = [](const ToolCall&) {},
                        .on_cancel = [](const std::string&) {},
                        .on_output = [](const std::string&, const OutputItem&) {},
                        .on_notification = [](const std::string&, const std::string&) { return true; },
                        .on_end = [](const CellEnd&) {},
                        .on_close = [](const std::string&) {}};
  const Steering steering{.random_seed = {1, 2, 3, 4},
                          .start_time = ClockReading(1ms),
                          .on_idle = [](std::uint64_t, std::optional<PendingTimer>) {}};
  const ObserveOptions observe{.yield_time = 1ms, .max_output_tokens = 1};
  compiles(
      JsonSyntax{.max_depth = 1, .relaxed = true, .unique_keys = true},
      ToolCall{.call_id = "x",
               .session_id = "x",
               .cell_id = "x",
               .name = "x",
               .arguments = Json(1),
               .stop = std::stop_token()},
      Observation{.status = Status::failed,
                  .cause = Cause::tool,
                  .cell_id = "x",
                  .items = {item},
                  .error = "x",
                  .budgeted = true,
                  .notifications = {"x"},
                  .notes = {"x"},
                  .elapsed = 1us,
                  .usage = usage},
      ToolInfo{.name = "x", .description = "x", .signature = "x"},
      CellSettings{.limits = limits, .pacing = pacing, .time_zone = "x", .locale = "x", .lenient = true},
      CellEnd{.cell_id = "x", .status = Status::failed, .cause = Cause::tool, .usage = usage},
      CellRequest{.source = "x", .tools = tool_directory({}), .observe = observe, .hooks = hooks, .steering = steering},
      CellInfo{.cell_id = "x", .running = true, .observed = true, .pending_calls = 1, .usage = usage},
      Delivery{.time = ClockReading(1ms), .number = 1, .result = Json(1), .call_id = "x"},
      PendingTimer{.number = 1, .due = ClockReading(1ms)},
      RuntimeOptions{.executor = boost::asio::any_io_executor(), .helper_dir = "x", .max_live_cells = 1, .spares = 1});
  EXPECT_EQ(item, item);
}

TEST(Release01Structs, OfTheRuntimeKeepTheirPositions) {
  const Usage usage{1us, 1us, 7};
  const std::stop_source source;
  EXPECT_EQ(usage.calls, 7U);
  EXPECT_TRUE((JsonSyntax{1, false, true}.unique_keys));
  EXPECT_EQ((ToolCall{"", "", "", "", {}, source.get_token()}.stop), source.get_token());
  EXPECT_EQ((OutputItem{ItemKind::image, "", ImageDetail::low}.detail), ImageDetail::low);
  EXPECT_EQ((Observation{{}, {}, "", {}, "", false, {}, {}, {}, usage}.usage.calls), 7U);
  EXPECT_EQ((Limits{1, 1s, 1s, 1s, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 7}.output_items), 7U);
  EXPECT_EQ((ToolInfo{"", "", "last"}.signature), "last");
  EXPECT_EQ((ObserveOptions{1ms, 7}.max_output_tokens), 7U);
  EXPECT_TRUE((Pacing{1ms, 1ms, 1ms, 1, true}.hold_yield_for_deadline));
  EXPECT_TRUE((CellSettings{{}, {}, "", "", true}.lenient));
  EXPECT_EQ((CellEnd{"", {}, {}, usage}.usage.calls), 7U);
  EXPECT_TRUE((CellHooks{{}, {}, {}, {}, {}, {}, [](const std::string&) {}}.on_close));
  EXPECT_TRUE((CellRequest{"", nullptr, {}, {}, Steering{}}.steering));
  EXPECT_EQ((CellInfo{"", true, true, 1, usage}.usage.calls), 7U);
  EXPECT_EQ((Delivery{{}, 1, {}, "last"}.call_id), "last");
  EXPECT_EQ((PendingTimer{1, ClockReading(7ms)}.due), ClockReading(7ms));
  EXPECT_TRUE((Steering{{}, {}, [](std::uint64_t, std::optional<PendingTimer>) {}}.on_idle));
  EXPECT_EQ((RuntimeOptions{{}, "", 1, 7}.spares), 7U);
}

TEST(Release01Structs, OfTheHostKeepTheirNames) {
  const Callers callers{.direct = true, .script = true, .program = true};
  const ToolSpec spec{.name = "x",
                      .description = "x",
                      .parameters = Json::object(),
                      .output_schema = Json::object(),
                      .kind = ToolKind::freeform,
                      .name_space = "x",
                      .callers = callers,
                      .require_approval = true,
                      .name_space_description = "x",
                      .grammar = Grammar{.syntax = "x", .definition = "x"},
                      .strict = true,
                      .defer_loading = true,
                      .returns_mcp_result = true,
                      .other_fields = Json::object(),
                      .declared_in = ToolFormat::mcp};
  const Intent intent{.commands = {"x"},
                      .paths = {"x"},
                      .leaves_sandbox = true,
                      .justification = "x",
                      .prefix_rule = {"x"},
                      .answers_within = 1ms};
  const Tool tool{.spec = spec, .handler = ClientHandler(), .intent = [](const Json&) { return Intent(); }};
  const PolicyRule rule{
      .decision = Decision::ask, .tool = "x", .command = {"x"}, .path = "x", .reason = "x", .outside_sandbox = true};
  const Policy policy{.rules = {rule}, .by_default = Decision::deny};
  const Approval approval{.approved = true, .reason = "x", .remember = true};
  const Question question{.id = "x", .header = "x", .question = "x", .options = {{.label = "x", .description = "x"}}};
  const SessionOptions options{
      .workspace = "x",
      .tools = {tool},
      .cells = CellSettings(),
      .max_output_tokens = std::nullopt,
      .sandbox = {.mode = SandboxMode::read_only,
                  .network = true,
                  .readable_roots = Paths{"x"},
                  .writable_roots = {"x"},
                  .read_only_names = {"x"},
                  .private_tmp = true,
                  .backend = SandboxBackend::landlock,
                  .bubblewrap = "x"},
      .environment = {.allow = Strings{"x"}, .pass = {"x"}, .set = {{"x", "y"}}},
      .shell = {.program = "x", .login = false},
      .patch_backups = true,
      .policy = policy,
      .approvals = Approvals::ask,
      .check_arguments = false,
      .check_results = false,
      .plan_tool = true,
      .question_tool = callers,
      .tool_search = true,
      .search = [](std::span<const ToolSpec>, std::string_view, std::size_t) { return std::vector<std::size_t>(); },
      .on_client_call = [](const ToolCall&) {},
      .on_event = [](const Event&) {},
      .on_output = [](const std::string&, const OutputItem&) {},
      .on_notification = [](const std::string&, const std::string&) { return true; }};
  compiles(options, CallContext{.session_id = "x", .cell_id = "x", .call_id = "x", .stop = std::stop_token()},
           ModelToolOptions{.format = ToolFormat::chat, .mixed = true},
           WaitInput{.cell_id = "x", .terminate = true, .options = ObserveOptions()},
           CellEnded{.status = Status::failed, .cause = Cause::tool, .usage = Usage()},
           CallStarted{.tool = "x", .arguments = Json(1)}, CallEnded{.tool = "x", .result = Json(1), .duration = 1us},
           ApprovalRequested{.tool = "x", .arguments = Json(1), .reason = "x", .intent = intent, .offered_rule = rule},
           ApprovalAnswered{.answer = approval},
           PlanUpdated{.explanation = "x", .steps = {{.step = "x", .state = PlanStep::State::completed}}},
           QuestionsAsked{.questions = {question}},
           Event{.session_id = "x", .cell_id = "x", .call_id = "x", .body = CellStarted{.source = "x"}, .time = Time()},
           ToolList{.tools = {{.spec = spec, .command = ToolCommand{.argv = {"x"}, .folder = "x"}}},
                    .other_entries = {Json(1)}},
           PromptOptions{.lenient = true,
                         .tool_search = true,
                         .freeform_exec = false,
                         .exec_yield_time = 1ms,
                         .wait_yield_time = 1ms,
                         .max_output_tokens = 1});
  EXPECT_EQ(callers, callers);
  EXPECT_EQ(policy, policy);
}

TEST(Release01Structs, OfTheHostKeepTheirPositions) {
  const std::stop_source source;
  const auto on_notification = [](const std::string&, const std::string&) { return true; };
  EXPECT_TRUE((Callers{false, false, true}.program));
  EXPECT_EQ((Grammar{"", "last"}.definition), "last");
  EXPECT_EQ((ToolSpec{"", "", {}, {}, {}, "", {}, false, "", {}, {}, false, false, {}, ToolFormat::mcp}.declared_in),
            ToolFormat::mcp);
  EXPECT_EQ((CallContext{"", "", "", source.get_token()}.stop), source.get_token());
  EXPECT_EQ((Intent{{}, {}, false, "", {}, 7ms}.answers_within), 7ms);
  EXPECT_TRUE((Tool{{}, {}, [](const Json&) { return Intent(); }}.intent));
  EXPECT_TRUE((PolicyRule{Decision::ask, "", {}, "", "", true}.outside_sandbox));
  EXPECT_EQ((Policy{{}, Decision::ask}.by_default), Decision::ask);
  EXPECT_EQ((SandboxOptions{{}, false, {}, {}, {}, false, {}, "last"}.bubblewrap), "last");
  EXPECT_EQ((EnvironmentOptions{{}, {}, {{"x", "last"}}}.set.at("x")), "last");
  EXPECT_FALSE((ShellOptions{"", false}.login));
  EXPECT_TRUE((SessionOptions{"",   {},   {},    {}, {},    {}, {}, false, {}, {},
                              true, true, false, {}, false, {}, {}, {},    {}, on_notification}
                   .on_notification));
  EXPECT_TRUE((ModelToolOptions{ToolFormat::chat, true}.mixed));
  EXPECT_EQ((WaitInput{"", false, {1ms, 7}}.options.max_output_tokens), 7U);
  EXPECT_EQ(CellStarted{"last"}.source, "last");
  EXPECT_EQ((CellEnded{{}, {}, {1us, 1us, 7}}.usage.calls), 7U);
  EXPECT_EQ((CallStarted{"", Json(7)}.arguments.text()), "7");
  EXPECT_EQ((CallEnded{"", Json(1), 7us}.duration), 7us);
  EXPECT_TRUE((ApprovalRequested{"", {}, "", {}, PolicyRule()}.offered_rule));
  EXPECT_TRUE((ApprovalAnswered{{false, "", true}}.answer.remember));
  EXPECT_EQ((PlanUpdated{"", {{"", PlanStep::State::completed}}}.steps.at(0).state), PlanStep::State::completed);
  EXPECT_EQ((QuestionsAsked{{{"", "", "", {{"", "last"}}}}}.questions.at(0).options.at(0).description), "last");
  EXPECT_EQ((Event{"", "", "", {}, Time(7s)}.time), Time(7s));
  EXPECT_EQ((DeclaredTool{{}, ToolCommand{{}, "last"}}.command->folder), "last");
  EXPECT_EQ((ToolList{{}, {Json(1), Json(2)}}.other_entries.size()), 2U);
  EXPECT_EQ((PromptOptions{false, false, true, 1ms, 1ms, 7}.max_output_tokens), 7U);
}

TEST(Release01Structs, OfTheToolsKeepTheirNames) {
  const Skill skill{.name = "x", .description = "x", .path = "x"};
  const McpToolFilter filter = [](const ToolSpec&) { return true; };
  const McpServer server{.name = "x",
                         .transport = McpProgram{.command = {"x"}, .variables = {{"x", "y"}}, .folder = "x"},
                         .description = "x",
                         .allowed_tools = filter,
                         .require_approval = filter,
                         .callers = Callers(),
                         .defer_loading = true,
                         .start_timeout = 1ms,
                         .call_timeout = 1ms,
                         .max_call_time = 1ms,
                         .secrets = {"x"}};
  const FileChange change{.action = FileAction::create,
                          .path = "x",
                          .move_to = "x",
                          .before = "x",
                          .overwritten = "x",
                          .after = "x",
                          .edits = {{.line = 1, .removed = 1, .added = 1}}};
  const ContainerFile file{.path = "x", .bytes = 1};
  compiles(SkillFolders{.library = "x", .base = "x"},
           ContainerSettings{.helper_dir = "x",
                             .bubblewrap = "x",
                             .readable_roots = {"x"},
                             .variables = {{"x", "y"}},
                             .longest_life = 1ms,
                             .max_containers = 1,
                             .clock = [] { return Time(); }},
           ContainerOptions{.name = "x", .expires_after = 1ms, .skills = {skill}, .folder_bytes = 1, .workspace = "x"},
           ContainerInfo{.id = "x",
                         .name = "x",
                         .created_at = Time(),
                         .last_active_at = Time(),
                         .expires_after = 1ms,
                         .skills = {skill}},
           ShellEnvironment{.tool = Tool(), .container_id = "x", .created = true, .skills = {skill}},
           ImageSize{.width = 1, .height = 1}, PreparedImage{.mime_type = "x", .bytes = "x"},
           ViewImageOptions{.workspace = "x", .readable_roots = Paths{"x"}},
           ItemOptions{.run_hosted = true,
                       .programmatic = {"x"},
                       .container_shell = [](const Json&) { return std::optional<Tool>(); },
                       .on_item = [](const Json&) { return true; }},
           McpEndpoint{.url = "x", .headers = {{"x", "y"}}}, McpConfig{.servers = {server}, .warnings = {"x"}},
           McpListing{.server = "x", .tools = {ToolSpec()}, .error = "x", .warnings = {"x"}},
           McpProgress{.server = "x", .call = CallContext(), .progress = 1, .total = 2, .message = "x"},
           McpElicitation{.server = "x",
                          .calls = {CallContext()},
                          .message = "x",
                          .form = Json::object(),
                          .url = "x",
                          .stop = std::stop_token()},
           McpAnswer{.action = McpAnswer::Action::accept, .content = Json::object()},
           McpOptions{.on_elicitation = [](const McpElicitation&, const std::function<void(McpAnswer)>&) {},
                      .on_progress = [](const McpProgress&) {},
                      .on_listing = [](const McpListing&) {},
                      .helper_dir = "x"},
           Patch(PatchOperation{.action = FileAction::remove, .path = "x", .diff = "x"}),
           PatchPlan{.folder = "x", .changes = {change}, .follows_links = false},
           PatchOptions{.workspace = "x", .access = PatchAccess::read_only, .backups = true, .read_only_names = {"x"}});
  EXPECT_EQ(skill, skill);
  EXPECT_EQ(file, file);
}

TEST(Release01Structs, OfTheToolsKeepTheirPositions) {
  const std::stop_source source;
  const Strings last{"last"};
  const Skill skill{"", "", "last"};
  EXPECT_EQ(skill.path, "last");
  EXPECT_EQ((SkillFolders{"", "last"}.base), "last");
  EXPECT_EQ((ContainerSettings{"", "", {}, {}, 1ms, 1, [] { return Time(7s); }}.clock()), Time(7s));
  EXPECT_EQ((ContainerOptions{"", 1ms, {}, 1, "last"}.workspace), "last");
  EXPECT_EQ((ContainerInfo{"", "", {}, {}, 1ms, {skill}}.skills.size()), 1U);
  EXPECT_EQ((ContainerFile{"", 7}.bytes), 7U);
  EXPECT_EQ((ShellEnvironment{{}, "", false, {skill}}.skills.size()), 1U);
  EXPECT_EQ((ImageSize{1, 7}.height), 7U);
  EXPECT_EQ((PreparedImage{"", "last"}.bytes), "last");
  EXPECT_TRUE((ViewImageOptions{"", Paths()}.readable_roots));
  EXPECT_TRUE((ItemOptions{false, {}, {}, [](const Json&) { return true; }}.on_item));
  EXPECT_EQ((McpProgram{{}, {}, "last"}.folder), "last");
  EXPECT_EQ((McpEndpoint{"", {{"x", "last"}}}.headers.at("x")), "last");
  EXPECT_EQ((McpServer{"", {}, "", {}, {}, {}, false, 1ms, 1ms, 1ms, last}.secrets), last);
  EXPECT_EQ((McpConfig{{}, last}.warnings), last);
  EXPECT_EQ((McpListing{"", {}, "", last}.warnings), last);
  EXPECT_EQ((McpProgress{"", {}, 1, {}, "last"}.message), "last");
  EXPECT_EQ((McpElicitation{"", {}, "", {}, "", source.get_token()}.stop), source.get_token());
  EXPECT_EQ((McpAnswer{McpAnswer::Action::accept, 7}.content), 7);
  EXPECT_EQ((McpOptions{{}, {}, {}, "last"}.helper_dir), "last");
  EXPECT_EQ((PatchOperation{FileAction::create, "", "last"}.diff), "last");
  EXPECT_EQ((FileChange{{}, "", "", {}, {}, "", {{1, 1, 7}}}.edits.at(0).added), 7U);
  EXPECT_FALSE((PatchPlan{"", {}, false}.follows_links));
  EXPECT_EQ((PatchOptions{"", {}, false, last}.read_only_names), last);
}

// A switch without a default stops compiling when its enum gains a value. Each gives true for every enumerator.

bool is_known(ItemKind value) {
  switch (value) {
    case ItemKind::text:
    case ItemKind::image:
    case ItemKind::audio:
      return true;
  }
  return false;
}

bool is_known(ImageDetail value) {
  switch (value) {
    case ImageDetail::automatic:
    case ImageDetail::low:
    case ImageDetail::high:
    case ImageDetail::original:
      return true;
  }
  return false;
}

bool is_known(Status value) {
  switch (value) {
    case Status::completed:
    case Status::failed:
    case Status::yielded:
    case Status::terminated:
    case Status::refused:
      return true;
  }
  return false;
}

bool is_known(Cause value) {
  switch (value) {
    case Cause::none:
    case Cause::syntax:
    case Cause::script:
    case Cause::tool:
    case Cause::stalled:
    case Cause::cpu:
    case Cause::memory:
    case Cause::limit:
    case Cause::terminated:
    case Cause::crashed:
    case Cause::bad_request:
    case Cause::unknown_cell:
    case Cause::already_observed:
    case Cause::session_closed:
      return true;
  }
  return false;
}

bool is_known(CallIdError value) {
  switch (value) {
    case CallIdError::unknown:
    case CallIdError::ended:
      return true;
  }
  return false;
}

bool is_known(ToolKind value) {
  switch (value) {
    case ToolKind::function:
    case ToolKind::freeform:
      return true;
  }
  return false;
}

bool is_known(ToolFormat value) {
  switch (value) {
    case ToolFormat::responses:
    case ToolFormat::chat:
    case ToolFormat::anthropic:
    case ToolFormat::mcp:
      return true;
  }
  return false;
}

bool is_known(Decision value) {
  switch (value) {
    case Decision::allow:
    case Decision::ask:
    case Decision::deny:
      return true;
  }
  return false;
}

bool is_known(Approvals value) {
  switch (value) {
    case Approvals::deny:
    case Approvals::ask:
    case Approvals::allow:
      return true;
  }
  return false;
}

bool is_known(PlanStep::State value) {
  switch (value) {
    case PlanStep::State::pending:
    case PlanStep::State::in_progress:
    case PlanStep::State::completed:
      return true;
  }
  return false;
}

bool is_known(SandboxMode value) {
  switch (value) {
    case SandboxMode::read_only:
    case SandboxMode::workspace_write:
    case SandboxMode::danger_full_access:
      return true;
  }
  return false;
}

bool is_known(SandboxBackend value) {
  switch (value) {
    case SandboxBackend::automatic:
    case SandboxBackend::bubblewrap:
    case SandboxBackend::landlock:
      return true;
  }
  return false;
}

bool is_known(FileAction value) {
  switch (value) {
    case FileAction::create:
    case FileAction::update:
    case FileAction::remove:
      return true;
  }
  return false;
}

bool is_known(PatchAccess value) {
  switch (value) {
    case PatchAccess::read_only:
    case PatchAccess::workspace:
    case PatchAccess::unconfined:
      return true;
  }
  return false;
}

bool is_known(McpAnswer::Action value) {
  switch (value) {
    case McpAnswer::Action::accept:
    case McpAnswer::Action::decline:
    case McpAnswer::Action::cancel:
      return true;
  }
  return false;
}

/// Whether the enum's values are still the numbers from `first` to `last`, and no others.
template <class Enum>
bool spans(int first, Enum last) {
  for (int value = first; value <= static_cast<int>(last); ++value) {
    if (!is_known(static_cast<Enum>(value))) return false;
  }
  return !is_known(static_cast<Enum>(static_cast<int>(last) + 1));
}

TEST(Release01Enums, AreClosed) {
  EXPECT_TRUE(spans(0, ItemKind::audio));
  EXPECT_TRUE(spans(0, ImageDetail::original));
  EXPECT_TRUE(spans(0, Status::refused));
  EXPECT_TRUE(spans(0, Cause::session_closed));
  EXPECT_TRUE(spans(1, CallIdError::ended));
  EXPECT_TRUE(spans(0, ToolKind::freeform));
  EXPECT_TRUE(spans(0, ToolFormat::mcp));
  EXPECT_TRUE(spans(0, Decision::deny));
  EXPECT_TRUE(spans(0, Approvals::allow));
  EXPECT_TRUE(spans(0, PlanStep::State::completed));
  EXPECT_TRUE(spans(0, SandboxMode::danger_full_access));
  EXPECT_TRUE(spans(0, SandboxBackend::landlock));
  EXPECT_TRUE(spans(0, FileAction::remove));
  EXPECT_TRUE(spans(0, PatchAccess::unconfined));
  EXPECT_TRUE(spans(0, McpAnswer::Action::cancel));
}

TEST(Release01Enums, KeepTheirNames) {
  std::string names;
  for (int cause = 0; cause <= static_cast<int>(Cause::session_closed); ++cause) {
    names.append(to_string(static_cast<Cause>(cause))).append(" ");
  }
  EXPECT_EQ(names,
            "none syntax script tool stalled cpu memory limit terminated crashed bad_request unknown_cell "
            "already_observed session_closed ");
  EXPECT_EQ(to_string(Status::yielded), "yielded");
  EXPECT_EQ(to_string(ImageDetail::automatic), "auto");
}

TEST(Release01Constants, KeepTheirMeaning) {
  EXPECT_EQ((Strings{patch_error::invalid, patch_error::mismatch, patch_error::rejected, patch_error::write_failed}),
            (Strings{"patch_invalid", "patch_mismatch", "patch_rejected", "patch_write_failed"}));
  EXPECT_EQ(
      (Strings{container_error::refused, container_error::not_found, container_error::expired, container_error::file}),
      (Strings{"container_refused", "container_not_found", "container_expired", "container_file"}));
  static_assert(mebibyte == 1 << 20 && forever == std::chrono::milliseconds::max());
  static_assert(least_memory_bytes <= 8 * mebibyte && most_memory_bytes >= 4000 * mebibyte);
  static_assert(max_patch_bytes >= 64 * mebibyte && max_image_bytes >= 64 * mebibyte);
  static_assert(max_image_pixels >= 128 * mebibyte && default_search_limit == 8);
  static_assert(hand_written.relaxed && hand_written.unique_keys);
  static_assert(std::is_same_v<Json, nlohmann::ordered_json>);
  static_assert(std::is_same_v<Observed, void(boost::system::error_code, Observation)>);
  static_assert(std::is_same_v<Patch, std::variant<std::string_view, PatchOperation>>);
  static_assert(std::is_same_v<decltype(McpServer::transport), std::variant<McpProgram, McpEndpoint>>);
}

TEST(Release01Defaults, StayAsTheyWere) {
  const SessionOptions options;
  EXPECT_EQ(options.max_output_tokens, 10'000U);
  EXPECT_EQ(options.approvals, Approvals::deny);
  EXPECT_EQ(options.policy.by_default, Decision::allow);
  EXPECT_EQ(options.sandbox.mode, SandboxMode::workspace_write);
  EXPECT_TRUE(options.check_arguments && options.check_results);
  EXPECT_FALSE(options.cells.lenient || options.sandbox.network || options.plan_tool || options.tool_search);
  EXPECT_EQ(ToolSpec().callers, (Callers{true, true, false}));
}

}  // namespace
}  // namespace structs_0_1
