#pragma once

namespace toolcell::worker {

/// Makes one pristine isolate, then forks a cell from it for each order on the control socket, and reports how each
/// cell ended. It never sees a script. When the host goes away it kills the cells and exits.
[[noreturn]] void run_template();

}  // namespace toolcell::worker
