#pragma once

#include <toolcell/cell.hpp>

#include "flags/option.hpp"

namespace toolcell::settings {

/// A row for each limit that the runtime enforces, and for each setting of the language that scripts see.
OptionTable cell_options(CellSettings& cells);

}  // namespace toolcell::settings
