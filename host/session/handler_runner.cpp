#include "session/handler_runner.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "protocol/limit_text.hpp"
#include "session/call_results.hpp"

namespace toolcell::dispatch {
namespace {

/// Exact enough to compare with `large_tree_bytes`, and quick however long the text is.
std::size_t bytes_once_parsed(std::string_view json) {
  return json.size() + count_values(json.substr(0, large_tree_bytes)) * bytes_per_parsed_value;
}

ToolError too_many_results(std::size_t limit) {
  return ToolError(
      protocol::over_limit("the results on their way to the script", protocol::bytes_text(limit), "memory_bytes"),
      call_error::limit);
}

/// What a function or coroutine is given.
Json take_arguments(CallState& call) {
  const std::shared_ptr<Json> parsed = std::move(call.arguments);
  return call.tool->tool.takes_json_text ? Json(call.request.arguments.text()) : std::move(*parsed);
}

}  // namespace

HandlerRunner::HandlerRunner(const HostCore& host, PoolWork& pool, CheckRunner& checks, const Limits& limits)
    : strand_(host.runtime.get_executor()), shared_(host.shared), pool_(&pool), checks_(&checks), limits_(limits) {}

void HandlerRunner::start(const CallPointer& call, const FunctionHandler& function, Delivery done) {
  const auto run = [this, call, &function] {
    Json value = function(take_arguments(*call), context_of(call));
    if (call->result_check == ResultCheck::off && tree_bytes(value, large_tree_bytes) <= large_tree_bytes)
      return handler_result(*call, value, limits_, {});
    return checks_->run_here(*call,
                             [&](const auto& keep_going) { return handler_result(*call, value, limits_, keep_going); });
  };
  pool_->run(run, std::move(done));
}

void HandlerRunner::start(const CallPointer& call, const CoroutineHandler& coroutine, Delivery done) {
  // The call keeps the tool alive, and with it whatever the coroutine has captured.
  auto returned = [this, call, done = std::move(done)](const std::exception_ptr& thrown, Json value) {
    if (thrown) {
      done(result_of([&]() -> ToolResult { std::rethrow_exception(thrown); }));
    } else {
      coroutine_returned(call, std::move(value), done);
    }
    pool_->ended();
  };
  // Asio never completes an operation inside the call that starts it, so the count cannot come too late.
  boost::asio::co_spawn(strand_, coroutine(take_arguments(*call), context_of(call)),
                        boost::asio::bind_cancellation_slot(call->cancel_coroutine.slot(), std::move(returned)));
  pool_->began();
}

void HandlerRunner::start(const CallPointer& call, const ClientHandler& on_call, Delivery done) {
  // This is called once, from any thread.
  auto on_answer = [this, call, done = std::move(done)](ToolResult sent) mutable {
    const boost::asio::any_io_executor strand = strand_;
    boost::asio::post(strand, [this, call, done = std::move(done), sent = std::move(sent)]() mutable {
      client_answered(call, std::move(sent), std::move(done));
    });
  };
  shared_->awaiting_result.add(call->request.call_id, std::move(on_answer));
  call->arguments = nullptr;
  call->parsed_charge.reset();
  const ToolCall& request = call->request;
  on_call({request.call_id, request.session_id, request.cell_id, request.name, std::move(call->request.arguments),
           request.stop, request.context});
}

CallContext HandlerRunner::context_of(const CallPointer& call) const {
  const auto reserve = [weak = std::weak_ptr(call), limit = limits_.memory_bytes](std::size_t bytes) {
    const CallPointer running = weak.lock();
    if (!running) return;
    running->result_charge.reset();
    if (bytes > 0 && *running->account->result_bytes + bytes > limit) throw too_many_results(limit);
    running->result_charge.emplace(running->account->result_bytes, bytes);
  };
  const ToolCall& request = call->request;
  return {request.session_id, request.cell_id, request.call_id, request.stop, *request.context, reserve};
}

void HandlerRunner::coroutine_returned(const CallPointer& call, Json value, Delivery done) {
  std::size_t bytes = tree_bytes(value, limits_.memory_bytes);
  call->result_charge.emplace(value.is_string() ? call->account->result_bytes : call->account->parsed_bytes, bytes);
  if (call->tool->tool.returns_json_text && value.is_string()) bytes = bytes_once_parsed(value.get_ref<std::string&>());
  const bool is_large = bytes > large_tree_bytes;
  auto shared = is_large ? pool_->share_large(std::move(value)) : std::make_shared<Json>(std::move(value));
  // The call counts as running until it is done, so no more than Limits::running_calls of a cell's results wait.
  Check check{.call = call, .is_slow = is_large, .then = std::move(done), .tree_bytes = bytes};
  check.work = [this, call, shared = std::move(shared)](const schema::KeepGoing& keep_going) {
    return handler_result(*call, *shared, limits_, keep_going);
  };
  checks_->run(std::move(check));
}

void HandlerRunner::client_answered(const CallPointer& call, ToolResult sent, Delivery done) {
  if (call->ended) return;
  const bool is_checked = call->result_check != ResultCheck::off && !sent.error;
  const std::size_t bytes = is_checked ? bytes_once_parsed(sent.value.text()) : 0;
  const bool is_large = bytes > large_tree_bytes;
  // A program would record the refusal, which depends on timing, as the call's result.
  if (is_large && !call->hooks.client && *call->account->result_bytes > limits_.memory_bytes) {
    client_answered(call, too_many_results(limits_.memory_bytes), std::move(done));
    return;
  }
  call->result_charge.emplace(call->account->result_bytes, sent.value.text().size());
  Check check{.call = call, .is_slow = is_large, .then = std::move(done), .tree_bytes = bytes};
  check.work = [this, call, is_checked,
                shared = std::make_shared<ToolResult>(std::move(sent))](const auto& keep_going) {
    return is_checked ? client_result(*call, *shared, limits_, keep_going) : std::move(*shared);
  };
  checks_->run_in_order(std::move(check));
}

}  // namespace toolcell::dispatch
