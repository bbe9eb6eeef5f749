// A LineSession's opening and closing. session_requests.cpp has what happens in between.

#include "lines/line_session.hpp"

#include <algorithm>

#include "base/json_fields.hpp"
#include "catalog/script_tools.hpp"
#include "lines/background.hpp"
#include "lines/observation_json.hpp"

namespace toolcell::lines {
namespace {

/// The built-in tools that a `shell` or `apply_patch` declaration opens to programs.
std::vector<std::string> programmatic_builtins(const std::vector<Json>& entries) {
  std::vector<std::string> names;
  for (const Json& entry : entries) {
    const std::string_view type = text_field(entry, "type");
    const bool listed = std::ranges::count(elements_of(field(entry, "allowed_callers")), "programmatic") > 0;
    if (listed && (type == "shell" || type == "apply_patch")) names.emplace_back(type);
  }
  return names;
}

/// A workspace brings all of its tools, so those that the settings leave out have to be removed afterwards.
std::vector<std::string> unwanted_builtins(const settings::SessionSettings& wanted, const SessionOptions& options) {
  if (options.workspace.empty()) return {};
  std::vector<std::string> names = settings::workspace_tool_names();
  std::erase_if(names, [&](const std::string& name) { return wanted.has_builtin(name); });
  return names;
}

Json sandbox_json(const SandboxStatus& status) {
  return {{"backend", status.backend == SandboxBackend::landlock ? "landlock" : "bubblewrap"},
          {"bubblewrap", status.bubblewrap.native()},
          {"passed_over", status.passed_over},
          {"hides_state_folder", status.hides_state_folder},
          {"warnings", status.warnings}};
}

}  // namespace

LineSession::LineSession(Host host, ContainerLines& containers, LineOutput& output, Json name, OpenRequest request)
    : host_(std::move(host)),
      containers_(&containers),
      name_(std::move(name)),
      output_(output, name_),
      model_tools_(request.model_tools),
      lists_model_tools_(request.lists_model_tools),
      limits_(request.session.options.cells.limits) {
  try {
    open(std::move(request));
  } catch (...) {
    containers_->remove(shell_->own_container());
    throw;
  }
}

void LineSession::open(OpenRequest request) {
  const std::vector<Json>& entries = request.declared.other_entries;
  SessionOptions options = settings::session_options(request.session, Approvals::ask);
  if (request.session.has_builtin("request_user_input")) options.question_tool = Callers{};
  options.tool_search = options.tool_search || !settings::find_entry(entries, "tool_search").is_null();
  options.output_in_events = options.output_in_events || request.events.content.output;
  answers_ = std::make_shared<OpenAnswers>(host_, output_, options);
  options.on_event = event_handler(request.events);
  options.on_client_call = [answers = answers_](const ToolCall& call) { answers->send_call(call); };
  options.sandbox.on_status = [latest = sandbox_status_](const SandboxStatus& now) { *latest = sandbox_json(now); };
  shell_->declared = containers_->open(field(settings::find_entry(entries, "shell"), "environment"), options);

  const std::vector<std::string> unwanted = unwanted_builtins(request.session, options);
  std::vector<Tool> replacements;
  for (Tool& tool : request.declared.tools) {
    const bool replaces = std::ranges::count(unwanted, catalog::name_in_scripts(tool.spec)) > 0;
    (replaces ? replacements : options.tools).push_back(std::move(tool));
  }
  apis_ = std::move(request.apis);
  for (const auto& api : apis_) options.shared_tools.push_back(api->tools());
  items_ = std::make_unique<ItemSession>(host_, std::move(options), item_options(request));
  for (const auto& api : apis_) api->attach(id());
  answers_->attach(session());
  for (const std::string& name : unwanted) session().remove(name);
  for (Tool& tool : replacements) session().add(std::move(tool));
  if (const std::optional<Tool>& tool = shell_->declared.tool) {
    session().remove("shell");
    session().add(*tool);
  }
  if (!request.store.empty()) session().import_store(request.store);
}

EventHandler LineSession::event_handler(EventChoice events) const {
  return [answers = answers_, output = output_, events](const Event& event) {
    if (events.enabled) {
      Json line = {{"type", "toolcell.event"}};
      if (Json request = answers->request_of(event.cell_id, event.call_id); !request.is_null())
        line["request"] = std::move(request);
      output.write_unless_full(std::move(LineText(line).add("event", event_json(event, events.content))));
    }
    answers->observe(event);
  };
}

ItemOptions LineSession::item_options(const OpenRequest& request) const {
  ItemOptions options{.run_hosted = request.run_programs,
                      .programmatic = programmatic_builtins(request.declared.other_entries)};
  options.container_shell = [containers = containers_, shell = shell_,
                             run_hosted = request.run_programs](const Json& environment) {
    return containers->shell_for(environment, shell, run_hosted);
  };
  options.on_item = [output = output_, answers = answers_](const Json& item) {
    LineText line(item);
    if (text_field(item, "kind") == "approval")
      line.add("by_policy", Json(answers->is_asked_by_policy(text_field(item, "tool"))));
    output.write(std::move(line));
    return true;
  };
  options.handled_elsewhere = [answers = answers_](const std::string& cell_id, const std::string& call_id) {
    return !answers->request_of(cell_id, call_id).is_null();
  };
  options.store_checkpoint = [output = output_](const Json& checkpoint, const CheckpointStored& stored) {
    output.write(checkpoint);
    output.stream().when_written([stored](bool written) { written ? stored() : stored("the output is closed"); });
  };
  return options;
}

void LineSession::start_servers(std::vector<McpServer> servers, McpOptions options, std::function<void()> on_started) {
  mcp_ = std::make_unique<McpClient>(host_, session(), std::move(options));
  mcp_->async_connect(std::move(servers),
                      [weak = weak_from_this(), on_started = std::move(on_started)](std::vector<McpListing> listings) {
                        const auto self = weak.lock();
                        if (!self || self->closed_) return;
                        self->listings_ = std::move(listings);
                        on_started();
                      });
}

void LineSession::list_servers(std::span<const McpListing> shared) const {
  for (const std::span<const McpListing> listings : {shared, std::span(listings_)}) {
    for (const McpListing& one : listings) output_.write(mcp_list_tools_item(one.server, one.tools, one.error));
  }
}

std::vector<std::string> LineSession::warnings(const Policy& policy) const {
  std::vector<std::string> all = shell_->declared.warnings;
  for (const McpListing& listing : listings_) {
    if (!listing.error.empty()) all.push_back(listing.error);
    std::ranges::copy(listing.warnings, std::back_inserter(all));
  }
  if (policy.rules.empty()) return all;
  std::vector<std::string> names;
  for (const ToolSpec& spec : session().tools()) names.push_back(catalog::name_in_scripts(spec));
  std::ranges::move(settings::unmatched_rules(policy, names), std::back_inserter(all));
  return all;
}

Json LineSession::greeting() const {
  Json line = {{"type", "toolcell.opened"}, {"session_id", id()}};
  const ShellEnvironment& shell = shell_->declared;
  if (shell.tool) line["container_id"] = shell.container_id;
  if (!shell.skills.empty()) line["skills"] = describe_skills(shell.skills);
  if (lists_model_tools_) line["tools"] = session().model_tools(model_tools_);
  return line;
}

void LineSession::end_input(std::function<void()> on_idle) {
  answers_->end_input();
  items_->end_input();
  items_->async_run({}, [answers = answers_, on_idle = std::move(on_idle)](const std::vector<Json>&) {
    answers->when_idle(on_idle);
  });
}

void LineSession::close(std::function<void()> on_closed, std::function<void()> on_gone) {
  closed_ = true;
  const auto finish = [self = shared_from_this(), on_closed = std::move(on_closed),
                       on_gone = std::move(on_gone)](const std::exception*) {
    on_closed();
    self->stop_servers(on_gone);
  };
  const auto remove_container = [this, finish] {
    if (const std::string container = shell_->own_container(); !container.empty()) {
      run_in_background(host_.get_executor(), [this, container] { containers_->remove(container); }, finish);
    } else {
      finish(nullptr);
    }
  };
  items_->async_close([answers = answers_, remove_container] { answers->when_idle(remove_container); });
}

void LineSession::stop_servers(std::function<void()> on_gone) {
  if (!mcp_) {
    on_gone();
    return;
  }
  // The client's destructor waits for the servers, for up to three seconds.
  run_in_background(
      host_.get_executor(), [this] { mcp_.reset(); },
      [self = shared_from_this(), on_gone = std::move(on_gone)](const auto&) { on_gone(); });
}

}  // namespace toolcell::lines
