#pragma once

#include <v8-platform.h>

namespace toolcell::engine {

/// Starts V8 on first use. It runs without threads of its own, so that the process can be forked.
/// Throws std::runtime_error if this V8 does not know a flag that we rely on.
v8::Platform& platform();

}  // namespace toolcell::engine
