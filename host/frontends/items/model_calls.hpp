#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <boost/asio/cancellation_signal.hpp>

#include "items/recent_ids.hpp"
#include "items/script_requests.hpp"
#include "items/session_parts.hpp"

namespace toolcell::responses {

bool is_call(std::string_view type);

/// Lets programs reach the deferred tools in a list of declarations. Throws ItemError past `max_loaded_tools`.
void load_declared(ProgramToolAccess& access, const Json& declarations);

/// Takes the call items of a model, or of a program that the provider runs, to Session::answer, and sends one output
/// for each. Used on the host's strand.
class ModelCalls {
 public:
  ModelCalls(SessionParts& parts, ScriptRequests& requests) : parts_(&parts), requests_(&requests) {}

  /// Queues the call if it is ours to answer. Throws ItemError.
  void take(Json call);
  /// Notes a call that is answered elsewhere, so that its output is no surprise and it is not run if it comes again.
  void note_answered(const Json& call);
  /// Notes the id of something that is not ours to answer.
  void remember_id(std::string_view id) { seen_.remember(id); }
  bool has_seen(std::string_view id) const { return seen_.contains(id); }

  bool has_open_calls() const { return !open_.empty(); }
  /// Returns false unless the call is open.
  bool cancel(const std::string& call_id);
  void cancel_all();

 private:
  struct OpenCall {
    /// Null once the call has started, or has been cancelled first.
    Json item{};
    /// Its output, but for the result.
    Json reply{};
    RequestContext context{};
    boost::asio::cancellation_signal cancellation{};
  };

  bool runs_here(const Json& call) const;
  void start(const std::shared_ptr<OpenCall>& call, std::function<void()> done);
  /// Throws ToolError for a call that cannot be made.
  ModelCall read_call(const Json& item, const Session& session) const;
  void cancel(OpenCall& call);
  void finish(OpenCall& call, const Answer& answer);
  /// Loads tools that a search has found, and returns their declarations.
  Json load_found(const std::vector<std::string>& names) const;

  SessionParts* parts_;
  ScriptRequests* requests_;
  std::unordered_map<std::string, std::shared_ptr<OpenCall>> open_;
  /// With a hash of each call.
  RecentIds<std::size_t> seen_;
};

}  // namespace toolcell::responses
