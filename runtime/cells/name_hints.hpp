#pragma once

#include <string>
#include <vector>

#include "cells/ended_script.hpp"
#include "source/tokens.hpp"

namespace toolcell::cells {

/// A hint for each name that a failed script uses and does not have: a global of Node's, a tool without `tools.` or
/// with a wrong name, a variable of an earlier script, or a shell's variable in a template literal. The one that made
/// it fail comes first, and the others are those that it would meet next.
std::vector<std::string> hints_on_names(const EndedScript& script, const std::vector<source::Token>& tokens);

}  // namespace toolcell::cells
