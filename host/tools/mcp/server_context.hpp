#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <toolcell/mcp.hpp>

#include "async/condition.hpp"
#include "http_client/secrets.hpp"
#include "mcp/failure.hpp"
#include "mcp/request_deadline.hpp"

namespace toolcell::mcp {

/// What the servers of one McpClient share. Only `post` may be used from other threads than the client's.
struct ClientContext {
  McpOptions options{};
  boost::asio::any_io_executor executor{};
  /// Runs a function on the client's thread, from any thread, unless the client is gone.
  std::function<void(std::function<void()>)> post{};
  std::function<void(const std::string& call_id, bool waiting)> set_waiting_for_person{};
  DiagnosticHandler diagnose{};
};

/// A value that one of the harness's handlers gives later, from any thread. Only the first that it gives counts.
template <class Value>
class HarnessReply {
 public:
  std::function<void(Value)> sender(const ClientContext& client) const {
    return [post = client.post, weak = std::weak_ptr(state_)](Value value) {
      post([weak, value = std::move(value)] {
        const std::shared_ptr<State> state = weak.lock();
        if (!state || state->value) return;
        state->value = value;
        state->given.notify();
      });
    };
  }

  /// Gives nothing at the deadline. Can be cancelled as Condition::wait can.
  Awaitable<std::optional<Value>> wait(Time deadline, std::stop_token stop) const {
    co_await state_->given.wait([this] { return state_->value.has_value(); }, deadline, stop);
    co_return state_->value;
  }

 private:
  struct State {
    std::optional<Value> value;
    Condition given;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Something that a server has been asked to do, in one request or several.
struct Operation {
  RequestDeadline deadline;
  /// Unless the operation is a tool's call, only the stop token is set.
  CallContext context{};
  /// Is notified when the deadline moves, or a request of this operation ends.
  Condition changed{};

  /// As CallContext::reserve_result, but throws Failure.
  void reserve_result(std::size_t bytes) const try { context.reserve_result(bytes); } catch (const ToolError& error) {
    throw Failure(Failure::Kind::limit, std::string("sent too much: ") + error.what());
  }
};

using OperationPtr = std::shared_ptr<Operation>;

/// What all the connections to one server share: its secrets, and the way to the harness for its progress and
/// questions.
class ServerContext {
 public:
  ServerContext(std::shared_ptr<const ClientContext> client, const McpServer& server);

  const ClientContext& client() const { return *client_; }
  const http::Secrets& secrets() const { return secrets_; }
  http::Secrets& secrets() { return secrets_; }

  /// The capabilities that the client declares.
  Json capabilities() const;
  bool can_ask_user() const { return static_cast<bool>(client_->options.on_elicitation); }

  /// Takes the parameters of `notifications/progress`.
  void report_progress(const CallContext& call, Json params) const;

  /// Takes the parameters of `elicitation/create` and gives its result. Meanwhile `calls` are waiting for a person.
  /// Throws Failure for a malformed question, and can be cancelled as Condition::wait can.
  Awaitable<Json> ask(Json params, std::vector<OperationPtr> calls, std::stop_token stop) const;

 private:
  std::shared_ptr<const ClientContext> client_;
  std::string server_;
  http::Secrets secrets_;
};

}  // namespace toolcell::mcp
