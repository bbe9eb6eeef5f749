#pragma once

#include <cstddef>
#include <string>

#include "patch/lines.hpp"

namespace toolcell::patch {

/// What to add to the error for a `block` that was not found from line `cursor` on: a few numbered lines from the
/// part of `file` that is most like it. Empty if nothing is like it.
std::string describe_nearest_lines(const Lines& file, const Block& block, std::size_t cursor);

}  // namespace toolcell::patch
