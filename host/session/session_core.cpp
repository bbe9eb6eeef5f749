#include "session/session_core.hpp"

#include <stdexcept>

#include <boost/asio/post.hpp>

#include "async/completion.hpp"
#include "base/script_name.hpp"
#include "session/person_tools.hpp"
#include "session/pragma.hpp"

namespace toolcell::dispatch {

namespace asio = boost::asio;

SessionCore::SessionCore(const std::shared_ptr<HostCore>& host, SessionOptions options)
    : host_(host),
      shared_(host->shared),
      cells_(host->runtime.open_session(options.cells)),
      dispatcher_(std::make_shared<Dispatcher>(host, cells_.id(), options)),
      discovery_(std::make_shared<Discovery>(options)),
      default_budget_(options.max_output_tokens),
      source_bytes_(options.cells.limits.source_bytes),
      on_output_(options.on_output),
      on_notification_(options.on_notification) {
  if (!options.workspace.empty()) {
    workspace_ = std::make_shared<WorkspaceTools>(cells_.get_executor(), options, host->helper_dir);
    for (const ToolPointer& tool : workspace_->tools()) add(tool);
  }
  for (Tool& tool : options.tools) add(std::move(tool));
  add_built_in_tools(options);
}

void SessionCore::add_built_in_tools(const SessionOptions& options) {
  const Emit emit = [dispatcher = dispatcher_](const std::string& cell_id, const std::string& call_id,
                                               Event::Body body) {
    dispatcher->emit(cell_id, call_id, std::move(body));
  };
  if (options.plan_tool) add(update_plan_tool(emit));
  if (options.question_tool) add(request_user_input_tool(*options.question_tool, emit));

  const bool search_is_needed = tools().has_deferred() && !tools().tool("tool_search");
  if (!options.tool_search && !options.search && !search_is_needed) return;
  // The registry holds this tool, so the tool must not hold the registry.
  auto search = std::make_shared<RegisteredTool>(function_tool(
      tool_search_spec(), [shared = shared_, weak = std::weak_ptr(own_tools_), discovery = std::weak_ptr(discovery_)](
                              const Json& arguments, const CallContext& context) {
        const ToolView now(shared->tools.snapshot(), std::shared_ptr(weak)->snapshot());
        return std::shared_ptr(discovery)->search(now, arguments, context.direct());
      }));
  search->exemption = [](const Json&, const Intent&) { return Exemption::from_default; };
  add(std::move(search));
}

ToolView SessionCore::tools() const { return {shared_->tools.snapshot(), own_tools_->snapshot()}; }

std::vector<std::string> SessionCore::add(Tool tool) {
  const ToolPointer registered = std::make_shared<RegisteredTool>(std::move(tool));
  add(registered);
  return registered->contract.warnings();
}

void SessionCore::add(ToolPointer tool) { own_tools_->add(std::move(tool), *shared_->tools.snapshot()); }

void SessionCore::exec(std::string text, ObserveOptions options, detail::Handler<Observed> handler,
                       decltype(CellHooks::on_start) on_start) {
  ExecInput input;
  try {
    // A source over the limit is for the runtime to refuse, unread.
    input = text.size() > source_bytes_ ? ExecInput{.source = std::move(text)} : read_exec_input(std::move(text));
  } catch (const std::invalid_argument& error) {
    Observation refusal{.status = Status::refused, .cause = Cause::bad_request, .error = error.what()};
    asio::post(cells_.get_executor(),
               [done = Completion(std::move(handler), cells_.get_executor()), refusal]() mutable {
                 std::move(done).complete(boost::system::error_code(), refusal);
               });
    return;
  }
  if (!options.yield_time) options.yield_time = input.options.yield_time;
  if (!options.max_output_tokens) options.max_output_tokens = input.options.max_output_tokens;
  if (!options.max_output_tokens) options.max_output_tokens = default_budget_;

  const auto view = std::make_shared<const ToolView>(tools());
  CellRequest request{.tools = view, .observe = options, .hooks = hooks_for(input.source, view)};
  request.source = std::move(input.source);
  if (on_start) {
    request.hooks.on_start = [first = std::move(on_start),
                              then = std::move(request.hooks.on_start)](const std::string& cell_id) {
      first(cell_id);
      then(cell_id);
    };
  }
  // A budget needs the whole output before it can say what to keep.
  if (!request.observe.max_output_tokens) request.hooks.on_output = on_output_;
  cells_.async_exec(std::move(request), std::move(handler));
}

CellHooks SessionCore::hooks_for(const std::string& source, const std::shared_ptr<const ToolView>& view) const {
  const auto on_call = [dispatcher = dispatcher_, view, weak_host = host_](ToolCall call) {
    auto resume = [weak_host, call_id = call.call_id](ToolResult result) {
      if (const auto host = weak_host.lock()) host->runtime.resume(call_id, std::move(result));
    };
    ToolPointer tool = view->tool(call.name);
    dispatcher->dispatch(std::move(call), std::move(tool), std::move(resume));
  };
  return {
      .on_start = [dispatcher = dispatcher_, event = CellStarted{source}](
                      const std::string& cell_id) mutable { dispatcher->emit(cell_id, "", std::move(event)); },
      .on_call = on_call,
      .on_cancel = [dispatcher = dispatcher_](const std::string& call_id) { dispatcher->cancel(call_id); },
      .on_notification = on_notification_,
      .on_end =
          [dispatcher = dispatcher_](const CellEnd& end) {
            dispatcher->emit(end.cell_id, "", CellEnded{end.status, end.cause, end.usage});
          },
  };
}

void SessionCore::call(std::string name, JsonText arguments, detail::Handler<void(ToolResult)> handler) {
  const asio::any_io_executor strand = cells_.get_executor();
  name = script_name(name);
  ToolCall request{.call_id = cells::new_call_id(),
                   .session_id = cells_.id(),
                   .name = std::move(name),
                   .arguments = std::move(arguments)};
  const auto done = std::make_shared<Completion<void(ToolResult)>>(std::move(handler), strand);
  done->on_cancel([strand, dispatcher = dispatcher_, call_id = request.call_id] {
    asio::post(strand, [dispatcher, call_id] { dispatcher->cancel(call_id); });
  });
  ToolPointer tool = tools().tool(request.name);
  asio::post(strand, [dispatcher = dispatcher_, request = std::move(request), tool = std::move(tool), done]() mutable {
    dispatcher->dispatch(std::move(request), std::move(tool),
                         [done](ToolResult result) { std::move(*done).complete(std::move(result)); });
  });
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
