#pragma once

#include <toolcell/runtime.hpp>

#include "codex/rpc.hpp"

namespace toolcell::codex {

/// The methods of codex.code_mode.v1.CodeModeHost. Call it on the runtime's strand. Copies share their sessions,
/// which start from `settings`, and must be kept until every stream that they were given has ended.
RequestHandler code_mode_service(Runtime runtime, CellSettings settings);

}  // namespace toolcell::codex
