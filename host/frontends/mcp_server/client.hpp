#pragma once

// The protocol: messages in, messages out. Nothing in this layer is safe for more than one thread at a time.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "mcp_server/handle_table.hpp"
#include "mcp_server/instance.hpp"
#include "mcp_server/reply.hpp"

namespace toolcell::mcp_server {

class Call;
struct Request;

/// The tools that a server offers.
class ToolProvider {
 public:
  virtual ~ToolProvider() = default;

  /// An array of declarations, which never changes.
  virtual const Json& declarations() const = 0;
  /// The one with this name, or null.
  const Json* find(std::string_view name) const;
  /// Starts a call of a declared tool, to be finished now or later.
  virtual void start(const std::shared_ptr<Call>& call) = 0;
  /// Whether a call of this tool only follows work that is under way, so that a server that drains still takes it.
  virtual bool follows_earlier_work(std::string_view /*name*/) const { return false; }
};

/// What all clients share. It must outlive them and their calls.
struct Server {
  ToolProvider* tools;
  /// For the model, on how to use the tools.
  std::string instructions{};
  /// The size of one message from a client.
  std::size_t message_bytes = std::size_t{16} << 20;
  /// Its name behind a load balancer, or empty.
  std::string instance{};
  /// Whether it is finishing the work that it has, and takes on no more.
  bool draining = false;
  /// The calls whose client owes an answer.
  HandleTable<Call> waiting{4096, handle_prefix(instance)};

  /// Gives up on the answers that have been owed since `time`.
  void expire(Time time);
};

/// The sender of a series of messages: a pipe, a legacy HTTP session, or a single modern POST. Each request chooses
/// its own era.
class Client : public std::enable_shared_from_this<Client> {
 public:
  explicit Client(Server& server) : server_(&server) {}

  void receive(const Json& message, const std::shared_ptr<Reply>& reply);
  /// The same for a line of a pipe, which need not be JSON and is cut short if it is too large.
  void receive_line(std::string_view line, const std::shared_ptr<Reply>& reply);
  bool is_initialized() const { return !version_.empty(); }
  /// Cancels the open requests.
  void close();

 private:
  void serve(const Json& message, const std::shared_ptr<Reply>& reply);
  Json result_of(std::string_view method, const Json& params, bool modern);
  Json initialize(const Json& params);
  Json describe_server(Json result) const;
  void call_tool(Request request, const Json& params);
  std::shared_ptr<Call> new_call(const Json& id, const Json& params) const;
  std::shared_ptr<Call> parked_call(const Json& params) const;

  Server* server_;
  /// What `initialize` settled.
  std::string version_;
  bool elicits_ = false;
  /// By the JSON of the request's id.
  std::unordered_map<std::string, std::shared_ptr<Call>> calls_;
};

/// The error response to what is not a JSON-RPC message.
Json refusal_of_shape(const Json& message);
/// The error response to a modern request whose `_meta` is lacking or names an unknown revision, or else null.
Json refusal_of_meta(const Json& request);

}  // namespace toolcell::mcp_server
