#pragma once

#include <string_view>

namespace toolcell::worker {

/// Arranges that a fork which runs out of memory or crashes says so, with what V8 printed, before it exits. V8 has
/// several ways of giving up and no one hook for them: a callback, an exception, a trap, or a plain fault.
void report_fatal_errors_of_cells();

/// Sends `reason` to the host and exits. Allocates nothing.
[[noreturn]] void die(int exit_code, std::string_view reason);

}  // namespace toolcell::worker
