#pragma once

#include <code_mode.pb.h>

namespace toolcell::codex {

/// The figures of this process. The cells' processes are not counted.
wire::Metrics process_metrics();

}  // namespace toolcell::codex
