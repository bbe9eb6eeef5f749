#pragma once

// The notes about a script's calls: which took effect, how to read their results again, and what those looked like.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cells/ended_script.hpp"

namespace toolcell::cells {

/// Says which calls took effect and where their results are kept, so that a retry does not repeat them.
std::string calls_note(const EndedScript& script);

/// How to read the calls that calls_note() has no room for, and how many results could not be kept.
std::optional<std::string> kept_calls_note(const EndedScript& script);

/// The types of the results that the script had, the latest first, in about `max_bytes` together.
std::vector<std::string> shape_notes(const EndedScript& script, std::size_t max_bytes);

/// Whether the script printed what a misread result gives, such as `undefined`, and no result or literal explains it.
bool printed_a_missing_value(const EndedScript& script);

/// For calls that failed, but whose failure the script ended too soon to see.
std::vector<std::string> unread_failure_notes(const EndedScript& script);

/// For integers that were too large for a JavaScript number.
std::optional<std::string> long_integer_note(const EndedScript& script);

}  // namespace toolcell::cells
