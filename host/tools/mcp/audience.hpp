#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <toolcell/mcp.hpp>

#include "async/condition.hpp"
#include "mcp/patience.hpp"
#include "mcp/secrets.hpp"

namespace toolcell::mcp {

/// What a client's servers need of it. All but `post` are for the client's thread.
struct Harness {
  McpOptions options{};
  boost::asio::any_io_executor executor{};
  /// Runs a function on the client's thread, from any thread, unless the client is gone.
  std::function<void(std::function<void()>)> post{};
  std::function<void(const std::string& call_id, bool waiting)> set_waiting_for_person{};
};

/// Something that a server has been asked to do, in one request or several.
struct Errand {
  Patience patience;
  /// Only a tool's call has more than the stop token.
  CallContext context{};
  /// Is notified when the deadline moves, or a request of this errand ends.
  Condition changed{};
};

using ErrandPointer = std::shared_ptr<Errand>;

/// Brings a server's progress and questions to the harness.
class Audience {
 public:
  Audience(std::shared_ptr<const Harness> harness, const McpServer& server)
      : harness_(std::move(harness)), server_(server.name), secrets_(server) {}

  const Harness& harness() const { return *harness_; }
  const Secrets& secrets() const { return secrets_; }

  /// The capabilities that the client declares.
  Json capabilities() const;
  bool can_be_asked() const { return static_cast<bool>(harness_->options.on_elicitation); }

  /// Takes the parameters of `notifications/progress`.
  void report_progress(const CallContext& call, Json params) const;

  /// Takes the parameters of `elicitation/create` and gives its result. Meanwhile `calls` are waiting for a person.
  /// Throws Failure for a malformed question, and can be cancelled as Condition::wait can.
  Awaitable<Json> ask(Json params, std::vector<ErrandPointer> calls, std::stop_token stop) const;

 private:
  std::shared_ptr<const Harness> harness_;
  std::string server_;
  Secrets secrets_;
};

}  // namespace toolcell::mcp
