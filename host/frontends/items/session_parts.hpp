#pragma once

#include <memory>

#include <toolcell/items.hpp>

#include "items/outbox.hpp"
#include "items/start_queue.hpp"

namespace toolcell::responses {

/// Owned by the ItemSession alone, so that the host never stops on its own thread.
struct SessionHandles {
  Host host;
  Session session;
};

/// What the calls, requests and programs of one ItemSession share. Used on the host's strand.
struct SessionParts {
  /// Has expired only if the ItemSession was destroyed without waiting for its session to close.
  std::weak_ptr<SessionHandles> handles{};
  ProgramToolAccess program_tools;
  bool asks_for_approval;
  Outbox outbox;
  ItemOptions options;
  StartQueue start_queue{};
  bool input_ended = false;
  /// The ItemRouter, which an operation that is under way keeps alive.
  std::weak_ptr<void> owner{};
};

}  // namespace toolcell::responses
