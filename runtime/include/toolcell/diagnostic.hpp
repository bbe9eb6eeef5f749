#pragma once

#include <functional>
#include <string>

namespace toolcell {

/// A fault that no request is answered with, and that the harness's operator should know of: the worker has died, the
/// system is short of processes, or a handler has thrown. Mistakes of a model, a script or a tool are never these.
struct Diagnostic {
  std::string message{};
  /// Empty unless the fault concerns one session.
  std::string session_id{};
};

/// May be called on any of the library's threads, and must neither block nor throw.
using DiagnosticHandler = std::function<void(const Diagnostic& diagnostic)>;

/// Writes a line to standard error.
void print_diagnostic(const Diagnostic& diagnostic);

}  // namespace toolcell
