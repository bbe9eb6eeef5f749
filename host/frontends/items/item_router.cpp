#include "items/item_router.hpp"

#include <algorithm>
#include <unordered_set>

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "items/item_error.hpp"
#include "items/replies.hpp"
#include "items/shapes.hpp"

namespace toolcell::responses {

ItemRouter::ItemRouter(const Host& host, const SessionOptions& session, ItemOptions options)
    : strand_(host.get_executor()),
      parts_{.program_tools = {options.programmatic},
             .asks_for_approval = session.approvals == Approvals::ask,
             .outbox = Outbox(options.on_item, host.diagnostics(), [this] { advance_soon(); }),
             .options = std::move(options)},
      requests_(parts_, session.on_client_call),
      calls_(parts_, requests_),
      programs_(parts_, requests_) {}

std::shared_ptr<SessionHandles> ItemRouter::open_session(const Host& host, SessionOptions options) {
  options.on_client_call = [weak = weak_from_this()](ToolCall call) {
    if (const auto self = weak.lock()) self->requests_.on_client_call(std::move(call));
  };
  options.on_event = [weak = weak_from_this(), watch = std::move(options.on_event)](const Event& event) {
    // Our tables must follow every event, even one that the harness's handler throws on.
    std::exception_ptr thrown;
    try {
      if (watch) watch(event);
    } catch (...) {
      thrown = std::current_exception();
    }
    if (const auto self = weak.lock()) self->requests_.on_event(event);
    if (thrown) std::rethrow_exception(thrown);
  };
  auto handles = std::make_shared<SessionHandles>(SessionHandles{host, host.open_session(std::move(options))});
  parts_.handles = handles;
  parts_.owner = weak_from_this();
  return handles;
}

void ItemRouter::take(std::vector<Json> items) {
  // A call that comes with its output has been run elsewhere.
  std::unordered_set<std::string> answered;
  for (const Json& item : items) {
    if (text_field(item, "type").ends_with("_output")) answered.emplace(text_field(item, "call_id"));
  }
  std::ranges::stable_partition(items,
                                [](const Json& item) { return text_field(item, "type") == "toolcell_checkpoint"; });
  for (Json& item : items) {
    const std::string call_id(text_field(item, "call_id"));
    const std::string_view type = text_field(item, "type");
    try {
      if (answered.contains(call_id) && (is_call(type) || type == "program")) {
        calls_.note_answered(item);
        programs_.drop_checkpoints(call_id);
      } else {
        take_one(std::move(item));
      }
    } catch (const ItemError& error) {
      parts_.outbox.send(error_item(error.code(), error.what(), call_id));
    } catch (const ProgramError& error) {
      parts_.outbox.send(error_item(error.code(), error.what(), call_id));
    }
  }
  advance_soon();
}

void ItemRouter::take_one(Json item) {
  const std::string_view type = text_field(item, "type");
  if (is_call(type) && programs_.has_seen(std::string(text_field(field(item, "caller"), "caller_id")))) {
    // A program that runs here makes its own calls, whatever the provider's run of it has made.
    calls_.remember_id(text_field(item, "call_id"));
  } else if (is_call(type)) {
    calls_.take(std::move(item));
  } else if (is_reply(type)) {
    take_reply(std::move(item));
  } else if (type == "toolcell_checkpoint") {
    programs_.take_checkpoint(std::move(item));
  } else if (type == "program") {
    programs_.take_program(item);
  } else if (type == "toolcell.stored") {
    programs_.take_stored(item);
  } else if (type == "toolcell.step") {
    programs_.take_step(std::move(item));
  } else if (type == "toolcell.release") {
    programs_.release(call_id_in(item));
  } else if (type == "toolcell.cancel") {
    cancel(call_id_in(item));
  } else if (type == "tool_search_output" || type == "additional_tools") {
    load_declared(parts_.program_tools, field(item, "tools"));
  } else if (type == "mcp_approval_request") {
    calls_.remember_id(text_field(item, "id"));
  }
}

void ItemRouter::take_reply(Json item) {
  ClientReply reply = read_reply(std::move(item));
  if (requests_.take(reply) || programs_.take_reply(reply) || calls_.has_seen(reply.id)) return;
  if (requests_.was_recent(reply.id))
    throw ItemError(item_error::call_ended, concat(reply.id, " has been answered already, or was cancelled"));
  throw ItemError(item_error::unknown_call, concat("nothing in this session has the id ", reply.id));
}

void ItemRouter::cancel(const std::string& id) {
  if (calls_.cancel(id) || programs_.cancel(id)) return;
  if (const auto handles = parts_.handles.lock()) handles->session.cancel_call(id);
}

void ItemRouter::cancel_busy_work() {
  if (pending_runs_.empty()) return;
  parts_.start_queue.cancel_waiting();
  calls_.cancel_all();
  programs_.terminate_unpaused();
}

void ItemRouter::interrupt() {
  parts_.start_queue.cancel_waiting();
  if (const auto handles = parts_.handles.lock()) handles->session.interrupt();
}

void ItemRouter::end_input() {
  parts_.input_ended = true;
  requests_.fail_open_requests();
  programs_.end_input();
}

void ItemRouter::close(std::function<void()> done) {
  programs_.release_all();
  parts_.start_queue.close();
  auto closed = [self = shared_from_this(), done = std::move(done)] {
    self->advance();
    done();
  };
  if (const auto handles = parts_.handles.lock()) {
    handles->session.async_close(std::move(closed));
  } else {
    closed();
  }
}

void ItemRouter::add_pending_run(PendingRun run) {
  pending_runs_.push_back(std::move(run));
  advance_soon();
}

void ItemRouter::advance_soon() {
  if (std::exchange(advance_is_due_, true)) return;
  boost::asio::post(strand_, [self = shared_from_this()] { self->advance(); });
}

void ItemRouter::advance() {
  advance_is_due_ = false;
  Outbox& outbox = parts_.outbox;
  if (outbox.has_failed() && !parts_.start_queue.is_closed()) close([] {});
  parts_.start_queue.advance();
  if (pending_runs_.empty()) {
    // What on_item has taken is no reason for a later run() to return early.
    if (!outbox.has_items()) outbox.clear_request();
    return;
  }
  const bool harness_is_needed = outbox.has_request() && !parts_.input_ended;
  outbox.clear_request();
  if (!harness_is_needed && (calls_.has_open_calls() || programs_.is_busy())) return;
  for (const PendingRun& run : std::exchange(pending_runs_, {})) run(outbox.take_items());
}

}  // namespace toolcell::responses
