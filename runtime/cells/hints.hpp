#pragma once

// The habits of models that go wrong in a cell, and a sentence for each. These are guesses from the error and the text
// around it. They only ever add a note, and each takes time in proportion to the source.

#include <optional>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace toolcell::cells {

/// The likeliest reason why the script failed, if it is a known one.
std::optional<std::string> hint_on_failure(const protocol::Finished& end, std::string_view source);

/// For a template literal that silently loses a backslash, as in `grep '\d'`.
std::optional<std::string> hint_on_escapes(std::string_view source);

/// Whether the script opens with a function that it does not seem to call.
bool starts_with_uncalled_function(std::string_view source);

}  // namespace toolcell::cells
