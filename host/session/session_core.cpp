#include "session/session_core.hpp"

#include <stdexcept>

#include <boost/asio/post.hpp>

#include "async/completion.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "cells/output_budget.hpp"
#include "cells/pacing.hpp"
#include "session/person_tools.hpp"
#include "session/pragma.hpp"

namespace toolcell::dispatch {

namespace asio = boost::asio;

namespace {

CellSettings with_host_defaults(CellSettings settings) {
  settings.typescript = settings.typescript.value_or(TypeScript::fallback);
  return settings;
}

}  // namespace

ObserveOptions with_fallback(ObserveOptions first, const ObserveOptions& second) {
  if (!first.yield_time) first.yield_time = second.yield_time;
  if (!first.max_output_tokens) first.max_output_tokens = second.max_output_tokens;
  return first;
}

namespace {

/// A host's sessions mostly have the same tools, so only the first of them reports its prompt.
auto prompt_warner(const HostCore& host) {
  return [shared = host.shared, report = host.runtime.diagnostics()](const std::string& message) {
    if (!shared->warned_of_prompt.exchange(true)) report({message});
  };
}

}  // namespace

SessionCore::SessionCore(const std::shared_ptr<HostCore>& host, SessionOptions options)
    : host_(host),
      shared_(host->shared),
      cells_(host->runtime.open_session(with_host_defaults(options.cells))),
      dispatcher_(std::make_shared<Dispatcher>(host, cells_.id(), options)),
      discovery_(std::make_shared<Discovery>(options, prompt_warner(*host))),
      shrink_image_(options.shrink_image),
      default_budget_(options.max_output_tokens),
      settings_(options.cells),
      on_diagnostic_(host->runtime.diagnostics()),
      metadata_(options.metadata),
      output_in_events_(options.output_in_events),
      on_output_(options.on_output),
      on_notification_(options.on_notification) {
  if (!metadata_.is_null() && !metadata_.is_object()) throw std::invalid_argument("metadata must be a JSON object");
  for (const SharedTools& tools : options.shared_tools) add_shared(tools.set_);
  if (!options.workspace.empty()) {
    const auto warn = [shared = host->shared, report = host->runtime.diagnostics()](const std::string& warning) {
      constexpr std::size_t max_remembered = 1000;
      if (shared->sandbox_warnings.size() == max_remembered) shared->sandbox_warnings.clear();
      if (shared->sandbox_warnings.insert(warning).second) report({"warning: " + warning});
    };
    workspace_ = std::make_shared<WorkspaceTools>(cells_.get_executor(), options, host->helper_dir, warn);
    for (const ToolPointer& tool : workspace_->tools()) add(tool);
  }
  for (Tool& tool : options.tools) add(std::move(tool));
  add_built_in_tools(options);
}

void SessionCore::add_built_in_tools(const SessionOptions& options) {
  const Emit emit = std::bind_front(&Dispatcher::publish_about, dispatcher_);
  if (options.plan_tool) add(update_plan_tool(emit));
  if (options.question_tool) add(request_user_input_tool(*options.question_tool, emit));

  if (options.tool_search || options.search || lacks_needed_search()) add_search_tool();
}

bool SessionCore::lacks_needed_search() const {
  return !tools().tool(search_tool_key) && discovery_->defers_some_of(tools());
}

Json SessionCore::model_tools(const ModelToolOptions& options) {
  // Tools that were added since the session opened may have taken the prompt past its budget.
  std::call_once(first_prompt_, [this] {
    if (discovery_->has_budget() && lacks_needed_search()) add_search_tool();
  });
  return discovery_->model_tools(tools(), options);
}

void SessionCore::add_search_tool() {
  // The registry holds this tool, so the tool must not hold the registry.
  auto search = std::make_shared<RegisteredTool>(function_tool(
      tool_search_spec(), [shared = shared_, sets = shared_sets_, weak = std::weak_ptr(own_tools_),
                           discovery = std::weak_ptr(discovery_)](const Json& arguments, const CallContext& context) {
        const ToolView now(shared->tools.snapshot(), sets, std::shared_ptr(weak)->snapshot());
        return std::shared_ptr(discovery)->search(now, arguments, context.direct());
      }));
  search->exemption = [](const Json&, const Intent&) { return Exemption::from_default; };
  add(std::move(search));
}

ToolView SessionCore::tools() const { return {shared_->tools.snapshot(), shared_sets_, own_tools_->snapshot()}; }

std::vector<std::string> SessionCore::add(Tool tool) {
  const ToolPointer registered = std::make_shared<RegisteredTool>(std::move(tool));
  add(registered);
  return registered->contract.warnings();
}

void SessionCore::add(ToolPointer tool) {
  const auto rival = std::ranges::find_if(shared_sets_, [&](const auto& set) { return set->clashes_with(*tool); });
  own_tools_->add(std::move(tool), rival != shared_sets_.end() ? **rival : *shared_->tools.snapshot());
}

void SessionCore::add_shared(const std::shared_ptr<const ToolSet>& shared) {
  const ToolView others = tools();
  const auto clashes = [&](const ToolPointer& tool) {
    return std::ranges::any_of(others.sets(), [&](const auto& set) { return set->clashes_with(*tool); });
  };
  if (std::ranges::none_of(shared->in_order(), clashes)) {
    shared_sets_.push_back(shared);
    return;
  }
  // Only the session's own tools can be renamed for it.
  for (const ToolPointer& tool : shared->in_order()) add(tool);
}

void SessionCore::exec(std::string text, ObserveOptions options, detail::Handler<Observed> handler,
                       RequestContext context, CellWatchers watchers) {
  ExecInput input;
  try {
    // A source over the limit is for the runtime to refuse, unread.
    input = text.size() > settings_.limits.source_bytes ? ExecInput{.source = std::move(text)}
                                                        : read_exec_input(std::move(text));
  } catch (const std::invalid_argument& error) {
    Observation refusal{.status = Status::refused, .cause = Cause::bad_request, .error = error.what()};
    asio::post(cells_.get_executor(),
               [done = Completion(std::move(handler), cells_.get_executor()), refusal]() mutable {
                 std::move(done).complete(boost::system::error_code(), refusal);
               });
    return;
  }
  const auto view = std::make_shared<const ToolView>(tools());
  CellRequest request{.tools = view,
                      .observe = with_default_budget(with_fallback(options, input.options)),
                      .hooks = hooks_for(input.source, view, std::move(context), std::move(watchers))};
  request.source = std::move(input.source);
  // A budget needs the whole output before it can say what to keep.
  if (!request.observe.max_output_tokens) request.hooks.on_output = on_output_;
  cells_.async_exec(std::move(request), std::move(handler));
}

Dispatcher::Context SessionCore::with_metadata(RequestContext context) const {
  if (context.metadata.is_null()) {
    context.metadata = metadata_;
  } else if (context.metadata.is_object()) {
    for (const auto& [name, value] : members_of(metadata_)) context.metadata.emplace(name, Json(value));
  }
  return std::make_shared<const RequestContext>(std::move(context));
}

CellHooks SessionCore::hooks_for(const std::string& source, const std::shared_ptr<const ToolView>& view,
                                 RequestContext context, CellWatchers watchers) const {
  const auto output = output_in_events_
                          ? std::make_shared<cells::OutputBuffer>(cells::Retention::with_budget(settings_.limits))
                          : nullptr;
  CellHooks hooks{.on_cancel = std::bind_front(&Dispatcher::cancel, dispatcher_), .on_notification = on_notification_};
  hooks.on_start = [dispatcher = dispatcher_, context = with_metadata(std::move(context)), event = CellStarted{source},
                    tell = std::move(watchers.on_start)](const std::string& cell_id) mutable {
    if (tell) tell(cell_id);
    dispatcher->cell_started(cell_id, std::move(context), std::move(event));
  };
  hooks.on_call = [dispatcher = dispatcher_, view, weak_host = host_](ToolCall call) {
    auto resume = [weak_host, call_id = call.call_id](ToolResult result) {
      if (const auto host = weak_host.lock()) host->runtime.resume(call_id, std::move(result));
    };
    ToolPointer tool = view->tool(call.name);
    dispatcher->dispatch(std::move(call), std::move(tool), std::move(resume));
  };
  hooks.watch_output = [output, tell = std::move(watchers.on_output)](const std::string&, const OutputItem& item) {
    if (output) output->add(item);
    if (tell) tell(item);
  };
  hooks.on_end = [dispatcher = dispatcher_, output](const CellEnd& end) {
    CellEnded event{end.status, end.cause, end.usage, end.error};
    if (output) event.output = cells::to_items(output->take(), cells::default_output_tokens);
    dispatcher->cell_ended(end.cell_id, std::move(event));
  };
  return hooks;
}

ToolCall SessionCore::new_call(std::string name, JsonText arguments, RequestContext context) const {
  return {.call_id = cells::new_call_id(),
          .session_id = cells_.id(),
          .name = std::move(name),
          .arguments = std::move(arguments),
          .context = with_metadata(std::move(context))};
}

void SessionCore::dispatch(ToolCall call, ToolPointer tool, Delivery deliver) {
  asio::post(cells_.get_executor(), [dispatcher = dispatcher_, call = std::move(call), tool = std::move(tool),
                                     deliver = std::move(deliver)]() mutable {
    dispatcher->dispatch(std::move(call), std::move(tool), std::move(deliver));
  });
}

void SessionCore::call(const std::string& name, JsonText arguments, detail::Handler<void(ToolResult)> handler) {
  const asio::any_io_executor strand = cells_.get_executor();
  ToolPointer tool = tools().named(name);
  ToolCall request = new_call(tool ? tool->key : script_name(name), std::move(arguments), {});
  const auto done = std::make_shared<Completion<void(ToolResult)>>(std::move(handler), strand);
  done->on_cancel([strand, dispatcher = dispatcher_, call_id = request.call_id] {
    asio::post(strand, [dispatcher, call_id] { dispatcher->cancel(call_id); });
  });
  dispatch(std::move(request), std::move(tool),
           [done](ToolResult result) { std::move(*done).complete(std::move(result)); });
}

void SessionCore::cancel_call(std::string call_id) {
  asio::post(cells_.get_executor(),
             [dispatcher = dispatcher_, call_id = std::move(call_id)] { dispatcher->cancel(call_id); });
}

void SessionCore::interrupt() {
  cells_.interrupt();
  asio::post(cells_.get_executor(), [dispatcher = dispatcher_] { dispatcher->cancel_all(); });
}

void SessionCore::close(detail::Handler<void()> handler) {
  const auto done = std::make_shared<Completion<void()>>(std::move(handler), cells_.get_executor());
  // Cancellation flows downward: from the cells to their calls, and from those to the commands.
  cells_.async_close([dispatcher = dispatcher_, workspace = workspace_, done] {
    const auto close_dispatcher = [dispatcher, done] { dispatcher->close([done] { std::move(*done).complete(); }); };
    dispatcher->cancel_all();
    if (workspace) {
      workspace->close(close_dispatcher);
    } else {
      close_dispatcher();
    }
  });
}

}  // namespace toolcell::dispatch
