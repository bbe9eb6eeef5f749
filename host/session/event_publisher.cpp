#include "session/event_publisher.hpp"

#include "async/diagnostics.hpp"
#include "base/concat.hpp"

namespace toolcell::dispatch {

EventPublisher::EventPublisher(const HostCore& host, std::string session_id, EventHandler on_event)
    : shared_(host.shared),
      on_diagnostic_(host.runtime.diagnostics()),
      session_id_(std::move(session_id)),
      on_event_(std::move(on_event)) {}

bool EventPublisher::has_listeners() const { return on_event_ || !shared_->subscribers.snapshot()->empty(); }

bool EventPublisher::publish(const std::string& cell_id, const std::string& call_id, const RequestContext& context,
                             Event::Body body, const EventHandler& last) const {
  const auto subscribers = shared_->subscribers.snapshot();
  if (!on_event_ && !last && subscribers->empty()) return true;
  const Event event{
      .session_id = session_id_, .cell_id = cell_id, .call_id = call_id, .body = std::move(body), .context = context};
  bool taken_by_all = true;
  const auto give_to = [&](auto& handler) {
    try {
      handler(event);
    } catch (...) {
      taken_by_all = false;
      on_diagnostic_({concat("an event handler threw: ", message_of(std::current_exception())), session_id_});
    }
  };
  if (on_event_) give_to(on_event_);
  for (const auto& subscriber : *subscribers) give_to(*subscriber);
  if (last) give_to(last);
  return taken_by_all;
}

}  // namespace toolcell::dispatch
