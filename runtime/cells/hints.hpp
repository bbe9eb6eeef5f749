#pragma once

// Mistakes that models often make in scripts, and a sentence of advice for each. These are guesses from the error and
// the source. They only ever add a note, and read at most `examined_source_bytes` of the source.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cells/ended_script.hpp"

namespace toolcell::cells {

/// The known reasons why the script failed, and why it would fail again once those were mended.
std::vector<std::string> hints_on_failure(const EndedScript& script);

/// For a template literal that silently loses a backslash, as in `grep '\d'`.
std::optional<std::string> hint_on_escapes(std::string_view source);

/// For a script that completed without printing, storing or calling anything.
std::optional<std::string> hint_on_no_output(const EndedScript& script);

}  // namespace toolcell::cells
