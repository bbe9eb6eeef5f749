#pragma once

// What helps a model to mend its script in one turn, beyond the error text that it is trained on.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/cell.hpp>

#include "cells/call_ledger.hpp"
#include "protocol/messages.hpp"

namespace toolcell::cells {

/// What is known about a script once it has ended.
struct Postmortem {
  const protocol::Finished& end;
  std::string_view source;
  const CallHistory& calls;
  const ToolDirectory& tools;
  /// The last name that the script looked for in `tools` and did not find.
  std::string_view missing_tool{};
  /// It printed, notified or stored something.
  bool left_a_trace = false;
  /// What came with its calls' results.
  std::span<const std::string> result_notes{};
};

/// Most useful first. Empty when there is nothing to say, which is the usual case.
std::vector<std::string> notes_on(const Postmortem& script);

/// A note that repeats the start of `error`, if the budget has cut that out of `items`.
std::optional<std::string> note_on_lost_error(std::string_view error, const std::vector<OutputItem>& items);

}  // namespace toolcell::cells
