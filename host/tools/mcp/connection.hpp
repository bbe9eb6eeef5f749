#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "mcp/server_context.hpp"
#include "mcp/transport.hpp"
#include "mcp_wire/messages.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp {

/// Takes the result out of a response. Throws Failure if it has an error, or is not valid.
Json result_of(Json response);
/// Parses Received::result. Throws Failure if a number in it is too large.
Json parse_result(std::string_view text);

/// JSON-RPC with one run of a server, in the terms of one version of the protocol. Once it has failed it stays so.
class Connection final : public std::enable_shared_from_this<Connection>, public Receiver {
 public:
  Connection(std::shared_ptr<Transport> transport, std::shared_ptr<const ServerContext> context, bool is_http,
             std::function<void()> on_tools_changed);

  /// Throws Failure.
  Awaitable<> open(Time deadline, std::stop_token stop);

  void receive(Json message, std::optional<RequestId> stream) override;
  bool receive_text(const std::string& text, std::optional<RequestId> stream) override;
  bool is_awaited(RequestId id) const override { return find(id) != nullptr; }
  void reserve(RequestId id, std::size_t bytes) override;
  void end_session() override;
  void fail(RequestId id, const Failure& failure) override;
  /// Fails what is open and closes the transport, which keeps the thread's context busy until the server is gone.
  void fail_all(const Failure& failure) override;

  /// It starts as the modern one. With none, messages go out as `initialize` must.
  void set_version(std::string version) { version_ = std::move(version); }
  bool is_modern() const { return version_ == modern_version; }
  /// Whether arguments may have to be repeated in headers.
  bool has_routing_headers() const { return is_http_ && is_modern(); }
  const ServerContext& context() const { return *context_; }

  /// Gives the response, which may have an error in it. Throws Failure if none comes, and can be cancelled as
  /// Condition::wait can.
  Awaitable<Json> request(std::string method, Json params, OperationPtr operation);
  /// The same for large values. `params` are not copied, and are left in place in case they must be sent again. The
  /// result is not parsed.
  Awaitable<Received> request(std::string method, Json& params, OperationPtr operation, Headers headers);
  void notify(std::string_view method, Json params);

  /// Is asked to stop when the connection fails.
  std::stop_token failed() const { return failed_.get_token(); }
  const std::optional<Failure>& failure() const { return failure_; }
  bool is_usable() const { return !failure_ && !has_session_ended_; }
  /// Whether a request has gone unanswered, and no response has come since.
  bool may_be_hung() const { return may_be_hung_; }
  std::string log() const { return transport_->log(); }

 private:
  class Pending;

  /// A request of a legacy server's that a person is to answer.
  struct Question {
    Json id;
    /// Those of the requests that it may be about which are still open.
    std::set<RequestId> about{};
    std::stop_source stop{};
  };

  static Awaitable<> close(std::shared_ptr<Connection> self);
  Pending* find(const Json& id) const;
  void send(const Json& message, Headers headers = {});
  bool take_message(Received received, std::optional<RequestId> stream);
  void note_damage(std::string_view text, const char* cause);
  void take_notification(std::string_view method, const Json& params);
  void take_request(const Json& message, std::optional<RequestId> stream);
  static Awaitable<> answer(std::shared_ptr<Connection> self, Json id, Json params, std::optional<RequestId> stream);

  std::shared_ptr<Transport> transport_;
  std::shared_ptr<const ServerContext> context_;
  bool is_http_;
  std::function<void()> on_tools_changed_;
  std::string version_{modern_version};
  RequestId last_id_ = 0;
  std::map<RequestId, Pending*> pending_;
  std::set<std::shared_ptr<Question>> questions_;
  bool may_be_hung_ = false;
  bool has_session_ended_ = false;
  std::optional<Failure> failure_;
  std::stop_source failed_;
};

}  // namespace toolcell::mcp
