#pragma once

#include <string>

#include <toolcell/cell.hpp>

namespace toolcell::dispatch {

/// What a model passed to `exec`, taken apart.
struct ExecInput {
  /// The pragma's line is still there, but empty, so that line numbers are those that the model wrote.
  std::string source{};
  ObserveOptions options{};
};

/// Reads the optional first line `// @exec: {"yield_time_ms": …, "max_output_tokens": …}`. Throws
/// std::invalid_argument with a message for the model if that is malformed, or the source is blank or not UTF-8.
ExecInput read_exec_input(std::string text);

}  // namespace toolcell::dispatch
