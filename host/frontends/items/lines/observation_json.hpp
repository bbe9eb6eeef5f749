#pragma once

// What a harness learns of a cell, as JSON with a field for each member. `run --json` and traces use it too.

#include <toolcell/cell.hpp>
#include <toolcell/events.hpp>

namespace toolcell::lines {

Json item_json(const OutputItem& item);
Json usage_json(const Usage& usage);
Json observation_json(const Observation& seen);
Json cell_json(const CellInfo& cell);

/// What a reader of events gets only if it has asked.
struct EventContent {
  bool results = false;
  bool output = false;
};

JsonText event_json(const Event& event, EventContent content);

}  // namespace toolcell::lines
