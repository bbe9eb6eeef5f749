#pragma once

// What helps a model to mend its script in one turn, beyond the error text that it is trained on.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cells/ended_script.hpp"
#include "cells/output_buffer.hpp"

namespace toolcell::cells {

/// Most useful first. Empty when there is nothing to say, which is the usual case.
std::vector<std::string> notes_on(const EndedScript& script);

/// A note that repeats the start of `error`, if the budget has cut that out of `items`.
std::optional<std::string> note_on_lost_error(std::string_view error, const std::vector<OutputItem>& items);

/// Keeps the text of output that a budget is about to cut, and returns the note that says how to read it.
std::string keep_cut_output(const std::vector<HeldEntry>& held, const std::string& cell_id, KeptResults& kept);

/// The notes as one text of at most 2 KiB. If they are more, the longest lose their ends.
std::string joined_notes(const std::vector<std::string>& notes);

}  // namespace toolcell::cells
