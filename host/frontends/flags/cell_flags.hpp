#pragma once

#include <toolcell/cell.hpp>

namespace CLI {
class App;
}

namespace toolcell {

/// Adds an option for each limit that the runtime enforces, and for the time zone, the locale and lenient mode.
/// Each is also an environment variable, such as TOOLCELL_CPU_SECONDS for --cpu-seconds; the option wins.
/// `settings` gives the defaults and takes the values, so it must outlive the parsing.
void add_cell_flags(CLI::App& app, CellSettings& settings);

}  // namespace toolcell
