#include <toolcell/host.hpp>

#include "session/host_core.hpp"
#include "session/person_tools.hpp"
#include "session/session_core.hpp"

namespace toolcell {
namespace {

template <class Answer>
std::error_code settle(cells::PendingCalls<std::function<void(Answer)>>& pending, const std::string& call_id,
                       Answer answer) {
  const auto continuation = pending.take(call_id);
  if (!continuation) return cells::why_not_pending(call_id);
  (*continuation)(std::move(answer));
  return {};
}

}  // namespace

Host::Host(const RuntimeOptions& options) : core_(std::make_shared<dispatch::HostCore>(options)) {}

std::vector<std::string> Host::add(Tool tool) {
  const dispatch::ToolPointer registered = std::make_shared<dispatch::RegisteredTool>(std::move(tool));
  core_->shared->tools.add(registered);
  return registered->contract.warnings();
}

bool Host::remove(std::string_view name) { return core_->shared->tools.remove(std::string(name)); }

Session Host::open_session(SessionOptions options) const {
  return {core_, std::make_shared<dispatch::SessionCore>(core_, std::move(options))};
}

Subscription Host::subscribe(EventHandler handler) { return core_->shared->subscribers.add(std::move(handler)); }

bool Host::unsubscribe(Subscription subscription) { return core_->shared->subscribers.remove(subscription); }

std::error_code Host::resume(const std::string& call_id, ToolResult result) const {
  return settle(core_->shared->awaiting_result, call_id, std::move(result));
}

std::error_code Host::answer_approval(const std::string& call_id, Approval answer) const {
  return settle(core_->shared->awaiting_approval, call_id, std::move(answer));
}

std::error_code Host::answer_questions(const std::string& call_id,
                                       const std::map<std::string, std::vector<std::string>>& answers) const {
  return resume(call_id, dispatch::answers_result(answers));
}

std::error_code Host::set_waiting_for_person(const std::string& call_id, bool waiting) const {
  return core_->runtime.set_waiting_for_person(call_id, waiting);
}

boost::asio::any_io_executor Host::get_executor() const { return core_->runtime.get_executor(); }

DiagnosticHandler Host::diagnostics() const { return core_->runtime.diagnostics(); }

}  // namespace toolcell
