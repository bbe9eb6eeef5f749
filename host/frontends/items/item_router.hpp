#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "items/model_calls.hpp"
#include "items/program_items.hpp"
#include "items/script_requests.hpp"
#include "items/session_parts.hpp"

namespace toolcell::responses {

/// Takes each item that an ItemSession is given to where it belongs, and knows when run() is to return. Used on the
/// host's strand, once its session is open.
class ItemRouter : public std::enable_shared_from_this<ItemRouter> {
 public:
  using PendingRun = std::function<void(std::vector<Json>)>;

  ItemRouter(const Host& host, const SessionOptions& session, ItemOptions options);

  std::shared_ptr<SessionHandles> open_session(const Host& host, SessionOptions options);
  /// From any thread.
  const boost::asio::any_io_executor& strand() const { return strand_; }

  void take(std::vector<Json> items);
  /// Calls back with the items that were kept, as ItemSession::run returns.
  void add_pending_run(PendingRun run);
  /// Ends all that a run is waiting for.
  void cancel_busy_work();
  void interrupt();
  void end_input();
  /// Frees the programs, cancels the calls that have not started, and closes the session.
  void close(std::function<void()> done);

 private:
  void take_one(Json item);
  void take_reply(Json item);
  void cancel(const std::string& id);
  /// Looks, once the strand has done what it is doing, at whether calls can start and collectors be called.
  void advance_soon();
  void advance();

  boost::asio::any_io_executor strand_;
  SessionParts parts_;
  ScriptRequests requests_;
  ModelCalls calls_;
  ProgramItems programs_;
  std::vector<PendingRun> pending_runs_;
  bool advance_is_due_ = false;
};

}  // namespace toolcell::responses
