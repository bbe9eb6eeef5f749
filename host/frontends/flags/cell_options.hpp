#pragma once

#include <toolcell/cell.hpp>

#include "flags/option.hpp"

namespace toolcell::settings {

/// A row for each limit that the runtime enforces, and for the time zone, the locale and lenient mode.
OptionTable cell_options(CellSettings& cells);

}  // namespace toolcell::settings
