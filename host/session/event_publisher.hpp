#pragma once

#include <memory>
#include <string>

#include <toolcell/diagnostic.hpp>
#include <toolcell/events.hpp>

#include "session/host_core.hpp"

namespace toolcell::dispatch {

/// Gives one session's events to its own handler, and then to the host's subscribers. Used on the host's strand.
class EventPublisher {
 public:
  EventPublisher(const HostCore& host, std::string session_id, EventHandler on_event);

  /// Without any, it is not worth making an event that copies a source or a result.
  bool has_listeners() const;

  /// A handler that throws is reported as a diagnostic, and the others still get the event. Returns whether none threw.
  /// `last` is a handler for this event alone.
  bool publish(const std::string& cell_id, const std::string& call_id, const RequestContext& context, Event::Body body,
               const EventHandler& last = {}) const;

 private:
  std::shared_ptr<const HostShared> shared_;
  DiagnosticHandler on_diagnostic_;
  std::string session_id_;
  EventHandler on_event_;
};

}  // namespace toolcell::dispatch
